//! Each kind of fault, and how it reads.

use chalco::prelude::*;
use chalco::{Error, Fault, Result};

use crate::harness::{Placed, in_each_layout, on_each_device};

/// The fault that the device's default stream holds.
#[track_caller]
pub fn take_fault(device: &Device) -> Fault {
    match device.synchronize() {
        Err(Error::Fault(fault)) => fault,
        other => panic!("expected a fault, but got {other:?}"),
    }
}

/// The first line of the stream's fault, or nothing.
pub fn outcome(device: &Device) -> String {
    let text = device.synchronize().err().map(|error| error.to_string()).unwrap_or_default();
    text.lines().next().unwrap_or_default().to_owned()
}

#[test]
fn a_store_past_the_end_names_its_place() {
    const LINE: u32 = line!() + 3;
    #[gpu_kernel]
    fn fill(y: &mut [f32]) {
        py! { y[cuda.grid(1)] = 1.0 }
    }
    on_each_device(|device| {
        let mut y = device.zeros(4096)?;
        fill(device.grid(17, 241), &mut y)?;
        let expected = format!(
            "IndexError: index 4096 is out of bounds for axis 0 of 'y' with size 4096\n  \
             in kernel 'fill' at {}:{LINE}, block (16, 0, 0), thread (240, 0, 0)",
            file!()
        );
        assert_eq!(take_fault(device).to_string(), expected);
        assert_eq!(y.to_vec()?, [1.0; 4096]);
        Ok(())
    });
}

#[gpu_kernel]
fn index(way: usize, k: i64, table: &mut Array<i32, 2>) {
    py! {
        shared, local = cuda.shared.array((2, 3), int32), cuda.local.array(5, int32)
        triple, primes = (k, k + 1, k + 2), (2, 3, 5, 7, 11, 13)
        if way == 0:
            table[0, 0] = table[k, 0]
        elif way == 1:
            table[0, k] = 1
        elif way == 2:
            table[1][k] += 1
        elif way == 3:
            tail = table[1, 2:]
            tail[k] = 1
        elif way == 4:
            shared[1, k] = 1
        elif way == 5:
            table[0, 0] = local[k]
        elif way == 6:
            table[0, 0] = triple[k]
        elif way == 7:
            table[0, 0] = primes[k]
        elif way == 8:
            cuda.atomic.add(table, (k, 0), 1)
        elif way == 9:
            table[uint64(k), 0] = 1
        else:
            table[k, :] = 1
    }
}

#[test]
fn every_index_is_checked_on_its_own_axis() {
    const UNSIGNED: usize = 9;
    let ways = [
        ("table", 0, 3),
        ("table", 1, 4),
        ("table[1]", 0, 4),
        ("tail", 0, 2),
        ("shared", 1, 3),
        ("local", 0, 5),
        ("triple", 0, 3),
        ("primes", 0, 6),
        ("table", 0, 3),
        ("table", 0, 3),
        ("table", 0, 3),
    ];
    in_each_layout(|device, layout| {
        let mut table = Placed::new(device, layout, [3, 4], &[0; 12])?;
        for (way, (array, axis, size)) in ways.into_iter().enumerate() {
            for k in [size - 1, size, -size, -size - 1, 1 << 32, -(1 << 32), i64::MAX, i64::MIN] {
                index(device.grid(1, 1), way, k, &mut table.view())?;
                let k = if way == UNSIGNED { i128::from(k as u64) } else { k.into() };
                let message = format!(
                    "IndexError: index {k} is out of bounds for axis {axis} of '{array}' with size {size}"
                );
                let is_inside = (i128::from(-size)..size.into()).contains(&k);
                assert_eq!(outcome(device), if is_inside { "" } else { &message }, "way {way}");
            }
        }
        table.into_vec().map(drop)
    });
}

