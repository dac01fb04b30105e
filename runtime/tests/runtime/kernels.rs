//! Small kernels written directly against the calling convention, so that no compiler is involved.

use std::ptr;
use std::sync::LazyLock;

use chalco::__private::{
    Arg, Cause, Choice, Code, Geometry, Kernel, MAX_INLINE_WORDS, RawFault, Site, Target, Version,
    launch,
};
use chalco::Result;
use chalco::prelude::*;

type Cpu = unsafe fn(&[u64], &Geometry) -> Option<RawFault>;

fn module(words: usize, body: &str) -> &'static str {
    format!(
        ".version 6.3\n.target sm_75\n.address_size 64
        .extern .shared .align 4 .b8 dynamic[];
        .visible .entry entry(.param .align 8 .b8 words[{}]) {{
            .reg .pred %p;
            .reg .b32 %r<256>;
            .reg .b64 %d<16>;
            {body}
            ret;
        }}",
        words * 8
    )
    .leak()
}

pub fn version(ptx: &'static str) -> Version {
    Version::plain(vec![(Target::OLDEST, ptx)].leak())
}

fn code(name: &'static str, versions: Vec<&'static str>, cpu: Cpu) -> Code {
    static SITES: [Site; 1] = [Site {
        tile: None,
        file: "add.py",
        line: 3,
        calls: &[],
        cause: Cause::Index { array: "y", arguments: &[], axis: 0, unsigned: false },
    }];
    Code {
        name,
        entry: "entry",
        versions: Vec::from_iter(versions.into_iter().map(version)).leak(),
        cuda: "",
        select: |_, _| Default::default(),
        select_for_cpu: |_, _| Default::default(),
        derive: |_, _| {},
        cpu,
        sites: &SITES,
        static_shared_bytes: 0,
        max_threads: 1024,
        cooperative: false,
        is_tiled: false,
        has_dynamic_shared: false,
        axes: 1..=3,
        surplus_words: 0..0,
    }
}

pub fn leak(code: Code) -> &'static Kernel {
    Box::leak(Box::new(Kernel::new(code)))
}

fn pointer<T>(word: u64) -> *mut T {
    ptr::with_exposed_provenance_mut(word as usize)
}

/// Words: header, delay, x (address, length), y (address, length, stride).
const ADD_PTX: &str = "
    mov.u32 %r0, %ctaid.x;  mov.u32 %r1, %ntid.x;  mov.u32 %r2, %tid.x;
    cvt.u64.u32 %d0, %r2;  mad.wide.u32 %d0, %r0, %r1, %d0;
    ld.param.u64 %d1, [words + 40];  setp.ge.u64 %p, %d0, %d1;  @%p ret;
    ld.param.u64 %d1, [words + 24];  mov.u64 %d2, %clock64;  add.u64 %d1, %d1, %d2;
DELAY:
    mov.u64 %d2, %clock64;  setp.lt.u64 %p, %d2, %d1;  @%p bra DELAY;
    ld.param.u64 %d5, [words + 56];  setp.ge.u64 %p, %d0, %d5;  @%p bra FAULT;
    ld.param.u64 %d1, [words + 32];  mad.lo.u64 %d1, %d0, 4, %d1;  ld.volatile.global.u32 %r3, [%d1];
    ld.param.u64 %d2, [words + 64];  mul.lo.u64 %d2, %d2, %d0;
    ld.param.u64 %d1, [words + 48];  mad.lo.u64 %d1, %d2, 4, %d1;  ld.volatile.global.u32 %r4, [%d1];
    add.u32 %r4, %r4, %r3;  st.global.u32 [%d1], %r4;  ret;
FAULT:
    ld.param.u64 %d1, [words];  ld.param.u64 %d2, [words + 8];
    atom.global.exch.b64 %d3, [%d1], %d2;  setp.eq.u64 %p, %d3, %d2;  @%p ret;
    ld.global.u64 %d1, [%d1 + 8];  ld.volatile.global.u64 %d3, [%d1];  setp.ne.u64 %p, %d3, 0;  @%p ret;
    ld.param.u64 %d3, [words + 16];  st.global.u64 [%d1 + 8], %d3;
    st.global.u64 [%d1 + 16], 0;  st.global.u64 [%d1 + 24], %d0;  st.global.u64 [%d1 + 32], %d5;
    cvt.u64.u32 %d3, %r0;  st.global.u64 [%d1 + 40], %d3;
    cvt.u64.u32 %d3, %r2;  st.global.u64 [%d1 + 64], %d3;
    membar.sys;  st.volatile.global.u64 [%d1], 1;";

