//! The sanitizer finds nothing in any kernel. It is slow, so each size is the least that takes its path.

use std::process::Command;
use std::{env, thread};

use chalco::Result;
use chalco::prelude::*;
use chalco_kernels::*;
use fastrand::Rng;

use crate::numbers::{Sample, draw};

type Routines = fn(&Device, &dyn GpuResources) -> Result<()>;

const ALL: [Routines; 8] = [reductions, arrays, scans, sorts, rows, halves, products, selections];
const IS_CHILD: &str = "CHALCO_TEST_CHILD";

/// Starts itself again, as warnings and faults that no wait claims go to standard error.
#[test]
fn no_routine_has_a_finding_or_a_warning() {
    if env::var_os(IS_CHILD).is_some() {
        let run = |routines: Routines| {
            let (device, resources) = (Device::sanitizer(), StandardGpuResources::new());
            routines(&device, &resources)?;
            resources.alternate_streams(&device)?.iter().try_for_each(Stream::synchronize)?;
            resources.sync_default_stream(&device)
        };
        return thread::scope(|scope| {
            for routines in ALL {
                scope.spawn(move || run(routines).unwrap());
            }
        });
    }
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", "--nocapture", "sanitizer::no_routine_has_a_finding_or_a_warning"])
        .env(IS_CHILD, "1")
        .output()
        .unwrap();
    let [out, err] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success() && out.contains(" 1 passed") && err.is_empty(), "{out}{err}");
}

fn wild<T: Sample>(device: &Device, len: usize) -> Result<DeviceBuffer<T>> {
    device.upload(&draw(&mut Rng::with_seed(1), len, T::wild))
}

fn matrix(device: &Device, shape: [usize; 2]) -> Result<DeviceBuffer<f32, 2>> {
    device.upload(&draw(&mut Rng::with_seed(2), shape[0] * shape[1], Rng::f32))?.reshape(shape)
}

fn reductions(device: &Device, resources: &dyn GpuResources) -> Result<()> {
    // Two blocks, whose results a part of a warp reduces.
    let x = wild::<f32>(device, 8193)?;
    sum(resources, &x)?;
    argmax(resources, &x)?;
    argmin(resources, &wild::<i64>(device, 70)?)?;
    // Bins in shared memory, and too many for it.
    histogram(resources, &x.slice(..1100)?, -1.0..1.0, &mut device.zeros(9)?)?;
    histogram(resources, &wild::<u32>(device, 70)?, .., &mut device.zeros(12_289)?)
}

fn arrays(device: &Device, resources: &dyn GpuResources) -> Result<()> {
    // Threads that share a row, and two launches down the columns.
    sum_axis(resources, &matrix(device, [3, 40])?, 1)?;
    argmax_axis(resources, &matrix(device, [260, 33])?, 0)?;
    let x = arange(resources, device, -3, 67, 1)?;
    select(resources, &cast::<f16, _, _>(resources, &x)?, &cast(resources, &x)?).map(drop)
}

fn scans(device: &Device, resources: &dyn GpuResources) -> Result<()> {
    exclusive_scan(resources, &wild::<u64>(device, 4097)?, &mut device.zeros(4097)?)
}

fn sorts(device: &Device, resources: &dyn GpuResources) -> Result<()> {
    sort(resources, Order::Descending, &mut wild::<f32>(device, 70)?)?;
    // Two tiles.
    let (mut keys, mut values) = (wild::<u32>(device, 2561)?, wild::<f64>(device, 2561)?);
    sort_pairs(resources, Order::Ascending, &mut keys, &mut values)
}

fn rows(device: &Device, resources: &dyn GpuResources) -> Result<()> {
    // Rows that share a warp and are read again, that share one and are held, and that fill a block.
    for shape in [[3, 9], [3, 41], [2, 1101]] {
        let (x, mut out) = (matrix(device, shape)?, device.zeros(shape)?);
        softmax(resources, &x, &mut out)?;
        layer_norm(resources, &x, Some(x.row(0)?), Some(x.row(1)?), 1e-5, &mut out)?;
    }
    transpose(resources, &matrix(device, [65, 7])?, &mut device.zeros([7, 65])?)
}

