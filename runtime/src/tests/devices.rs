//! Choosing a device, telling two apart, and what a launch asks of the driver.

use super::devices;
use crate::__private::{Arg, Code, HEADER_WORDS, Kernel, Target, Version, launch};
use crate::drivers::Host;
use crate::prelude::*;
use crate::{Error, Result, Source};

pub fn idle(on: Launch<'_>, x: &impl Array<u8, 1>, y: &mut impl ArrayMut<u8, 1>) -> Result<()> {
    const PTX: &str = ".version 6.3\n.target sm_75\n.address_size 64\n\
                       .visible .entry idle(.param .align 8 .b8 words[56]) { ret; }";
    static IDLE: Kernel = Kernel::new(Code {
        name: "idle",
        entry: "idle",
        versions: &[Version::plain(&[(Target::OLDEST, PTX)])],
        cuda: "",
        select: |_, _| Default::default(),
        select_for_cpu: |_, _| Default::default(),
        derive: |_, _| {},
        cpu: |_, _| None,
        sites: &[],
        static_shared_bytes: 0,
        max_threads: 1024,
        cooperative: false,
        is_tiled: false,
        has_dynamic_shared: false,
        axes: 1..=3,
        surplus_words: 0..0,
    });
    let arrays = [Arg::slice("x", 3, x), Arg::slice_mut("y", 5, y)];
    // SAFETY: the kernel touches nothing.
    unsafe { launch(on, &IDLE, &mut [0; HEADER_WORDS + 4], &arrays) }
}

#[test]
fn the_setting_decides_or_fails() {
    assert_eq!(Device::choose("cpu").unwrap().to_string(), "cpu, because CHALCO_DEVICE is cpu");
    assert!(matches!(Device::choose("cuda:999"), Err(Error::Unavailable { .. })));
    for setting in ["gpu", "cuda", "cuda:", "cuda:-1"] {
        let expected = format!("CHALCO_DEVICE is '{setting}', but must be cpu or cuda:N");
        assert_eq!(Device::choose(setting).unwrap_err().to_string(), expected);
    }
}

#[test]
fn without_a_setting_the_choice_is_explained() {
    let best = Device::choose("").unwrap();
    match Device::cuda(0) {
        Ok(gpu) => assert_eq!(best.to_string(), format!("{gpu}, because it is the first GPU")),
        Err(error) => assert_eq!(best.to_string(), format!("cpu, because {error}")),
    }
}

#[test]
fn another_devices_buffer_is_refused() {
    for device in devices() {
        let other = Device::isolated(Host::Plain).upload(&[1, 2]).unwrap();
        let mut own = device.upload(&[3, 4]).unwrap();
        assert_eq!(
            idle(device.threads(1), &other, &mut own).unwrap_err().to_string(),
            format!("argument 'x' of kernel 'idle' is on cpu, but is needed on {device}")
        );
        assert!(matches!(own.copy_from(&other), Err(Error::WrongDevice { .. })));
        assert_eq!((other.to_vec().unwrap(), own.to_vec().unwrap()), (vec![1, 2], vec![3, 4]));
    }
}

#[test]
fn no_copy_runs_on_another_devices_stream() -> Result<()> {
    fn assert_refused(source: &impl Source<u8, 1>, target: &mut DeviceBuffer<u8>) -> Result<()> {
        let stream = Device::isolated(Host::Plain).stream()?;
        for result in [stream.copy(target, source), source.send(&stream, target.view_mut())] {
            assert!(matches!(result, Err(Error::WrongDevice { .. })));
        }
        Ok(())
    }
    for device in devices() {
        let mut target = device.upload(&[1, 2])?;
        assert_refused(&[3, 4], &mut target)?;
        assert_refused(&device.upload(&[3, 4])?, &mut target)?;
        assert_eq!(target.to_vec()?, [1, 2]);
    }
    Ok(())
}

#[cfg(feature = "gpu")]
#[test]
fn an_event_is_recorded_only_for_a_new_conflict() {
    let device = Device::isolated(super::gpu());
    let (first, second) = (device.stream().unwrap(), device.stream().unwrap());
    let (x, mut y) = (device.zeros::<u8>(8).unwrap(), device.zeros::<u8>([2, 8]).unwrap());
    let mut calls = |stream: &Stream, row| {
        super::calls::during(|| idle(stream.threads(1), &x, &mut y.row_mut(row).unwrap()).unwrap())
    };
    let (alone, following) =
        (["cuLaunchKernel"], ["cuEventRecord", "cuStreamWaitEvent", "cuLaunchKernel"]);

    calls(&first, 0);
    assert_eq!(calls(&second, 1), following, "it follows the stream that made the buffers");
    assert_eq!(calls(&first, 0), alone, "shared reads and disjoint writes don't conflict");
    assert_eq!(calls(&second, 1), alone);
    assert_eq!(calls(&second, 0), following, "it writes what the first stream wrote");
    assert_eq!(calls(&second, 0), alone);
    assert_eq!(calls(&first, 0), following, "a repeated write still follows one in between");
}

#[cfg(feature = "gpu")]
#[test]
fn a_repeated_use_follows_what_came_between() {
    let device = Device::isolated(super::gpu());
    let (writer, reader) = (device.stream().unwrap(), device.stream().unwrap());
    let [input, mut shared, mut output] = [8; 3].map(|len| device.zeros::<u8>(len).unwrap());
    for _ in 0..4 {
        let write = super::calls::during(|| idle(writer.threads(1), &input, &mut shared).unwrap());
        let read = super::calls::during(|| idle(reader.threads(1), &shared, &mut output).unwrap());
        assert!(write.contains(&"cuStreamWaitEvent") && read.contains(&"cuStreamWaitEvent"));
    }
}
