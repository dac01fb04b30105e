// Written by `chalco-fuzz tiles write`.
const SEEDS: std::ops::Range<u64> = 0..6;

#[gpu_kernel(file = "tests/compiled/kernels.py", num_warps = 2, num_stages = 2)]
fn k0(x0: &mut [f64], x1: &mut Array<u8, 1>, x2: &[f32], x3: &[f32], x4: &mut [f32], n0: i32, n1: i32, n2: i32);

#[test]
fn seed_0() -> Result<()> {
    agrees(0, |it| k0(it.programs(), &mut it.array::<f64, 1>(0)?, &mut it.array::<u8, 1>(1)?, &it.array::<f32, 1>(2)?, &it.array::<f32, 1>(3)?, &mut it.array::<f32, 1>(4)?, it.case.scalars[0], it.case.scalars[1], it.case.scalars[2]))
}

#[gpu_kernel(file = "tests/compiled/kernels.py", num_warps = 4, num_stages = 4)]
fn k1(x0: &mut Array<i32, 1>, x1: &[i32], x2: &[i32], x3: &mut [i32], x4: &mut Array<i32, 2>, x5: &[i16], x6: &mut [i16], n0: i32, n1: i32, n2: i32, n3: i32, n4: i32, n5: i32, n6: i32, n7: i32, n8: i32);

#[test]
fn seed_1() -> Result<()> {
    agrees(1, |it| k1(it.programs(), &mut it.array::<i32, 1>(0)?, &it.array::<i32, 1>(1)?, &it.array::<i32, 1>(2)?, &mut it.array::<i32, 1>(3)?, &mut it.array::<i32, 2>(4)?, &it.array::<i16, 1>(5)?, &mut it.array::<i16, 1>(6)?, it.case.scalars[0], it.case.scalars[1], it.case.scalars[2], it.case.scalars[3], it.case.scalars[4], it.case.scalars[5], it.case.scalars[6], it.case.scalars[7], it.case.scalars[8]))
}

#[gpu_kernel(file = "tests/compiled/kernels.py", num_warps = 4, num_stages = 1)]
fn k2(x0: &Array<F8E4M3, 2>, x1: &mut Array<i32, 1>, x2: &Array<F8E4M3, 2>, x3: &Array<F8E4M3, 2>, x4: &Array<F8E4M3, 2>, x5: &[F8E4M3], x6: &[i32], x7: &[F8E4M3], x8: &Array<i32, 2>, x9: &mut [i32], x10: &[F8E5M2], x11: &[F8E5M2], x12: &[bool], x13: &[bool], x14: &mut [F8E5M2], x15: &mut [F8E4M3], x16: &mut [i32], x17: &mut [F8E5M2], x18: &mut [F8E4M3], x19: &mut [i32], n0: i32, n1: i32, n2: i32, n3: i32, n4: i32, n5: i32, n6: i32, n7: i32, n8: i32, n9: i32, n10: i32, n11: i32, n12: i32, n13: i32, n14: i32, n15: i32, n16: i32, n17: i32, n18: i32, n19: i32);

#[test]
fn seed_2() -> Result<()> {
    agrees(2, |it| k2(it.programs(), &it.array::<F8E4M3, 2>(0)?, &mut it.array::<i32, 1>(1)?, &it.array::<F8E4M3, 2>(2)?, &it.array::<F8E4M3, 2>(3)?, &it.array::<F8E4M3, 2>(4)?, &it.array::<F8E4M3, 1>(5)?, &it.array::<i32, 1>(6)?, &it.array::<F8E4M3, 1>(7)?, &it.array::<i32, 2>(8)?, &mut it.array::<i32, 1>(9)?, &it.array::<F8E5M2, 1>(10)?, &it.array::<F8E5M2, 1>(11)?, &it.array::<bool, 1>(12)?, &it.array::<bool, 1>(13)?, &mut it.array::<F8E5M2, 1>(14)?, &mut it.array::<F8E4M3, 1>(15)?, &mut it.array::<i32, 1>(16)?, &mut it.array::<F8E5M2, 1>(17)?, &mut it.array::<F8E4M3, 1>(18)?, &mut it.array::<i32, 1>(19)?, it.case.scalars[0], it.case.scalars[1], it.case.scalars[2], it.case.scalars[3], it.case.scalars[4], it.case.scalars[5], it.case.scalars[6], it.case.scalars[7], it.case.scalars[8], it.case.scalars[9], it.case.scalars[10], it.case.scalars[11], it.case.scalars[12], it.case.scalars[13], it.case.scalars[14], it.case.scalars[15], it.case.scalars[16], it.case.scalars[17], it.case.scalars[18], it.case.scalars[19]))
}

