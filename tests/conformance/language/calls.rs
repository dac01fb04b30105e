//! Helpers that stay calls, and recursion whose depth is known only at run time.

use chalco::prelude::*;

use super::exceptions::take_fault;
use crate::harness::on_each_device;

fn everywhere(test: impl Fn(&Device) -> chalco::Result<()>) {
    test(&Device::sanitizer()).unwrap();
    on_each_device(test);
}

#[test]
fn recursion_gives_pythons_values() {
    #[gpu_kernel]
    fn recurse(out: &mut Array<i64, 2>) {
        py! {
            def fibonacci(n):
                return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)
            def is_even(n):
                return n == 0 or is_odd(n - 1)
            def is_odd(n):
                return n != 0 and is_even(n - 1)
            def halvings(x, count=0):
                return count if x < 1 else halvings(x / 2, count + 1)
            def subsets(first, total):
                ways = 1 if total == 0 else 0
                for part in range(first, total + 1):
                    ways += subsets(part + 1, total - part)
                return ways
            i = cuda.grid(1)
            out[i, :] = fibonacci(i), is_even(i), halvings(i), subsets(1, i)
        }
    }
    everywhere(|device| {
        let mut out = device.zeros([8, 4])?;
        recurse(device.threads(8), &mut out)?;
        #[rustfmt::skip]
        let expected = [
            0, 1, 0, 1,  1, 0, 1, 1,  1, 1, 2, 1,  2, 0, 2, 2,
            3, 1, 3, 2,  5, 0, 3, 3,  8, 1, 3, 4,  13, 0, 3, 5,
        ];
        assert_eq!(out.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn recursion_takes_and_returns_views() {
    #[gpu_kernel]
    fn sort_rows(rows: &mut Array<i32, 2>) {
        py! {
            def quicksort(a):
                if len(a) > 1:
                    low = 0
                    for j in range(len(a)):
                        if a[j] < a[-1] or j == len(a) - 1:
                            a[low], a[j] = a[j], a[low]
                            low += 1
                    quicksort(a[:low - 1])
                    quicksort(a[low:])
            def last(a):
                return a if len(a) == 1 else last(a[1:])
            row = rows[cuda.grid(1)]
            quicksort(row)
            last(row)[0] += 100
        }
    }
    everywhere(|device| {
        let mut rows = device.upload(&[5, 3, 9, 1, 4, 2, 2, 8, 0, 7])?.reshape([2, 5])?;
        sort_rows(device.threads(2), &mut rows)?;
        assert_eq!(rows.to_vec()?, [1, 3, 4, 5, 109, 0, 2, 2, 7, 108]);
        Ok(())
    });
}

#[test]
fn faults_in_recursion_name_their_places() {
    const LINE: u32 = line!() + 5;
    #[gpu_kernel]
    fn add_up(n: i64, x: &[i64], total: &mut [i64]) {
        py! {
            def prefix(a, n):
                return 0 if n == 0 else prefix(a, n - 1) + a[n - 1]
            total[0] = prefix(x, n)
        }
    }
    everywhere(|device| {
        let (x, mut total) = (device.upload(&[2i64; 127])?, device.zeros(1)?);
        add_up(device.threads(1), 127, &x, &mut total)?;
        assert_eq!(total.to_vec()?, [254]);

        let short = device.upload(&[2i64; 3])?;
        for (n, x, expected) in [
            (128, &x, "RecursionError: the recursion is past the limit of 128 nested calls"),
            (-1, &x, "RecursionError"),
            (
                4,
                &short,
                "IndexError: index 3 is out of bounds for axis 0 of 'a' (from argument 'x')",
            ),
        ] {
            add_up(device.threads(1), n, x, &mut device.zeros(1)?)?;
            let fault = take_fault(device);
            assert!(fault.to_string().starts_with(expected), "{fault}");
            assert!(fault.to_string().contains(&format!("{}:{LINE},", file!())), "{fault}");
            assert_eq!(fault.calls(), [(file!(), LINE + 1)]);
        }
        Ok(())
    });
}

#[test]
fn many_calls_share_one_function() {
    #[gpu_kernel]
    fn rounds(x: &[f64], sums: &mut [i64], sines: &mut Array<f64, 2>) {
        py! {
            i = cuda.grid(1)
            total = i
            for step in (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15):
                total = cuda.block.sum(total + step) % 1000 + i
                sines[i, step] = math.sin(x[i] * (step + 1))
            sums[i] = total
        }
    }
    everywhere(|device| {
        let x = Vec::from_iter((0..40).map(|at| 7f64.powi(at)));
        let (mut sums, mut sines) = (device.zeros(40)?, device.zeros([40, 16])?);
        rounds(device.grid(1, 40), &device.upload(&x)?, &mut sums, &mut sines)?;
        let base = (0..16).fold(0, |base, step| (40 * (base + step) + 780) % 1000);
        assert_eq!(sums.to_vec()?, Vec::from_iter(base..base + 40));
        for (at, sine) in sines.to_vec()?.into_iter().enumerate() {
            assert!((sine - (x[at / 16] * (at % 16 + 1) as f64).sin()).abs() < 1e-15, "{at}");
        }
        Ok(())
    });
}
