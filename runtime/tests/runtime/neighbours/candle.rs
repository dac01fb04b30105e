//! candle's tensors as arguments. With feature `gpu`, these need candle's feature `cuda`.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

use candle_core::op::BackpropOp;
use candle_core::{CpuStorage, DType, Device, Result, Storage, Tensor, Var};
use chalco::interop::candle;
use chalco::prelude::*;

fn devices() -> Vec<Device> {
    vec![
        Device::Cpu,
        #[cfg(feature = "gpu")]
        Device::new_cuda(0).expect("these tests need a GPU, and candle's feature `cuda`"),
        #[cfg(feature = "gpu")]
        Device::new_cuda_with_stream(0).unwrap(),
    ]
}

#[track_caller]
fn assert_fails<T: Debug>(result: Result<T>, expected: &str) {
    let message = result.expect_err(expected).to_string();
    assert!(message.contains(expected), "{message:?} doesn't contain {expected:?}");
}

fn table(device: &Device) -> Result<Tensor> {
    Tensor::new(&[[1f32, 2.0, 3.0], [4.0, 5.0, 6.0]], device)
}

#[gpu_kernel(differentiable)]
fn multiply(a: &Array<f32, 2>, b: &Array<f32, 2>, out: &mut Array<f32, 2>) {
    py! {
        column, row = cuda.grid(2)
        out[row, column] = a[row, column] * b[row, column]
    }
}

fn product_in(op: &candle::Op, a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let (a, b) = (op.read(a)?, op.read(b)?);
    let [rows, columns] = a.shape();
    let mut out = op.unfilled([rows, columns])?;
    multiply(op.threads([columns, rows]), &a, &b, &mut out)?;
    op.finish(out)
}

fn product(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    candle::run(a.device(), |op| product_in(op, a, b))
}

#[test]
fn tensors_may_share_storage_have_any_strides_and_broadcast() -> Result<()> {
    for device in devices() {
        let x = table(&device)?;
        let row = x.narrow(0, 1, 1)?.broadcast_as((2, 3))?;
        assert_eq!(product(&x, &x)?.to_vec2::<f32>()?, [[1.0, 4.0, 9.0], [16.0, 25.0, 36.0]]);
        assert_eq!(product(&x, &row)?.to_vec2::<f32>()?, [[4.0, 10.0, 18.0], [16.0, 25.0, 36.0]]);
        let (left, right) = (x.narrow(1, 0, 2)?, x.narrow(1, 1, 2)?.t()?);
        assert_eq!(product(&left, &right)?.to_vec2::<f32>()?, [[2.0, 10.0], [12.0, 30.0]]);
        assert_eq!(product(&x.narrow(0, 2, 0)?, &x)?.dims(), [0, 3]);
    }
    Ok(())
}

#[test]
fn nothing_is_copied() -> Result<()> {
    let values = vec![1f32; 6];
    let first = values.as_ptr();
    let x = Tensor::from_vec(values, 6, &Device::Cpu)?.narrow(0, 2, 3)?;
    let (out, written) = candle::run(x.device(), |op| {
        assert_eq!(op.read::<f32, 1>(&x)?.as_ptr()?, first.wrapping_add(2));
        let out = op.zeros::<f32, 1>(4)?;
        let written = out.as_ptr()?;
        Ok((op.finish(out)?, written))
    })?;
    let Storage::Cpu(storage) = &*out.storage_and_layout().0 else { panic!("it is on the CPU") };
    assert_eq!(storage.as_slice::<f32>()?.as_ptr(), written);
    Ok(())
}

#[test]
fn every_type_and_vectors_pass_both_ways() -> Result<()> {
    for device in devices() {
        macro_rules! check {
            ($($value:expr),*) => {$({
                let (value, x) = ($value, Tensor::new(&[$value; 2], &device)?);
                let copy = candle::run(&device, |op| {
                    let mut ours = op.device().upload(&[value; 2])?;
                    op.copy(&mut ours, &op.read::<_, 1>(&x).inspect(|x| is_like(x, value))?)?;
                    op.to_tensor(&ours)
                })?;
                assert_eq!((copy.dtype(), copy.to_vec1()?), (x.dtype(), vec![value; 2]));
            })*};
        }
        fn is_like<T: Element>(_: &impl Array<T, 1>, _: T) {}
        check!(1u8, 2u32, -3i16, -4i32, -5i64, f16::PI, bf16::PI, 0.5f32, 0.25f64);
        check!(chalco::F8E4M3::from_f32(1.5));

        let x = table(&device)?;
        let copy = candle::run(&device, |op| {
            assert_fails(op.read::<[f32; 2], 1>(&x.t()?), "isn't made of whole `[f32; 2]`s");
            assert_fails(op.read::<[f32; 2], 1>(&x.narrow(1, 0, 2)?), "isn't made of whole");
            op.to_tensor(&op.read::<[f32; 3], 1>(&x)?.slice_axis(0, .., -1)?)
        })?;
        assert_eq!(copy.to_vec2::<f32>()?, [[4.0, 5.0, 6.0], [1.0, 2.0, 3.0]]);
    }
    Ok(())
}

