//! `chalco doctor`

use std::io::Write;
use std::path::Path;
use std::time::Instant;
use std::{env, fs};

use chalco::prelude::*;
use chalco::{Error, Properties};

use crate::output::{BAD, BOLD, GOOD, Result, Status, UNSURE, counted};

/// The variables that change what a program finds.
const SETTINGS: [&str; 4] =
    ["CHALCO_DEVICE", "CHALCO_SANITIZE", "CHALCO_PROFILE", "CUDA_VISIBLE_DEVICES"];
const NVIDIA_VENDOR: &str = "0x10de";
/// How the PCI classes of graphics cards and other GPUs start.
const DISPLAY_CLASS: &str = "0x03";
const COUNT: u32 = 10_000;

/// Uses a shuffle, shared memory, a barrier and an atomic.
#[gpu_kernel]
fn total(x: &[u32], sum: &mut [u32]) {
    py! {
        warps = cuda.shared.array(4, uint32)
        i = cuda.grid(1)
        mine = x[i] if i < len(x) else 0
        for distance in (16, 8, 4, 2, 1):
            mine += cuda.shfl_down_sync(0xFFFFFFFF, mine, distance)
        if cuda.laneid == 0:
            warps[cuda.threadIdx.x >> 5] = mine
        cuda.syncthreads()
        if cuda.threadIdx.x == 0:
            cuda.atomic.add(sum, 0, warps.sum())
    }
}

pub fn run(out: &mut dyn Write) -> Result<Status> {
    let version = env!("CARGO_PKG_VERSION");
    row(out, "chalco", &format!("{version} on {} {}", env::consts::ARCH, env::consts::OS))?;
    for name in SETTINGS {
        if let Some(value) = env::var_os(name) {
            row(out, "setting", &format!("{name}={}", value.display()))?;
        }
    }
    let gpus: Vec<_> = (0..Device::gpu_count()).map(Device::cuda).collect();
    let mut healthy = driver(&gpus, out)?;
    for (ordinal, gpu) in gpus.iter().enumerate() {
        let name = format!("cuda:{ordinal}");
        healthy &= match gpu {
            Ok(gpu) => examine(&name, gpu, out)?,
            Err(error) => failed(out, &name, cause(error))?,
        };
    }
    healthy &= examine("cpu", &Device::cpu(), out)?;
    match Device::best() {
        Ok(best) => {
            let name = best.properties().ordinal.map_or("cpu".into(), |it| format!("cuda:{it}"));
            row(out, "best", &format!("{name}, for a program that has chalco's feature `gpu`"))?;
        }
        Err(error) => healthy = failed(out, "best", error.to_string())?,
    }
    Ok(if healthy { Status::Fine } else { Status::Failed })
}

fn row(out: &mut dyn Write, name: &str, text: &str) -> Result<()> {
    Ok(writeln!(out, "{BOLD}{name:<8}{BOLD:#} {text}")?)
}

fn failed(out: &mut dyn Write, name: &str, why: String) -> Result<bool> {
    row(out, name, &format!("{BAD}failed{BAD:#}: {why}")).map(|()| false)
}

fn cause(error: &Error) -> String {
    if let Error::Unavailable { reason, .. } = error { reason.clone() } else { error.to_string() }
}

/// Reports the driver. Having none is healthy, unless the machine has a GPU.
fn driver(gpus: &[chalco::Result<Device>], out: &mut dyn Write) -> Result<bool> {
    let module = fs::read_to_string("/proc/driver/nvidia/version").ok();
    if !gpus.is_empty() {
        let is_release = |word: &&str| word.contains('.') && word.starts_with(char::is_numeric);
        let release = module.as_ref().and_then(|text| text.split_whitespace().find(is_release));
        let cuda = gpus.iter().flatten().find_map(|gpu| gpu.properties().driver_version);
        let parts = [
            release.map(|release| format!("NVIDIA {release}")),
            cuda.map(|(major, minor)| format!("CUDA {major}.{minor}")),
            Some(counted(gpus.len(), "GPU")),
        ];
        row(out, "driver", &parts.into_iter().flatten().collect::<Vec<_>>().join(", "))?;
        return Ok(true);
    }
    let why = Device::cuda(0).err().as_ref().map(cause).unwrap_or_default();
    row(out, "driver", &format!("{UNSURE}no GPU to use{UNSURE:#}: {why}"))?;
    let (cards, is_hidden) = (cards(), env::var_os("CUDA_VISIBLE_DEVICES").is_some());
    let advice = match (module.is_some(), cards) {
        (true, _) if is_hidden => {
            "the kernel module is loaded: does CUDA_VISIBLE_DEVICES name a GPU?"
        }
        (true, _) => {
            "the kernel module is loaded, so libcuda.so.1 or /dev/nvidia* is missing or doesn't match it. \
             Start a container with `--gpus all`; reboot after a driver update"
        }
        (false, Some(1..)) => {
            "this machine has an NVIDIA GPU: install NVIDIA's driver. No CUDA toolkit is needed"
        }
        (false, Some(0)) => {
            "no NVIDIA GPU is on the PCI bus. Kernels still build, and run on the CPU"
        }
        (false, None) => "a GPU needs only NVIDIA's driver. Without one, kernels run on the CPU",
    };
    row(out, "", advice)?;
    Ok(module.is_none() && cards.unwrap_or(0) == 0)
}

/// How many NVIDIA GPUs Linux sees, with or without a driver.
fn cards() -> Option<usize> {
    let has = |device: &Path, name, start| {
        fs::read_to_string(device.join(name)).is_ok_and(|text| text.starts_with(start))
    };
    let devices = fs::read_dir("/sys/bus/pci/devices").ok()?.flatten().map(|entry| entry.path());
    Some(
        devices
            .filter(|it| has(it, "vendor", NVIDIA_VENDOR) && has(it, "class", DISPLAY_CLASS))
            .count(),
    )
}

/// Describes a device, and says whether a kernel gives the right result on it.
fn examine(name: &str, device: &Device, out: &mut dyn Write) -> Result<bool> {
    let Properties { name: model, compute_capability, memory_bytes, multiprocessors, .. } =
        device.properties();
    let gib = |bytes: usize| bytes as f64 / f64::from(1 << 30);
    let description = match compute_capability.zip(*memory_bytes) {
        Some(((major, minor), bytes)) => {
            let free = device.free_bytes().ok().flatten();
            let free = free.map(|free| format!(", {:.1} free", gib(free))).unwrap_or_default();
            format!(
                "{model}, compute capability {major}.{minor}, {multiprocessors} multiprocessors, {:.1} GiB{free}",
                gib(bytes)
            )
        }
        None => counted(*multiprocessors, "thread"),
    };
    row(out, name, &description)?;

    let (start, expected) = (Instant::now(), (0..COUNT).sum::<u32>());
    match add_up(device) {
        Ok(sum) if sum == expected => {
            let time = start.elapsed().as_millis();
            row(
                out,
                "",
                &format!("{GOOD}ok{GOOD:#}: a kernel was loaded and ran correctly in {time} ms"),
            )?;
            Ok(true)
        }
        Ok(sum) => failed(out, "", format!("a kernel gave {sum} for {expected}")),
        Err(error) => failed(out, "", error.to_string()),
    }
}

fn add_up(device: &Device) -> chalco::Result<u32> {
    let (x, mut sum) = (device.upload(&Vec::from_iter(0..COUNT))?, device.zeros(1)?);
    total(device.grid(x.len().div_ceil(128), 128), &x, &mut sum)?;
    sum.get(0)
}
