use chalco::prelude::*;

#[gpu_kernel(T = [f32, f64], N = [4])]
fn fill<T, const N: usize>(x: &mut [T]) {
    py! { x[0] = N }
}

fn main() -> chalco::Result<()> {
    let device = Device::cpu();
    fill::<i32, 4>(device.threads(1), &mut device.upload(&[0])?)
}
