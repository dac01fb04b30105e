//! cust's buffers and streams in launches.

use std::sync::Arc;

use chalco::Result;
use chalco::interop::{Borrowed, BorrowedMut};
use chalco::prelude::*;
use cust::memory::{DeviceBuffer as CustBuffer, UnifiedBuffer};
use cust::stream::{Stream as CustStream, StreamFlags};

use crate::kernels::slow_add;

#[test]
fn buffers_are_borrowed_or_adopted_on_custs_stream() -> Result<()> {
    let device = Device::cuda(0)?;
    let _context = cust::quick_init().unwrap();
    let theirs = Arc::new(CustStream::new(StreamFlags::DEFAULT, None).unwrap());
    let ours = Stream::from_cust(&device, theirs.clone())?;
    let x = CustBuffer::from_slice(&[1u32, 2]).unwrap();

    let mut y = UnifiedBuffer::from_slice(&[10u32, 20]).unwrap();
    slow_add(
        ours.threads(2),
        &Borrowed::new(&device, &x)?,
        &mut BorrowedMut::new(&device, &mut y)?,
    )?;
    assert_eq!(y.as_slice(), [11, 22]);

    let (y, mut x) = (device.upload(&y)?, ForeignBuffer::adopt(&device, x)?);
    slow_add(ours.threads(2), &y, &mut x)?;
    let after = ours.event()?;
    theirs.synchronize().unwrap();
    assert!(after.is_finished()?);
    assert_eq!(x.into_owner::<CustBuffer<u32>>()?.as_host_vec().unwrap(), [12, 24]);

    assert!(ForeignBuffer::adopt(&device, CustBuffer::<u32>::from_slice(&[]).unwrap())?.is_empty());
    Ok(())
}
