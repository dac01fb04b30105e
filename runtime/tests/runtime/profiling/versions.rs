//! Which version each launch runs, as the profiler tells it.

use chalco::Result;
use chalco::prelude::*;

use super::output;
use crate::{child, devices};

#[gpu_kernel]
fn row_sums(table: &Array<i32, 2>, sums: &mut [i32]) {
    py! {
        i = cuda.grid(1)
        if i < len(table) and table[i, 0] >= 0:
            for item in table[i]:
                sums[i] += item
    }
}

/// The cells of each row in a device's second table, after the kernel's name.
fn versions<'a>(report: &'a str, device: &Device) -> Vec<Vec<&'a str>> {
    let (_, rest) = report.split_once(&format!("chalco: time on {device}\n")).expect(report);
    let rows = rest.lines().skip_while(|line| !line.is_empty()).skip(2);
    let cells = |line: &'a str| {
        line.split("  ").map(str::trim).filter(|it| !it.is_empty()).skip(1).collect()
    };
    rows.take_while(|line| line.starts_with(' ')).map(cells).collect()
}

#[test]
fn a_slower_version_is_shown_with_the_condition_that_was_missed() -> Result<()> {
    let test = "profiling::versions::a_slower_version_is_shown_with_the_condition_that_was_missed";
    let Some(mut child) = child(&[], test) else {
        return devices().iter().try_for_each(|device| {
            let table = device.upload(&[1, 2, 3, 4, -1, 0, 0, 0, -1, 0, 0, 0, -1, 0, 0, 0])?;
            let (table, mut sums) = (table.reshape([4, 4])?, device.zeros(4)?);
            row_sums(device.threads(4), &table, &mut sums)?;
            row_sums(device.threads(4), &table.transpose(), &mut sums)?;
            (0..2)
                .try_for_each(|_| row_sums(device.threads(4), &table, &mut sums.slice_mut(..1)?))?;
            assert_eq!(sums.to_vec()?, [28, 2, 3, 4]);
            Ok(())
        });
    };
    let (_, report) = output(child.env("CHALCO_PROFILE", "1"));
    let (stride, length) = (
        "stride(table, 1) == 1",
        "table.shape[0] <= len(sums) or blockDim.x * gridDim.x <= len(sums)",
    );
    for device in devices() {
        let expected = match device.is_gpu() {
            true => [&["aligned", "1"][..], &["strided", "1", stride], &["small", "2", length]],
            false => [&["proved", "1"][..], &["general", "1", stride], &["general", "2", length]],
        };
        assert_eq!(versions(&report, &device), expected, "{report}");
    }
    Ok(())
}

#[cfg(feature = "gpu")]
mod specialising {
    use chalco::__private::finish_specialising;

    use super::*;

    const ROWS: usize = 1 << 15;

    /// Launches on a table of this width so many times, and once more after any assembly, in a graph.
    fn recur(device: &Device, width: usize, times: i32) -> Result<()> {
        let table = device.upload(&vec![1; ROWS * width])?.reshape([ROWS, width])?;
        let mut sums = device.zeros(ROWS)?;
        for _ in 0..times {
            row_sums(device.threads(ROWS), &table, &mut sums)?;
            finish_specialising();
            device.synchronize()?;
        }
        let mut graph = device.capture(|| row_sums(device.threads(ROWS), &table, &mut sums))?;
        graph.replay((&table, &mut sums))?;
        assert!(sums.to_vec()? == vec![(times + 1) * width as i32; ROWS]);
        Ok(())
    }

    #[test]
    fn only_launches_that_recur_are_specialised_and_only_so_many() -> Result<()> {
        let test = "profiling::versions::specialising::only_launches_that_recur_are_specialised_and_only_so_many";
        let device = Device::cuda(0)?;
        let Some(mut child) = child(&[], test) else {
            (0..20).try_for_each(|rare| recur(&device, 101 + 2 * rare, 1))?;
            return (0..10).try_for_each(|often| recur(&device, 1 + 2 * often, 30));
        };
        let specialised = |report: &str| {
            let mut rows = versions(report, &device).into_iter();
            rows.find(|row| row[0] == "proved, specialised")
                .map_or(0, |row| row[1].parse().unwrap())
        };
        // Each of eight widths, from about its seventeenth launch.
        let (_, report) = output(child.env("CHALCO_PROFILE", "1"));
        assert!((8 * 12..=8 * 14).contains(&specialised(&report)), "{report}");
        assert_eq!(specialised(&output(child.env("CHALCO_SPECIALISE", "0")).1), 0);
        Ok(())
    }

    #[test]
    fn a_process_can_end_during_an_assembly() -> Result<()> {
        let test = "profiling::versions::specialising::a_process_can_end_during_an_assembly";
        let Some(mut child) = child(&[], test) else {
            let device = Device::cuda(0)?;
            let (table, mut sums) = (device.zeros([ROWS, 3])?, device.zeros(ROWS)?);
            return (0..17).try_for_each(|_| row_sums(device.threads(ROWS), &table, &mut sums));
        };
        assert_eq!(output(child.env("CUDA_CACHE_DISABLE", "1")).1, "");
        Ok(())
    }
}
