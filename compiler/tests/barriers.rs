//! A barrier is aligned unless the threads of a block may come to it apart.

use crate::project::{compile_files, module};

#[track_caller]
fn check(body: &str, aligned: bool) {
    let body = format!("t = cuda.threadIdx.x\n{}", body.replace("SYNC", "cuda.syncthreads()"));
    let outcome = compile_files(&[("k.py", &module("", &body))]);
    assert_eq!(outcome.errors, []);
    for ptx in outcome.kernel.unwrap().ptx() {
        let forms = (ptx.contains("bar.sync"), ptx.contains("barrier.sync"));
        assert_eq!(forms, (aligned, !aligned), "{body}\n{ptx}");
    }
}

#[test]
fn threads_that_come_together() {
    for body in [
        "if t < n:\n x[t] = 1\nSYNC\nx[0] = 2",
        "if t >= n:\n return\nSYNC\nx[t] = 2",
        "while t < n:\n x[t] = 1\n t += n\nSYNC\nx[0] = 2",
        "for i in range(n):\n SYNC\n if t < i:\n  continue\n x[t] = 1",
        "while n > 0:\n SYNC\n if t < n:\n  x[t] = 1\n n //= 2",
        "for i in range(grid[cuda.blockIdx.x, 0]):\n x[t] = i\n SYNC",
        "while cuda.syncthreads_or(x[t] > 0):\n x[t] -= 1\n SYNC",
    ] {
        check(body, true);
    }
}

#[test]
fn threads_that_may_come_apart() {
    for body in [
        "if t < n:\n SYNC\n x[t] = 1\nelse:\n SYNC\n x[t] += 2",
        "if x[t] > 0:\n SYNC\nx[t] = 2",
        "for i in range(t):\n SYNC\nx[t] = 2",
        "for i in range(n):\n SYNC\n if x[t] > i:\n  break\nx[t] = 2",
        "for i in range(n):\n if t < i:\n  continue\n SYNC\n x[t] = 1",
        "k = 0\nwhile x[k] < t:\n k += 1\nif k > 3:\n SYNC\nx[t] = 2",
        "k = 0\nif t > 0:\n k = 5\n x[t] = 1\nif k > n:\n SYNC\nx[t] = 2",
        "if cuda.atomic.add(grid, (0, 0), 1) > 0:\n SYNC\nx[t] = 2",
    ] {
        check(body, false);
    }
}
