//! Copies through pinned memory, and paging.

use chalco::prelude::*;
use chalco::{Error, MemoryKind, Overflow, Pager, ResourceOptions, Result, StagingBuffer};

use crate::kernels::{add, slow_add};
use crate::{assert_fails, devices, in_threads};

fn numbers(len: usize) -> Vec<u32> {
    (0..len as u32).map(|index| index.wrapping_mul(2_654_435_761) >> 2).collect()
}

#[test]
fn pieces_of_any_size_arrive() -> Result<()> {
    for device in devices() {
        let stream = device.stream()?;
        for (bytes, len) in
            [(0, 9), (1, 9), (2, 9), (7, 100), (4096, 0), (4096, 1), (4096, 512), (4096, 5000)]
        {
            let (staging, data) = (StagingBuffer::new(&device, bytes)?, numbers(len));
            assert_eq!(staging.bytes(), bytes);
            let (mut array, mut back) = (device.zeros::<u32>(len + 2)?, vec![0; len]);
            staging.upload(&stream, &mut array.slice_mut(1..=len)?, &data)?;
            assert_eq!(array.to_vec()?, [&[0], &data[..], &[0]].concat());
            staging.download(&stream, &mut back, &array.slice(1..=len)?)?;
            assert_eq!(back, data);
        }
    }
    Ok(())
}

#[test]
fn staged_copies_keep_the_rules_of_plain_ones() -> Result<()> {
    for device in devices() {
        let (staging, stream) = (StagingBuffer::new(&device, 4)?, device.stream()?);
        let (mut x, mut y, mut back) = (device.upload(&[1, 2, 3])?, device.zeros(3)?, [0; 3]);
        slow_add(device.threads(3), &x, &mut y)?;
        staging.upload(&stream, &mut x.slice_axis_mut(0, .., -1)?, &[4, 5, 6])?;
        slow_add(device.threads(3), &x, &mut y)?;
        staging.download(&stream, &mut back, &y.slice_axis(0, .., -1)?)?;
        assert_eq!(back, [7, 7, 7]);

        slow_add(device.threads(3), &x, &mut y.slice_mut(..2)?)?;
        assert_fails(staging.download(&stream, &mut back[..2], &y), "3 elements to a slice of 2");
        assert_fails(staging.download(&stream, &mut back, &y), "IndexError");
        assert_fails(staging.upload(&stream, &mut y, &[1]), "1 elements to an array of 3");
    }
    Ok(())
}

#[test]
fn threads_share_the_pinned_buffer() -> Result<()> {
    let (resources, data) = (StandardGpuResources::new(), numbers(3_000_017));
    for device in devices() {
        let (staging, stream) =
            (resources.pinned_buffer(&device)?, resources.async_copy_stream(&device)?);
        let results = in_threads(0..6, |skipped| {
            let data = &data[skipped..];
            let (mut array, mut back) = (device.zeros(data.len())?, vec![0; data.len()]);
            staging.upload(&stream, &mut array, data)?;
            staging.download(&stream, &mut back, &array)?;
            assert!(back == data);
            Ok(())
        });
        results.into_iter().collect::<Result<()>>()?;
        assert!(device.memory().live_bytes_of(MemoryKind::Staging) >= staging.bytes());
    }
    Ok(())
}

#[test]
fn large_plain_copies_are_exact() -> Result<()> {
    let data = numbers(5_000_011);
    for device in devices() {
        let mut array = device.upload(&data)?;
        assert!(array.to_vec()? == data);
        let mut pinned = device.pinned(data.len() - 1)?;
        array.slice(1..)?.copy_to(pinned.as_mut_slice()?)?;
        array.slice_mut(..data.len() - 1)?.copy_from(pinned.as_slice()?)?;
        assert!(array.to_vec()?[..data.len() - 1] == data[1..]);
    }
    Ok(())
}

#[test]
fn data_larger_than_the_limit_is_paged_through() -> Result<()> {
    let mut options = ResourceOptions::default();
    (options.temp_limit, options.temp_overflow) = (2 * 100 * (3 + 1) * 4, Overflow::Refuse);
    let (resources, input) = (StandardGpuResources::with_options(options), numbers(3 * 1050));
    for device in devices() {
        let (stream, mut sums) = (resources.default_stream(&device)?, vec![9; 1050]);
        let mut firsts = Vec::new();
        let pager = Pager::new(&resources, &device, 100)?;
        pager.map((&input, [1050, 3]), (&mut sums, 1050), |first, page, mut sums| {
            firsts.push(first);
            (0..3).try_for_each(|column| {
                let column = page.transpose().row(column)?.try_clone()?;
                slow_add(stream.threads(sums.len()), &column, &mut sums)
            })
        })?;
        assert!(firsts.into_iter().eq((0..1050).step_by(100)));
        assert!(sums.into_iter().eq(input.chunks(3).map(|row| row.iter().sum::<u32>())));
        assert_eq!(resources.temp_memory(&device)?.usage().live_bytes, 0);
    }
    Ok(())
}

#[test]
fn paging_stops_at_the_first_failure() -> Result<()> {
    let resources = StandardGpuResources::new();
    for device in devices() {
        assert_fails(Pager::new(&resources, &device, 0), "at least one row");
        let (pager, stream) =
            (Pager::new(&resources, &device, 2)?, resources.default_stream(&device)?);
        let refuse = |_, _: View<'_, u32>| Err(Error::invalid("on purpose"));
        assert_fails(pager.for_each(&[1, 2, 3], 4, refuse), "3 elements cannot have the shape [4]");
        assert_fails(pager.for_each(&[1, 2, 3], 3, refuse), "on purpose");
        pager.for_each(&[], 0, refuse)?;
        assert_fails(
            pager.map((&[1, 2], 2), (&mut [0, 0], [1, 2]), |_, _, _| Ok(())),
            "the input has 2 rows, but the output has 1",
        );

        let mut total = device.zeros(2)?;
        let sum_with_a_fault = pager.for_each(&[1, 2, 10, 20, 100, 200], 6, |first, page| {
            add(stream.threads(2), &page, &mut total.slice_mut(..if first == 2 { 1 } else { 2 })?)
        });
        assert_fails(sum_with_a_fault, "IndexError");
        assert_eq!(total.to_vec()?, [11, 2]);
    }
    Ok(())
}
