// Written by `chalco-fuzz tiles write`.
const SEEDS: std::ops::Range<u64> = 0..6;

#[gpu_kernel(file = "tests/compiled/kernels.py", num_warps = 2, num_stages = 3)]
fn k0(x0: &mut [i32], x1: &mut [u32], x2: &Array<f32, 1>, x3: &mut [f32], x4: &mut Array<i32, 1>, n0: i32, n1: i32, n2: i32, n3: i32, n4: i32, n5: i32);

#[test]
fn seed_0() -> Result<()> {
    agrees(0, |it| k0(it.programs(), &mut it.array::<i32, 1>(0)?, &mut it.array::<u32, 1>(1)?, &it.array::<f32, 1>(2)?, &mut it.array::<f32, 1>(3)?, &mut it.array::<i32, 1>(4)?, it.case.scalars[0], it.case.scalars[1], it.case.scalars[2], it.case.scalars[3], it.case.scalars[4], it.case.scalars[5]))
}

#[gpu_kernel(file = "tests/compiled/kernels.py", num_warps = 4, num_stages = 3)]
fn k1(x0: &mut [i16], x1: &mut [i32], x2: &[i16], x3: &mut [i16], x4: &mut [u16], x5: &mut Array<f16, 2>, n0: i32, n1: i32, n2: i32, n3: i32);

#[test]
fn seed_1() -> Result<()> {
    agrees(1, |it| k1(it.programs(), &mut it.array::<i16, 1>(0)?, &mut it.array::<i32, 1>(1)?, &it.array::<i16, 1>(2)?, &mut it.array::<i16, 1>(3)?, &mut it.array::<u16, 1>(4)?, &mut it.array::<f16, 2>(5)?, it.case.scalars[0], it.case.scalars[1], it.case.scalars[2], it.case.scalars[3]))
}

#[gpu_kernel(file = "tests/compiled/kernels.py", num_warps = 1, num_stages = 1)]
fn k2(x0: &Array<F8E4M3, 2>, x1: &mut [i32], x2: &[F8E5M2], x3: &[F8E5M2], x4: &[F8E5M2], x5: &mut [f16], x6: &mut [F8E5M2], x7: &Array<F8E5M2, 2>, x8: &Array<bool, 2>, x9: &[i32], x10: &Array<F8E5M2, 2>, x11: &[i32], x12: &[bool], x13: &mut [F8E5M2], n0: i32, n1: i32, n2: i32, n3: i32, n4: i32, n5: i32, n6: i32, n7: i32, n8: i32, n9: i32, n10: i32, n11: i32, n12: i32, n13: i32, n14: i32, n15: i32);

#[test]
fn seed_2() -> Result<()> {
    agrees(2, |it| k2(it.programs(), &it.array::<F8E4M3, 2>(0)?, &mut it.array::<i32, 1>(1)?, &it.array::<F8E5M2, 1>(2)?, &it.array::<F8E5M2, 1>(3)?, &it.array::<F8E5M2, 1>(4)?, &mut it.array::<f16, 1>(5)?, &mut it.array::<F8E5M2, 1>(6)?, &it.array::<F8E5M2, 2>(7)?, &it.array::<bool, 2>(8)?, &it.array::<i32, 1>(9)?, &it.array::<F8E5M2, 2>(10)?, &it.array::<i32, 1>(11)?, &it.array::<bool, 1>(12)?, &mut it.array::<F8E5M2, 1>(13)?, it.case.scalars[0], it.case.scalars[1], it.case.scalars[2], it.case.scalars[3], it.case.scalars[4], it.case.scalars[5], it.case.scalars[6], it.case.scalars[7], it.case.scalars[8], it.case.scalars[9], it.case.scalars[10], it.case.scalars[11], it.case.scalars[12], it.case.scalars[13], it.case.scalars[14], it.case.scalars[15]))
}

#[gpu_kernel(file = "tests/compiled/kernels.py", num_warps = 2, num_stages = 2)]
fn k3(x0: &mut [f16], x1: &mut Array<bool, 2>, x2: &mut [f16], x3: &[i64], x4: &[i64], x5: &mut Array<i64, 2>, n0: i32, n1: i32, n2: i32, n3: i32, n4: i32, n5: i32, n6: i32, n7: i32);

#[test]
fn seed_3() -> Result<()> {
    agrees(3, |it| k3(it.programs(), &mut it.array::<f16, 1>(0)?, &mut it.array::<bool, 2>(1)?, &mut it.array::<f16, 1>(2)?, &it.array::<i64, 1>(3)?, &it.array::<i64, 1>(4)?, &mut it.array::<i64, 2>(5)?, it.case.scalars[0], it.case.scalars[1], it.case.scalars[2], it.case.scalars[3], it.case.scalars[4], it.case.scalars[5], it.case.scalars[6], it.case.scalars[7]))
}

#[gpu_kernel(file = "tests/compiled/kernels.py", num_warps = 8, num_stages = 4)]
fn k4(x0: &[F8E5M2], x1: &Array<f16, 2>, x2: &mut [u64], x3: &mut [f32], x4: &mut [f64], x5: &Array<i16, 2>, x6: &mut [f16], n0: i32, n1: i32, n2: i32, n3: i32, n4: i32, n5: i32, n6: i32, n7: i32, n8: i32, n9: i32, n10: i32);

#[test]
fn seed_4() -> Result<()> {
    agrees(4, |it| k4(it.programs(), &it.array::<F8E5M2, 1>(0)?, &it.array::<f16, 2>(1)?, &mut it.array::<u64, 1>(2)?, &mut it.array::<f32, 1>(3)?, &mut it.array::<f64, 1>(4)?, &it.array::<i16, 2>(5)?, &mut it.array::<f16, 1>(6)?, it.case.scalars[0], it.case.scalars[1], it.case.scalars[2], it.case.scalars[3], it.case.scalars[4], it.case.scalars[5], it.case.scalars[6], it.case.scalars[7], it.case.scalars[8], it.case.scalars[9], it.case.scalars[10]))
}

#[gpu_kernel(file = "tests/compiled/kernels.py", num_warps = 1, num_stages = 4)]
fn k5(x0: &mut [i32], x1: &mut Array<i32, 1>, x2: &Array<f32, 2>, x3: &[bool], x4: &mut [i32], x5: &Array<i32, 2>, x6: &mut [u8], n0: i32, n1: i32, n2: i32, n3: i32, n4: i32, n5: i32, n6: i32, n7: i32, n8: i32, n9: i32);

#[test]
fn seed_5() -> Result<()> {
    agrees(5, |it| k5(it.programs(), &mut it.array::<i32, 1>(0)?, &mut it.array::<i32, 1>(1)?, &it.array::<f32, 2>(2)?, &it.array::<bool, 1>(3)?, &mut it.array::<i32, 1>(4)?, &it.array::<i32, 2>(5)?, &mut it.array::<u8, 1>(6)?, it.case.scalars[0], it.case.scalars[1], it.case.scalars[2], it.case.scalars[3], it.case.scalars[4], it.case.scalars[5], it.case.scalars[6], it.case.scalars[7], it.case.scalars[8], it.case.scalars[9]))
}
