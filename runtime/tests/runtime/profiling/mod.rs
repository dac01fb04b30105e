//! What profilers are told. Each test runs a program in a process of its own.

#[cfg(feature = "nvtx")]
mod emitted;
mod own;
#[cfg(all(feature = "gpu", feature = "nvtx"))]
mod tools;
mod versions;

use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::{future, thread};

use chalco::prelude::*;
use chalco::profile::{self, Category, Color, Domain, Label, RegisteredString};
use chalco::{Result, annotate};

use crate::output;

static SOLVER: Domain = Domain::new("solver");
static SOLVER_AGAIN: Domain = Domain::new("solver");
static SETUP: Category = Category::new("setup");
static STEP: RegisteredString = RegisteredString::new("step");

#[gpu_kernel]
fn double(x: &mut [f32]) {
    py! { x[cuda.grid(1)] *= 2 }
}

#[annotate]
fn prepare(device: &Device) -> Result<DeviceBuffer<f32>> {
    device.upload(&[1.0; 64])
}

#[annotate("check", domain = SOLVER, category = SETUP, color = Color::rgb(1, 2, 3), payload = x.len())]
fn refuse(x: &DeviceBuffer<f32>) -> Result<f32> {
    x.get([x.len()])?;
    unreachable!("the index is out of bounds")
}

#[annotate(domain = SOLVER)]
async fn pause() {
    let mut polls = [Poll::Pending, Poll::Ready(())].into_iter();
    future::poll_fn(|_| polls.next().unwrap()).await;
}

/// Uses every kind of annotation and of work.
fn solve(device: &Device) -> Result<()> {
    profile::name_thread("driver");
    let stream = device.stream()?;
    profile::name_stream(&stream, "steps");

    let whole = profile::range(Label::new("whole").category(&SETUP));
    let mut x = prepare(device)?;
    for step in -1..1 {
        let _step = SOLVER.range(Label::new(&STEP).color(Color::GREEN).payload(step));
        double(stream.grid(2, 32), &mut x)?;
    }
    assert!(refuse(&x).is_err());
    let copy = x.try_clone()?;
    x.slice_mut(..2)?.fill(0.0)?;
    assert_eq!(copy.to_vec()?, [4.0; 64]);
    drop(whole);

    let request = SOLVER_AGAIN.start(&format!("request {}", 7));
    let mut paused = pin!(pause());
    let mut poll = move || paused.as_mut().poll(&mut Context::from_waker(Waker::noop()));
    assert!(poll().is_pending());
    let elsewhere = move || {
        request.end();
        assert!(poll().is_ready());
    };
    thread::scope(|scope| scope.spawn(elsewhere).join().unwrap());

    profile::mark(Label::new(&STEP).payload(0.5f32));
    SOLVER.mark(Label::new("\"é\\\0\t").payload(f64::INFINITY));
    Ok(())
}

#[cfg(not(feature = "nvtx"))]
#[test]
fn without_the_feature_annotations_are_nothing() {
    assert_eq!((size_of::<profile::Range>(), size_of::<profile::StartedRange>()), (0, 0));
    // NVTX finds a tool by a variable, whose name is put together here to keep it out of the file.
    let variable = std::hint::black_box(["NVTX", "INJECTION64", "PATH"]).join("_");
    let program = std::fs::read(std::env::current_exe().unwrap()).unwrap();
    assert!(!String::from_utf8_lossy(&program).contains(&variable));
}