unsafe fn add_on_cpu(words: &[u64], geometry: &Geometry) -> Option<RawFault> {
    let [x, x_len, y, y_len, stride] = words[4..].try_into().unwrap();
    let block = u64::from(geometry.block[0]);
    let count = x_len.min(u64::from(geometry.grid[0]) * block);
    for i in 0..count.min(y_len) as isize {
        // SAFETY: the index is within both arrays.
        unsafe { *pointer::<u32>(y).offset(i * stride as isize) += *pointer::<u32>(x).offset(i) };
    }
    let (block, thread) = ([y_len / block, 0, 0], [y_len % block, 0, 0]);
    (count > y_len).then_some(RawFault { site: 0, index: y_len, size: y_len, block, thread })
}

fn add_after(
    on: Launch<'_>,
    cycles: u64,
    x: &impl Array<u32, 1>,
    y: &mut impl ArrayMut<u32, 1>,
) -> Result<()> {
    static ADD: LazyLock<Kernel> =
        LazyLock::new(|| Kernel::new(code("add", vec![module(9, ADD_PTX)], add_on_cpu)));
    let mut words = [0, 0, 0, cycles, 0, 0, 0, 0, 0];
    // SAFETY: the words and arrays are those that the kernel expects, and it checks its index.
    unsafe { launch(on, &ADD, &mut words, &[Arg::slice("x", 4, x), Arg::array_mut("y", 6, y)]) }
}

/// `if i < len(x): y[i] += x[i]`, which faults if `y` is the shorter.
pub fn add(on: Launch<'_>, x: &impl Array<u32, 1>, y: &mut impl ArrayMut<u32, 1>) -> Result<()> {
    add_after(on, 0, x, y)
}

/// [`add`], but a GPU idles for milliseconds first, so that work which isn't ordered overtakes it.
pub fn slow_add(
    on: Launch<'_>,
    x: &impl Array<u32, 1>,
    y: &mut impl ArrayMut<u32, 1>,
) -> Result<()> {
    add_after(on, 20_000_000, x, y)
}

/// Runs a kernel whose arguments are `out`, then `scalars`, and returns `out`.
///
/// # Safety
/// The kernel must take these arguments, and stay within `len` elements.
unsafe fn run(
    on: Launch<'_>,
    kernel: &'static Kernel,
    len: usize,
    scalars: &[u64],
) -> Result<Vec<u32>> {
    let mut out = on.device().zeros::<u32>(len)?;
    let mut words = [&[0; 5], scalars].concat();
    // SAFETY: the caller's promise.
    unsafe { launch(on, kernel, &mut words, &[Arg::slice_mut("out", 3, &mut out)]) }?;
    out.to_vec()
}

/// What a kernel saw of its launch.
#[derive(Debug)]
pub struct Seen {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Version 1 runs when there is dynamic shared memory, and uses its last word.
    pub version: u32,
    /// The grid barrier's counter, which the kernel then raises.
    pub counter: u32,
}

pub fn probe_module(version: u32) -> &'static str {
    let mut body = String::from("ld.param.u64 %d0, [words + 24];  mov.u32 %r1, 0;");
    for (index, axis) in ["x", "y", "z"].into_iter().enumerate() {
        body += &format!(
            "mov.u32 %r0, %nctaid.{axis};  st.global.u32 [%d0 + 4 * {index}], %r0;
             mov.u32 %r0, %ntid.{axis};  st.global.u32 [%d0 + 12 + 4 * {index}], %r0;
             mov.u32 %r0, %ctaid.{axis};  or.b32 %r1, %r1, %r0;
             mov.u32 %r0, %tid.{axis};  or.b32 %r1, %r1, %r0;"
        );
    }
    body += &format!("setp.ne.u32 %p, %r1, 0;  @%p ret;  mov.u32 %r2, {version};");
    if version == 1 {
        body += "mov.u32 %r0, %dynamic_smem_size;  mov.u32 %r1, dynamic;  add.u32 %r0, %r0, %r1;
                 st.volatile.shared.u32 [%r0 + -4], %r2;  ld.volatile.shared.u32 %r2, [%r0 + -4];";
    }
    body += "st.global.u32 [%d0 + 24], %r2;
             ld.param.u64 %d1, [words];  atom.global.add.u64 %d2, [%d1 + 16], 1;
             st.global.u32 [%d0 + 28], %d2;";
    module(5, &body)
}

