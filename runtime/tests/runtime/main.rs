//! The runtime through its public API, on the CPU and, with feature `gpu`, on the GPU too.
//!
//! The tests in `provoked` make the driver fail, or leak, on purpose. Pass `--skip provoked::` when
//! running under compute-sanitizer.

mod api;
mod blas;
mod buffers;
mod events;
mod faults;
mod foreign;
mod graphs;
mod kernels;
mod launches;
mod neighbours;
mod ordering;
mod printing;
mod profiling;
mod provoked;
mod resources;
mod staging;
mod stress;
mod taint;
mod temporary;
mod views;

use std::fmt::Debug;
use std::process::Command;
use std::{env, thread};

use chalco::Device;

fn devices() -> Vec<Device> {
    vec![
        Device::cpu(),
        #[cfg(feature = "gpu")]
        Device::cuda(0).expect("feature `gpu` is on, so these tests need a GPU"),
    ]
}

#[track_caller]
fn assert_fails<T: Debug>(result: chalco::Result<T>, expected: &str) {
    let message = result.expect_err(expected).to_string();
    assert!(message.contains(expected), "{message:?} doesn't contain {expected:?}");
}

/// The command that runs a test again in a process of its own, under `tool` if that isn't empty. In
/// that process, this is `None`.
fn child(tool: &[&str], test: &str) -> Option<Command> {
    const CHILD: &str = "CHALCO_TEST_CHILD";
    env::var_os(CHILD).is_none().then(|| {
        let program = env::current_exe().unwrap().into_os_string();
        let mut words = tool.iter().map(Into::into).chain([program]);
        let mut child = Command::new(words.next().unwrap());
        child
            .args(words)
            .args(["--exact", test, "--include-ignored", "--nocapture"])
            .env(CHILD, "1");
        child
    })
}

/// The standard output and error of a command that must succeed.
#[track_caller]
fn output(command: &mut Command) -> (String, String) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{command:?} failed:\n{out}{err}");
    (out, err)
}

/// Runs `work` on each item in a thread of its own, and waits until those have fully exited.
fn in_threads<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    thread::scope(|scope| {
        let threads: Vec<_> = items.into_iter().map(|item| scope.spawn(|| work(item))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}
