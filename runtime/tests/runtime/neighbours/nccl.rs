//! NCCL with one rank, for which every operation is a copy. NCCL makes calls that fail, to probe.

mod provoked {
    use chalco::Result;
    use chalco::interop::nccl::{Communicator, Reduction, UniqueId};
    use chalco::prelude::*;

    use crate::assert_fails;
    use crate::kernels::{add, slow_add};

    #[test]
    fn a_missing_library_is_an_error() {
        // SAFETY: this loads NVIDIA's library.
        match unsafe { libloading::Library::new("libnccl.so.2") } {
            Ok(_) => assert!(UniqueId::new().unwrap() != UniqueId::new().unwrap()),
            Err(_) => assert_fails(UniqueId::new(), "NCCL's library was not found"),
        }
    }

    #[test]
    fn one_rank_runs_every_operation_in_order_with_other_streams() -> Result<()> {
        let device = Device::cuda(0)?;
        let (stream, id) = (device.stream()?, UniqueId::from_bytes(UniqueId::new()?.to_bytes()));
        // SAFETY: there is no other rank.
        let join = |rank| unsafe { Communicator::join(&stream, id, rank, 1) };
        assert_fails(join(1), "there is no rank 1 of 1");
        let world = join(0)?;

        let (mut faulted, mut sum) = (device.zeros(3)?, device.zeros::<u32>(3)?);
        crate::faults::overrun(device.threads(4), &mut faulted)?;
        world.all_reduce(&faulted, &mut sum, Reduction::Sum)?;
        assert_fails(sum.to_vec(), "IndexError");

        type Move<'a> = &'a dyn Fn(&DeviceBuffer<u32>, &mut DeviceBuffer<u32>) -> Result<()>;
        let copies: [Move<'_>; 4] = [
            &|x, y| world.all_reduce(x, y, Reduction::Max),
            &|x, y| world.reduce_scatter(x, y, Reduction::Sum),
            &|x, y| world.all_gather(x, &mut y.view_mut().reshape([1, 3])?),
            &|x, y| world.exchange((x, 0), (y, 0)),
        ];
        let start = device.upload(&[1, 2, 3])?;
        for copy in copies {
            let (mut x, mut y) = (device.zeros(3)?, device.zeros(3)?);
            slow_add(device.threads(3), &start, &mut x)?;
            copy(&x, &mut y)?;
            world.all_reduce_in_place(&mut y, Reduction::Mean)?;
            world.reduce(&mut y, Reduction::Product, 0)?;
            world.broadcast(&mut y, 0)?;
            drop(x);
            add(device.threads(3), &start, &mut y)?;
            assert_eq!(y.to_vec()?, [2, 4, 6]);
            copy(&device.zeros(3)?, &mut y)?;
            assert_eq!(y.to_vec()?, [0; 3]);
        }
        let halves = [bf16::from_f32(1.5), bf16::from_f32(-2.0)];
        let mut mean = device.zeros(2)?;
        world.all_reduce(&device.upload(&halves)?, &mut mean, Reduction::Mean)?;
        assert_eq!(mean.to_vec()?, halves);
        world.all_gather(&device.zeros::<u8>(0)?, &mut device.zeros(0)?)?;

        let mut y = device.zeros(4)?;
        assert_fails(
            world.all_gather(&start, &mut y),
            "3 elements on each of 1 ranks doesn't suit",
        );
        assert_fails(world.exchange((&start, 0), (&mut y, 0)), "cannot send 3 elements");
        assert_fails(world.send(&start, 0), "can reach itself only");
        assert_fails(world.receive(&mut y, 1), "there is no rank 1 of 1");
        assert_fails(world.broadcast(&mut y.slice_axis_mut(0, .., 2)?, 0), "must be contiguous");
        assert_fails(world.broadcast(&mut Device::cpu().zeros::<u8>(1)?, 0), "is on cpu");
        assert_fails(world.reduce(&mut device.zeros::<i16>(1)?, Reduction::Min, 0), "of `i16`");
        assert_fails(device.capture(|| world.broadcast(&mut y, 0)), "cannot be captured");
        Ok(())
    }
}