pub fn probe_code() -> Code {
    unsafe fn on_cpu(words: &[u64], geometry: &Geometry) -> Option<RawFault> {
        let Geometry { grid: [gx, gy, gz], block: [x, y, z], shared_bytes, .. } = *geometry;
        // SAFETY: `probe` gives eight elements.
        unsafe { *pointer(words[3]) = [gx, gy, gz, x, y, z, u32::from(shared_bytes > 0), 0] };
        None
    }
    let select = |_: &[u64], geometry: &Geometry| Choice {
        version: usize::from(geometry.shared_bytes > 0),
        ..Choice::default()
    };
    Code { select, ..code("probe", vec![probe_module(0), probe_module(1)], on_cpu) }
}

/// Launches a kernel made from [`probe_code`].
pub fn probe(on: Launch<'_>, kernel: &'static Kernel) -> Result<Seen> {
    // SAFETY: it writes eight elements.
    let out = unsafe { run(on, kernel, 8, &[]) }?;
    let [gx, gy, gz, x, y, z, version, counter] = out.try_into().unwrap();
    Ok(Seen { grid: [gx, gy, gz], block: [x, y, z], version, counter })
}

/// Passes each value as an argument of its own, and returns what the kernel received.
pub fn echo(device: &Device, values: &[u32]) -> Result<Vec<u32>> {
    let mut out = device.zeros(values.len())?;
    echo_to(&mut out, values).and_then(|()| out.to_vec())
}

pub fn echo_to(out: &mut DeviceBuffer<u32>, values: &[u32]) -> Result<()> {
    unsafe fn on_cpu(words: &[u64], _: &Geometry) -> Option<RawFault> {
        for (index, &word) in words[5..].iter().enumerate() {
            // SAFETY: there is an element for each scalar.
            unsafe { *pointer::<u32>(words[3]).add(index) = word as u32 };
        }
        None
    }
    let (words, space, find) = match 5 + values.len() {
        words @ ..=MAX_INLINE_WORDS => (words, "param", "mov.u64 %d0, words;"),
        _ => (1, "global", "ld.param.u64 %d0, [words];"),
    };
    let body = format!(
        "{find}  mov.u32 %r0, %ctaid.x;  ld.{space}.u64 %d1, [%d0 + 24];
         mad.wide.u32 %d0, %r0, 8, %d0;  ld.{space}.u32 %r1, [%d0 + 40];
         mad.wide.u32 %d1, %r0, 4, %d1;  st.global.u32 [%d1], %r1;"
    );
    let kernel = leak(code("echo", vec![module(words, &body)], on_cpu));
    let mut words = Vec::from_iter([0; 5].iter().chain(values).map(|&value| u64::from(value)));
    let (device, blocks) = (out.device().clone(), values.len().min(out.len()));
    // SAFETY: each block copies one scalar to its element.
    unsafe { launch(device.grid(blocks, 1), kernel, &mut words, &[Arg::slice_mut("out", 3, out)]) }
}

const HELD: usize = 200;

/// Each of a block's threads adds 1 to its own 200 elements, all held in registers at once.
pub fn hog_registers(device: &Device, threads: usize) -> Result<Vec<u32>> {
    unsafe fn on_cpu(words: &[u64], _: &Geometry) -> Option<RawFault> {
        // SAFETY: the index is within the array.
        (0..words[4] as usize).for_each(|i| unsafe { *pointer::<u32>(words[3]).add(i) += 1 });
        None
    }
    static HOG: LazyLock<Kernel> = LazyLock::new(|| {
        let mut body = format!(
            "ld.param.u64 %d0, [words + 24];  mov.u32 %r0, %tid.x;  mad.wide.u32 %d0, %r0, 4 * {HELD}, %d0;"
        );
        body.extend((0..HELD).map(|i| format!("ld.volatile.global.u32 %r{i}, [%d0 + 4 * {i}];")));
        body.extend((0..HELD).rev().map(|i| {
            format!("add.u32 %r{i}, %r{i}, 1;  st.volatile.global.u32 [%d0 + 4 * {i}], %r{i};")
        }));
        Kernel::new(code("hog", vec![module(5, &body)], on_cpu))
    });
    // SAFETY: each thread has its elements.
    unsafe { run(device.grid(1, threads), &HOG, threads * HELD, &[]) }
}
