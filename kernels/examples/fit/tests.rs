use anyhow::Result;

use crate::common::devices;
use crate::{Options, run};

#[test]
fn what_is_found_looks_like_the_truth_and_the_ripples_do_not() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let options = Options { width: Some(32), rounds: 25, output: folder.path().join("fit.png") };
    for device in devices() {
        run(&device, &options)?;
        let picture = image::open(&options.output)?.into_rgb8();
        let distance = |panel: u32| -> u32 {
            let places = (0..32).flat_map(|y| (0..32).map(move |x| (x, y)));
            places
                .map(|(x, y)| {
                    u32::from(picture[(32 * panel + x, y)][0].abs_diff(picture[(64 + x, y)][0]))
                })
                .sum()
        };
        assert!(distance(1) < distance(0) / 3, "{} and {} on {device}", distance(1), distance(0));
    }
    Ok(())
}