#[test]
fn dynamic_shared_memory_ends_where_the_launch_says() {
    #[gpu_kernel]
    fn touch(k: usize) {
        py! {
            words = cuda.shared.array(0, int32)
            words[k] = 1
        }
    }
    on_each_device(|device| {
        for size in [0, 5, 25_000.min(device.properties().max_shared_bytes / 4 - 1)] {
            touch(device.grid(1, 1).shared_bytes(4 * size + 3), size)?;
            let message =
                format!("index {size} is out of bounds for axis 0 of 'words' with size {size}");
            assert_eq!(take_fault(device).message(), message);
            touch(device.grid(1, 1).shared_bytes(4 * size + 4), size)?;
            device.synchronize()?;
        }
        Ok(())
    });
}

#[gpu_kernel]
fn raises(way: usize, n: i64, out: &mut [i64]) {
    py! {
        def positive(x):
            if x > 0:
                return x

        if way == 0:
            assert n
        elif way == 1:
            assert n > 0, "n must be positive"
        elif way == 2:
            if n == 0:
                raise ValueError("no samples")
        elif way == 3:
            if n == 0:
                raise NotImplementedError
        elif way == 4:
            out[0] = divmod(7, n)[0]
        elif way == 5:
            out[0] = uint8(7) % uint8(n)
        elif way == 6:
            for k in range(0, 5, n):
                out[0] = k
        elif way == 7:
            out[::n] = 1
        elif way == 8:
            first, second = out[: n + 1]
        elif way == 9:
            out[: n + 1] = (1, 2)
        elif way == 10:
            out[0] = out[:n].max()
        else:
            out[0] = positive(n)
    }
}

#[test]
fn python_exceptions_are_faults() {
    let messages = [
        "AssertionError",
        "AssertionError: n must be positive",
        "ValueError: no samples",
        "NotImplementedError",
        "ZeroDivisionError: integer division or modulo by zero",
        "ZeroDivisionError: integer division or modulo by zero",
        "ValueError: range() arg 3 must not be zero",
        "ValueError: slice step cannot be zero",
        "ValueError: expected 2 values to unpack",
        "ValueError: 2 values don't fit this slice",
        "ValueError: an empty array has no minimum or maximum",
        "TypeError: expected an int64, but this is None",
    ];
    on_each_device(|device| {
        for (way, message) in messages.into_iter().enumerate() {
            let mut out = device.upload(&[-1; 3])?;
            raises(device.grid(1, 1), way, 0, &mut out)?;
            assert_eq!(outcome(device), message);
            assert_eq!(out.to_vec()?, [-1; 3], "after {message}");
            raises(device.grid(1, 1), way, 1, &mut out)?;
            device.synchronize()?;
        }
        Ok(())
    });
}

#[test]
fn a_fault_in_a_helper_names_the_helpers_file() {
    #[gpu_kernel(file = "cases/arrays.py", name = "lambda items: swap(items, 0, cuda.threadIdx.z)")]
    fn swap(items: &mut [i32]);

    let source = include_str!("../../cases/arrays.py");
    on_each_device(|device| -> Result<()> {
        swap(device.grid(1, [1, 1, 3]), &mut device.zeros(2)?)?;
        let fault = take_fault(device);
        assert_eq!((fault.kernel(), fault.file()), ("swap", "cases/arrays.py"));
        assert!(source.lines().nth(fault.line() as usize - 1).unwrap().contains("items[b]"));
        assert_eq!((fault.block(), fault.thread()), ([0, 0, 0], [0, 0, 2]));
        Ok(())
    });
}

#[test]
fn code_that_does_not_run_does_not_fault() {
    #[gpu_kernel]
    fn guarded(zero: i64, x: &[f64], out: &mut [f64]) {
        py! {
            for _ in range(zero):
                out[0] = x[len(x)] + 1 % zero
            out[1] = x[9] if zero else 2
            out[2] = zero != 0 and x[-9] > 5 % zero
            out[3] = len(x[9:])
            out[4] = 1 / zero
            out[5] = -1.0 / zero
        }
    }
    on_each_device(|device| {
        let mut out = device.upload(&[7.0; 6])?;
        guarded(device.grid(1, 1), 0, &device.zeros(0)?, &mut out)?;
        assert_eq!(out.to_vec()?, [7.0, 2.0, 0.0, 0.0, f64::INFINITY, f64::NEG_INFINITY]);
        Ok(())
    });
}
