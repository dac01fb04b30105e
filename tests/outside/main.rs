//! A user's program, which `.ci/package` builds outside the checkout.

#![forbid(unsafe_code)]

mod untidy;
mod with_spaces;
mod with_tabs;

fn main() -> chalco::Result<()> {
    untidy::check()?;
    with_spaces::check()?;
    with_tabs::check()
}