#[test]
fn a_tensor_that_does_not_suit_is_refused() -> Result<()> {
    for device in devices() {
        let x = table(&device)?;
        candle::run(&device, |op| {
            assert_fails(op.read::<f64, 2>(&x), "the tensor holds f32, not `f64`");
            assert_fails(op.read::<f32, 1>(&x), "has shape [2, 3], but a 1-dimensional array");
            assert_fails(op.zeros::<u64, 1>(1), "candle has no type for `u64`");
            assert_fails(op.zeros::<f32, 2>([1 << 40; 2]), "overflows");
            if device.is_cuda() {
                assert_fails(op.read::<f32, 2>(&table(&Device::Cpu)?), "the tensor is on Cpu");
            }
            let other = candle::run(&device, |inner| inner.finish(op.zeros::<f32, 1>(1)?));
            assert_fails(other, "only this operation's");
            let x = op.read::<f32, 2>(&x)?;
            let mut copy = x.try_clone()?;
            let graph = op.device().capture(|| copy.copy_from(&x));
            assert_fails(graph.map_err(Into::into), "only borrowed from another library");
            Ok(())
        })?;
    }
    let short = Storage::Cpu(CpuStorage::F32(vec![0.0; 5]));
    let x = Tensor::from_storage(short, (2, 3), BackpropOp::none(), false);
    assert_fails(product(&x, &x), "reaches past the 5 elements of its storage");
    Ok(())
}

#[test]
fn an_update_is_seen_by_all_who_share_the_storage() -> Result<()> {
    for device in devices() {
        let (x, y, z) = (table(&device)?, table(&device)?, table(&device)?);
        let (column, shared) = (y.narrow(1, 2, 1)?, y.t()?);
        candle::run(&device, |op| {
            let x = op.read(&x)?;
            op.update([&column, &z], |[mut column, mut z]| {
                multiply(op.threads([1, 2]), &x, &x, &mut column)?;
                op.fill(&mut z, 9.0)
            })
        })?;
        assert_eq!(shared.to_vec2::<f32>()?, [[1.0, 4.0], [2.0, 5.0], [1.0, 16.0]]);
        assert_eq!(z.to_vec2::<f32>()?, [[9.0; 3]; 2]);
    }
    Ok(())
}

#[test]
fn an_update_that_would_alias_or_deadlock_is_refused() -> Result<()> {
    for device in devices() {
        let (x, y) = (table(&device)?, table(&device)?);
        candle::run(&device, |op| {
            let fill = |x: &Tensor| op.update::<f32, 2, 1>([x], |[mut x]| x.fill(0.0));
            assert_fails(fill(&x.narrow(0, 0, 1)?.broadcast_as((2, 3))?), "repeated elements");
            assert_fails(op.update::<f32, 2, 2>([&x, &x.t()?], |_| Ok(())), "overlaps the storage");
            op.update::<f32, 2, 1>([&x], |_| {
                assert_fails(op.read::<f32, 2>(&x), "within `update`");
                assert_fails(fill(&x), "within `update`");
                Ok(())
            })?;
            op.read::<f32, 1>(&y.get(0)?)?;
            assert_fails(fill(&y), "overlaps the storage");
            Ok(())
        })?;
        assert_eq!(x.to_vec2::<f32>()?, y.to_vec2::<f32>()?);
    }
    Ok(())
}

#[test]
fn a_panic_or_a_forgotten_array_leaves_no_lock_behind() -> Result<()> {
    for device in devices() {
        let x = Var::from_tensor(&table(&device)?)?;
        let panics = || {
            candle::run::<()>(&device, |op| {
                std::mem::forget(op.read::<f32, 2>(&x)?);
                std::panic::resume_unwind(Box::new(()))
            })
        };
        assert!(catch_unwind(AssertUnwindSafe(panics)).is_err());
        candle::run(&device, |op| op.update::<f32, 2, 1>([&x], |[mut x]| x.fill(2.0)))?;
        assert_eq!(x.to_vec2::<f32>()?, [[2.0; 3]; 2]);
    }
    Ok(())
}

#[test]
fn a_fault_is_returned_once_whichever_stream_it_is_on() -> Result<()> {
    for device in devices() {
        let x = table(&device)?;
        let fails = |result: Result<Tensor>| {
            assert_fails(result.and_then(|_| candle::synchronize(&device)), "IndexError: index 1");
            candle::synchronize(&device)
        };
        fails(product(&x, &x.narrow(0, 0, 1)?))?;
        fails(candle::run(&device, |op| {
            let (x, mut out) = (op.read(&x)?, op.zeros([1, 3])?);
            multiply(op.device().stream()?.threads([3, 2]), &x, &x, &mut out)?;
            op.finish(out)
        }))?;
    }
    Ok(())
}

