//! A loan orders our work with its lender's in both directions, and the host doesn't wait.

use std::sync::Arc;

use super::lazy;
use crate::drivers::RawStream;
use crate::drivers::calls::during;
use crate::memory::{Borrowed, BorrowedMut, Elements, Lent, Loan};
use crate::prelude::*;
use crate::scheduling::{Mode, Partner};
use crate::{Error, Result};

const LEN: usize = 4;

/// Another library. Its buffer's history never hears of our uses.
struct Library(Stream);

impl Partner for Library {
    #[cfg(feature = "__driver")]
    fn handle(&self) -> *mut std::ffi::c_void {
        unreachable!("the lazy device has no handles")
    }

    fn lead(&self, stream: &dyn RawStream) -> Result<()> {
        stream.follow(self.0.queue().raw())
    }

    fn follow(&self, stream: &dyn RawStream) -> Result<()> {
        self.0.queue().raw().follow(stream)
    }
}

fn lend(
    ours: &Stream,
    theirs: Option<&Stream>,
    first: *const u32,
    mode: Mode,
) -> Result<(Loan<()>, Elements<u32, 1>)> {
    let lender = theirs.map(|stream| Arc::new(Library(stream.clone())) as Arc<dyn Partner>);
    let lent = Lent { address: first.expose_provenance() as u64, shape: [LEN], strides: [1] };
    // SAFETY: each test's buffer outlives its loans, and is written only on `theirs`.
    unsafe { Loan::open(ours, lender, lent, mode, ()) }
}

#[test]
fn a_use_on_any_stream_comes_between_the_lenders_own() -> Result<()> {
    for device in super::devices().into_iter().chain([lazy::device()]) {
        let [theirs, ours, third] = [(); 3].map(|()| device.stream().unwrap());
        for stream in [&ours, &third] {
            let [mut x, mut y, mut copy] = [(); 3].map(|()| device.zeros::<u32>(LEN).unwrap());
            let (x_at, y_at) = (x.as_ptr()?, y.as_ptr()?);
            theirs.fill(&mut x, 1)?;
            theirs.fill(&mut y, 2)?;
            let calls = during(|| {
                let (input, from) = lend(&ours, Some(&theirs), x_at, Mode::Read).unwrap();
                let (output, to) = lend(&ours, Some(&theirs), y_at, Mode::Write).unwrap();
                // SAFETY: both are dropped before their loans.
                let (from, mut to): (Borrowed<_>, BorrowedMut<_>) =
                    unsafe { (from.for_reading(), to.for_writing()) };
                stream.copy(&mut to, &from).unwrap();
                assert!(output.is_of(&to) && !input.is_of(&to));
                drop((from, to, input));
                output.close().unwrap();
            });
            assert!(!calls.iter().any(|call| call.contains("Synchronize")), "{calls:?}");
            theirs.fill(&mut x, 3)?;
            theirs.copy(&mut copy, &y)?;
            assert_eq!(copy.to_vec()?, [1; LEN]);
        }
    }
    Ok(())
}

#[test]
fn with_no_lender_the_host_waits() -> Result<()> {
    let device = lazy::device();
    let (x, ours) = (device.zeros::<u32>(LEN)?, device.stream()?);
    let (loan, elements) = lend(&ours, None, x.as_ptr()?, Mode::Write)?;
    // SAFETY: it is dropped before its loan.
    device.stream()?.fill(&mut unsafe { elements.for_writing() }, 5)?;
    drop(loan);
    assert_eq!(x.to_vec()?, [5; LEN]);
    Ok(())
}

#[test]
fn open_loans_may_overlap_only_to_read() -> Result<()> {
    let ours = Device::cpu().stream()?;
    let x = ours.device().zeros::<u32>(2 * LEN)?;
    let at = |index: usize, mode| lend(&ours, None, x.as_ptr()?.wrapping_add(index), mode);
    let readers = [at(0, Mode::Read)?, at(0, Mode::Read)?];
    assert!(matches!(at(LEN - 1, Mode::Write), Err(Error::Overlap { .. })));
    let _writer = at(LEN, Mode::Write)?;
    assert!(matches!(at(1, Mode::Read), Err(Error::Overlap { .. })));
    drop(readers);
    at(0, Mode::Write).map(drop)
}
