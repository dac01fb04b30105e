//! A user's program, which `.ci/package` builds outside the checkout.

#![forbid(unsafe_code)]

mod untidy;
mod with_spaces;
mod with_tabs;

use chalco::prelude::*;

fn main() -> chalco::Result<()> {
    untidy::check()?;
    with_spaces::check()?;
    with_tabs::check()?;

    let device = Device::cpu();
    let mut total = device.upload(&[0])?;
    chalco_renamed::sum(device.grid(1, 1), 1, 2, 3, 4, 5, 6, 7, &mut total)?;
    assert_eq!(total.to_vec()?, [28]);
    Ok(())
}