/// On a GPU each side's work is still queued when the other's is given, and each tensor is freed.
#[test]
fn a_long_chain_of_both_libraries_keeps_its_order() -> Result<()> {
    for device in devices() {
        let side = if device.is_cuda() { 2048 } else { 4 };
        let mut x = Tensor::zeros((side, side), DType::F32, &device)?;
        for _ in 0..100 {
            x = product(&(x + 1.0)?, &Tensor::ones((side, side), DType::F32, &device)?)?;
        }
        assert!(x.flatten_all()?.to_vec1::<f32>()?.iter().all(|&value| value == 100.0));
    }
    Ok(())
}

#[test]
fn a_missing_gradient_is_an_error() -> Result<()> {
    for device in devices() {
        let (x, w) = (table(&device)?, Var::from_tensor(&table(&device)?)?);
        let loss = (product(&x, &w)? + w.as_tensor())?.sum_all()?;
        assert_fails(loss.backward(), "has no gradient");
        assert!(!product(&x, &w.detach())?.track_op());
        candle::run(&device, |op| {
            let clear = |x: &Tensor| op.update::<f32, 2, 1>([x], |[mut x]| x.fill(0.0));
            assert_fails(clear(&w.sqr()?), "no gradient can flow");
            op.read::<f32, 2>(&w)?;
            assert_fails(clear(&x), "no gradient can flow");
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn a_backward_of_ones_own_reaches_any_number_of_inputs() -> Result<()> {
    for device in devices() {
        let x = table(&device)?;
        let [a, b, c] = [1.0, 2.0, 3.0].map(|n| Var::from_tensor(&(&x * n).unwrap()).unwrap());
        let doubled = (c.as_tensor() * 2.0)?;
        // a + 2 x + 3 b + 4 a + 5 doubled, of which only the gradient matters here.
        let result = |shape: [usize; 2]| {
            candle::run(&device, |op| {
                op.finish_with(op.zeros::<f32, 2>(shape)?, [&a, &x, &b, &a, &doubled], |seed| {
                    Ok([seed.clone(), (seed * 2.0)?, (seed * 3.0)?, (seed * 4.0)?, (seed * 5.0)?])
                })
            })
        };
        let gradients = (result([2, 3])? * &x)?.sum_all()?.backward()?;
        for (input, factor) in [(&a, 5.0), (&b, 3.0), (&c, 10.0)] {
            assert_eq!(
                gradients.get(input).unwrap().to_vec2::<f32>()?,
                (&x * factor)?.to_vec2::<f32>()?
            );
        }
        assert_fails(result([3, 2])?.backward(), "the gradient of input 4 is (F32, [3, 2])");
    }
    Ok(())
}

#[test]
fn a_tapes_backward_agrees_with_candles() -> Result<()> {
    for device in devices() {
        let (data, x) = (table(&device)?, Var::from_tensor(&table(&device)?)?);
        let pairs = [
            (x.as_tensor().clone(), x.as_tensor().clone()),
            (data.clone(), x.sqr()?),
            (x.narrow(1, 0, 2)?, x.narrow(1, 1, 2)?.t()?),
            (x.narrow(0, 1, 1)?.broadcast_as((2, 3))?, data.narrow(0, 0, 1)?.broadcast_as((2, 3))?),
        ];
        for (a, b) in &pairs {
            let slope =
                |y: Tensor| y.sqr()?.sum_all()?.backward()?.get(&x).unwrap().to_vec2::<f32>();
            let ours = candle::run_differentiable([a, b], |op| product_in(op, a, b))?;
            assert_eq!(slope(ours)?, slope((a * b)?)?);
        }
        assert!(
            !candle::run_differentiable([&data], |op| product_in(op, &data, &data))?.track_op()
        );
    }
    Ok(())
}

#[test]
fn each_result_of_a_tape_has_a_backward() -> Result<()> {
    for device in devices() {
        let x = Var::from_tensor(&table(&device)?)?;
        let (square, cube) = candle::run_differentiable([&x], |op| {
            let (x, mut square) = (op.read(&x)?, op.device().zeros([2, 3])?);
            let mut cube = op.zeros([2, 3])?;
            multiply(op.threads([3, 2]), &x, &x, &mut square)?;
            multiply(op.threads([3, 2]), &x, &square, &mut cube)?;
            Ok((op.to_tensor(&square)?, op.finish(cube)?))
        })?;
        let gradients = (square + cube)?.backward()?;
        let expected = [[5.0, 16.0, 33.0], [56.0, 85.0, 120.0]];
        assert_eq!(gradients.get(&x).unwrap().to_vec2::<f32>()?, expected);
    }
    Ok(())
}

#[test]
fn work_that_a_tape_would_miss_is_refused() -> Result<()> {
    for device in devices() {
        let (data, x) = (table(&device)?, Var::from_tensor(&table(&device)?)?);
        let off_the_tape = candle::run_differentiable([&x], |op| {
            let (x, mut out) = (op.read::<f32, 2>(&x)?, op.zeros([2, 3])?);
            multiply(op.threads([3, 2]), &x, &x.try_clone()?, &mut out)?;
            op.finish(out)
        });
        assert_fails(off_the_tape, "used off the operation's tape");
        let unlisted = candle::run_differentiable([&data], |op| product_in(op, &data, &x))?;
        assert_fails(unlisted.backward(), "has no gradient");
    }
    Ok(())
}
