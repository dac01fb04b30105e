//! What `Display` shows of buffers and views.

use chalco::Result;
use chalco::prelude::*;

use crate::{assert_fails, devices};

fn count_to(device: &Device, len: i32) -> Result<DeviceBuffer<i32>> {
    device.upload(&Vec::from_iter(0..len))
}

#[test]
fn small_arrays_are_shown_whole() -> Result<()> {
    for device in devices() {
        let table = device.upload(&[1, -20, 3, 400, 5, 6])?.reshape([2, 3])?;
        assert_eq!(table.to_string(), "[[  1, -20, 3],\n [400,   5, 6]]");
        assert_eq!(table.transpose().slice_axis(0, .., -2)?.to_string(), "[[3,   6],\n [1, 400]]");
        assert_eq!(table.row(1)?.row(0)?.to_string(), "400");
        assert_eq!(table.slice(..0)?.to_string(), "[]");
        assert_eq!(
            count_to(&device, 8)?.reshape([2, 2, 2])?.to_string(),
            "[[[0, 1],\n  [2, 3]],\n\n [[4, 5],\n  [6, 7]]]"
        );
    }
    Ok(())
}

#[test]
fn each_type_reads_well() -> Result<()> {
    for device in devices() {
        let floats = device.upload(&[1.0f32, 0.1, 1e-9, f32::NAN])?;
        assert_eq!(floats.to_string(), "[1.0, 0.1, 1e-9, NaN]");
        assert_eq!(format!("{floats:5.2}"), "[ 1.00,  0.10,  0.00,   NaN]");
        assert_eq!(device.upload(&[true, false])?.to_string(), "[true, false]");
        assert_eq!(device.upload(&[f16::from_f32(1.5)])?.to_string(), "[1.5]");
        let complex = [Complex::new(1.0f32, -2.0), Complex::new(0.5, 1e-9)];
        assert_eq!(device.upload(&complex)?.to_string(), "[1.0-2.0i, 0.5+1e-9i]");
        assert_eq!(device.upload(&[[1u8, 2], [3, 4]])?.to_string(), "[[1, 2], [3, 4]]");
    }
    Ok(())
}

#[test]
fn long_rows_wrap_and_large_arrays_show_their_ends() -> Result<()> {
    for device in devices() {
        assert_eq!(
            count_to(&device, 22)?.to_string(),
            "[ 0,  1,  2,  3,  4,  5,  6,  7,  8,  9, 10, 11, 12, 13, 14, 15, 16, 17,\n \
             18, 19, 20, 21]"
        );
        let long = count_to(&device, 1001)?;
        assert_eq!(long.to_string(), "[0, 1, 2, ..., 998, 999, 1000]");
        assert_eq!(long.slice(1..)?.to_string().split(',').count(), 1000);
        assert_eq!(format!("{long:#}").split(',').count(), 1001);

        let table = count_to(&device, 1200)?.reshape([12, 100])?;
        let expected = "\
[[   0,    1,    2, ...,   97,   98,   99],
 [ 100,  101,  102, ...,  197,  198,  199],
 [ 200,  201,  202, ...,  297,  298,  299],
 ...,
 [ 900,  901,  902, ...,  997,  998,  999],
 [1000, 1001, 1002, ..., 1097, 1098, 1099],
 [1100, 1101, 1102, ..., 1197, 1198, 1199]]";
        assert_eq!(table.to_string(), expected);
        assert_eq!(
            table.reshape([600, 2])?.transpose().to_string(),
            "[[0, 2, 4, ..., 1194, 1196, 1198],\n [1, 3, 5, ..., 1195, 1197, 1199]]"
        );
    }
    Ok(())
}

#[test]
fn only_what_is_shown_is_copied() -> Result<()> {
    for device in devices() {
        let one = device.upload(&[7u8])?;
        let (first, shape) = (one.as_ptr()?.cast_mut(), [1 << 40, 1 << 20]);
        // SAFETY: all the elements are the owner's one, and nothing writes it.
        let vast =
            unsafe { ForeignBuffer::from_strided_parts(&device, first, shape, [0; 2], one) }?;
        assert_eq!(vast.to_string().matches('7').count(), 36);
        assert!(format!("{vast:#}").starts_with("<out of memory"));
    }
    Ok(())
}

#[gpu_kernel]
fn overrun(x: &mut [i32]) {
    py! { x[len(x)] = 1 }
}

#[test]
fn a_fault_is_shown_and_stays_for_the_next_wait() -> Result<()> {
    for device in devices() {
        let mut x = count_to(&device, 3)?;
        overrun(device.stream()?.threads(1), &mut x)?;
        let copy = x.try_clone()?;
        for text in [x.to_string(), copy.to_string()] {
            assert!(text.starts_with("<IndexError: index 3 is out of bounds"), "{text}");
        }
        assert_fails(x.to_vec(), "IndexError");
        assert_eq!(copy.to_string(), "[0, 1, 2]");
    }
    Ok(())
}