fn halves(device: &Device, resources: &dyn GpuResources) -> Result<()> {
    // Each launch has two programs or more, which must keep to their own elements.
    let (x, mut out) = (device.zeros::<f16>([9, 3])?, device.zeros([9, 3])?);
    softmax_half(resources, &x, &mut out)?;
    layer_norm_half(resources, &x, Some(x.row(0)?), None, 1e-5, &mut out)?;

    let (mut q, mut out) = (device.zeros::<f16>([2, 1, 64])?, device.zeros([2, 1, 64])?);
    let (turns, table) = (device.zeros([1, 8])?, device.zeros([2, 1])?);
    rotary_embedding(resources, Pairs::Adjacent, &turns, &turns, &device.zeros(2)?, &mut q)?;
    let (k, lengths) = (q.view().reshape([2, 1, 1, 64])?, device.upload(&[1, 0])?);
    let cache = PagedCache { keys: k, values: k, table: table.view(), lengths: lengths.view() };
    paged_attention(resources, &q, cache, 1.0, &mut out)?;
    // Only the last query sees a key, which spares the first program its products.
    let (q, k, mut out) =
        (device.zeros([1, 1, 65, 64])?, k.slice(..1)?, device.zeros([1, 1, 65, 64])?);
    attention(resources, Mask::Causal, &q, &k, &k, 1.0, &mut out)
}

fn products(device: &Device, resources: &dyn GpuResources) -> Result<()> {
    // Deep enough to use a stage of the pipeline again.
    let (a, b) = (matrix(device, [3, 17])?, matrix(device, [17, 5])?);
    matmul(resources, &a, &b, &mut device.zeros([3, 5])?)?;
    matmul(resources, &a, &a.transpose(), &mut device.zeros([3, 3])?)?;
    // Several programs, in a stack.
    let (a, b) = (device.zeros::<f16>([2, 3, 33])?, device.zeros([1, 33, 65])?);
    batched_matmul(resources, &a, &b, &mut device.zeros([2, 3, 65])?)?;
    // Two share the depth.
    let (a, weights) = (device.zeros::<f16>([1, 1024])?, device.zeros([3, 512])?);
    let (scales, mut product) = (device.zeros([3, 8])?, device.zeros([1, 3])?);
    quantized_matmul(resources, WeightBits::Four, &a, &weights, &scales, &mut product)
}

fn selections(device: &Device, resources: &dyn GpuResources) -> Result<()> {
    // With the best last, each round crowds the pool.
    let x = device.upload(&Vec::from_iter((0..1100u16).map(f32::from)))?.reshape([1, 1100])?;
    top_k(resources, Top::Largest, &x, &mut device.zeros([1, 70])?, &mut device.zeros([1, 70])?)?;
    // Two blocks share the row.
    let x = matrix(device, [1, 1 << 14])?;
    top_k(resources, Top::Smallest, &x, &mut device.zeros([1, 3])?, &mut device.zeros([1, 3])?)?;

    let queries = matrix(device, [2, 3])?;
    let mut search = KnnSearch::new(resources, Metric::L2, &queries, 5)?;
    search.add_host(&matrix(device, [40, 3])?.to_vec()?, 3)?;
    search.add(&matrix(device, [70, 3])?)?;
    search.finish(&mut device.zeros([2, 5])?, &mut device.zeros([2, 5])?)?;
    // Every vector is a candidate, in several batches, and each inner product cancels.
    let base = device.upload(&[1.0, -1.0].repeat(100))?.reshape([100, 2])?;
    let query = device.upload(&[1.0, 1.0])?.reshape([1, 2])?;
    let (mut products, mut ids) = (device.zeros([1, 40])?, device.zeros([1, 40])?);
    knn(resources, Metric::InnerProduct, &base, &query, &mut products, &mut ids)
}