#[gpu_kernel(file = "tests/compiled/kernels.py", num_warps = 2, num_stages = 2)]
fn k3(x0: &[i64], x1: &[i32], x2: &mut [i32], x3: &mut [i32], x4: &Array<u16, 1>, x5: &mut [i32], x6: &mut [u16], x7: &mut Array<i64, 1>, x8: &mut [i8], x9: &[i32], x10: &[i32], x11: &[bool], x12: &mut [i32], n0: i32, n1: i32, n2: i32, n3: i32, n4: i32, n5: i32, n6: i32, n7: i32, n8: i32, n9: i32, n10: i32, n11: i32);

#[test]
fn seed_3() -> Result<()> {
    agrees(3, |it| k3(it.programs(), &it.array::<i64, 1>(0)?, &it.array::<i32, 1>(1)?, &mut it.array::<i32, 1>(2)?, &mut it.array::<i32, 1>(3)?, &it.array::<u16, 1>(4)?, &mut it.array::<i32, 1>(5)?, &mut it.array::<u16, 1>(6)?, &mut it.array::<i64, 1>(7)?, &mut it.array::<i8, 1>(8)?, &it.array::<i32, 1>(9)?, &it.array::<i32, 1>(10)?, &it.array::<bool, 1>(11)?, &mut it.array::<i32, 1>(12)?, it.case.scalars[0], it.case.scalars[1], it.case.scalars[2], it.case.scalars[3], it.case.scalars[4], it.case.scalars[5], it.case.scalars[6], it.case.scalars[7], it.case.scalars[8], it.case.scalars[9], it.case.scalars[10], it.case.scalars[11]))
}

#[gpu_kernel(file = "tests/compiled/kernels.py", num_warps = 1, num_stages = 2)]
fn k4(x0: &mut [f64], x1: &mut [u16], x2: &[f64], x3: &mut [f64], x4: &Array<F8E5M2, 2>, x5: &Array<F8E5M2, 2>, x6: &Array<F8E5M2, 2>, x7: &mut [f32], x8: &mut Array<f32, 1>, x9: &mut Array<f16, 2>, n0: i32, n1: i32, n2: i32, n3: i32, n4: i32, n5: i32, n6: i32, n7: i32, n8: i32, n9: i32, n10: i32, n11: i32);

#[test]
fn seed_4() -> Result<()> {
    agrees(4, |it| k4(it.programs(), &mut it.array::<f64, 1>(0)?, &mut it.array::<u16, 1>(1)?, &it.array::<f64, 1>(2)?, &mut it.array::<f64, 1>(3)?, &it.array::<F8E5M2, 2>(4)?, &it.array::<F8E5M2, 2>(5)?, &it.array::<F8E5M2, 2>(6)?, &mut it.array::<f32, 1>(7)?, &mut it.array::<f32, 1>(8)?, &mut it.array::<f16, 2>(9)?, it.case.scalars[0], it.case.scalars[1], it.case.scalars[2], it.case.scalars[3], it.case.scalars[4], it.case.scalars[5], it.case.scalars[6], it.case.scalars[7], it.case.scalars[8], it.case.scalars[9], it.case.scalars[10], it.case.scalars[11]))
}

#[gpu_kernel(file = "tests/compiled/kernels.py", num_warps = 1, num_stages = 4)]
fn k5(x0: &Array<i8, 2>, x1: &[i8], x2: &mut [i32], x3: &Array<i32, 2>, x4: &mut [f32], x5: &mut Array<i32, 2>, n0: i32, n1: i32, n2: i32, n3: i32, n4: i32, n5: i32, n6: i32, n7: i32, n8: i32);

#[test]
fn seed_5() -> Result<()> {
    agrees(5, |it| k5(it.programs(), &it.array::<i8, 2>(0)?, &it.array::<i8, 1>(1)?, &mut it.array::<i32, 1>(2)?, &it.array::<i32, 2>(3)?, &mut it.array::<f32, 1>(4)?, &mut it.array::<i32, 2>(5)?, it.case.scalars[0], it.case.scalars[1], it.case.scalars[2], it.case.scalars[3], it.case.scalars[4], it.case.scalars[5], it.case.scalars[6], it.case.scalars[7], it.case.scalars[8]))
}
