//! nvcc's PTX behind a typed launch.

use chalco::__private::bytemuck::{Pod, Zeroable};
use chalco::Result;
use chalco::interop::PtxKernel;
use chalco::prelude::*;

use crate::assert_fails;

const PTX: &str = include_str!("affine.ptx");

#[derive(Clone, Copy)]
#[repr(C)]
struct Line {
    slope: f64,
    first: i32,
    count: i32,
}

// SAFETY: it holds only numbers, with no padding.
unsafe impl Zeroable for Line {}
// SAFETY: as above.
unsafe impl Pod for Line {}

type Affine = PtxKernel<(i8, Line, *const f32, *const f32, *mut f32)>;

const LINE: Line = Line { slope: 2.0, first: 1, count: 3 };

#[test]
fn it_takes_numbers_records_and_arrays_and_can_be_captured() -> Result<()> {
    let device = Device::cuda(0)?;
    let (affine, stream) = (Affine::load(&device, PTX, "affine")?, device.stream()?);
    let (x, mut y) = (device.upload(&[0.0, 1.0, 2.0, 3.0])?, device.zeros(3)?);
    let mut z = device.zeros([1, 3])?;
    let on = stream.threads(3).shared_bytes(device.properties().max_shared_bytes.min(100_000));
    // SAFETY: the arrays hold the line's elements, and so does the shared memory.
    let mut graph = unsafe {
        affine.launch(on, (-1, LINE, &x, None, &mut y))?;
        PtxKernel::<()>::load(&device, PTX, "nothing")?.launch(device.threads(1), ())?;
        device.capture(|| affine.launch(on, (10, LINE, &x, &y, &mut z)))?
    };
    drop((affine, x));
    graph.replay((&y, &mut z))?;
    drop(graph);
    assert_eq!((y.to_vec()?, z.to_vec()?), (vec![5.0, 3.0, 1.0], vec![17.0, 17.0, 17.0]));
    Ok(())
}

#[test]
fn what_does_not_suit_the_kernel_is_refused() -> Result<()> {
    let (cpu, gpu) = (Device::cpu(), Device::cuda(0)?);
    assert_fails(Affine::load(&gpu, PTX, "aff"), r#"its kernels are ["affine", "nothing"]"#);
    assert_fails(PtxKernel::<(i32,)>::load(&gpu, PTX, "affine"), "have [1, 16, 8, 8, 8] bytes");
    assert_fails(Affine::load(&cpu, PTX, "affine"), "needs a GPU");

    let affine = Affine::load(&gpu, PTX, "affine")?;
    let (x, mut y) = (gpu.zeros(4)?, gpu.zeros(3)?);
    // SAFETY: none of these is launched.
    let mut launch =
        |on, x: View<'_, f32>| unsafe { affine.launch(on, (0, LINE, &x, None, &mut y)) };
    assert_fails(launch(cpu.threads(3), x.view()), "the launch of kernel 'affine' is on cpu");
    assert_fails(
        launch(gpu.threads(3), cpu.zeros(4)?.view()),
        "argument '2' of kernel 'affine' is on",
    );
    assert_fails(launch(gpu.threads(3), x.slice_axis(0, .., -1)?), "isn't contiguous");
    assert_fails(launch(gpu.threads(3).shared_bytes(1 << 20), x.view()), "cannot launch kernel");
    launch(gpu.threads(0), x.view())
}

mod provoked {
    use super::*;

    #[test]
    fn bad_ptx_comes_with_the_drivers_log() -> Result<()> {
        let damaged = PTX.replace("bar.sync", "mangle");
        assert_fails(Affine::load(&Device::cuda(0)?, &damaged, "affine"), "mangle");
        Ok(())
    }
}
