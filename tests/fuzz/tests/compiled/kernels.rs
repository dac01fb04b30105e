// Written by `chalco-fuzz tiles write`.
const SEEDS: std::ops::Range<u64> = 0..6;

#[gpu_kernel(file = "tests/compiled/kernels.py", num_warps = 2, num_stages = 3)]
fn k0(x0: &mut [i32], x1: &Array<f32, 2>, x2: &mut [f32], x3: &mut [bf16], x4: &[i32], x5: &[u16], x6: &[i32], x7: &mut Array<i32, 2>, n0: i32, n1: i32, n2: i32, n3: i32, n4: i32, n5: i32, n6: i32, n7: i32, n8: i32, n9: i32, n10: i32, n11: i32, n12: i32, n13: i32);

#[test]
fn seed_0() -> Result<()> {
    agrees(0, |it| k0(it.programs(), &mut it.array::<i32, 1>(0)?, &it.array::<f32, 2>(1)?, &mut it.array::<f32, 1>(2)?, &mut it.array::<bf16, 1>(3)?, &it.array::<i32, 1>(4)?, &it.array::<u16, 1>(5)?, &it.array::<i32, 1>(6)?, &mut it.array::<i32, 2>(7)?, it.case.scalars[0], it.case.scalars[1], it.case.scalars[2], it.case.scalars[3], it.case.scalars[4], it.case.scalars[5], it.case.scalars[6], it.case.scalars[7], it.case.scalars[8], it.case.scalars[9], it.case.scalars[10], it.case.scalars[11], it.case.scalars[12], it.case.scalars[13]))
}

#[gpu_kernel(file = "tests/compiled/kernels.py", num_warps = 4, num_stages = 3)]
fn k1(x0: &mut [i16], x1: &mut [i32], x2: &[i16], x3: &mut [i16], x4: &[i16], x5: &mut [i16], n0: i32, n1: i32, n2: i32, n3: i32);

#[test]
fn seed_1() -> Result<()> {
    agrees(1, |it| k1(it.programs(), &mut it.array::<i16, 1>(0)?, &mut it.array::<i32, 1>(1)?, &it.array::<i16, 1>(2)?, &mut it.array::<i16, 1>(3)?, &it.array::<i16, 1>(4)?, &mut it.array::<i16, 1>(5)?, it.case.scalars[0], it.case.scalars[1], it.case.scalars[2], it.case.scalars[3]))
}

#[gpu_kernel(file = "tests/compiled/kernels.py", num_warps = 1, num_stages = 1)]
fn k2(x0: &Array<F8E4M3, 2>, x1: &mut [i32], x2: &[F8E5M2], x3: &[F8E5M2], x4: &[F8E5M2], x5: &[F8E5M2], x6: &mut Array<f32, 2>, x7: &mut [f16], x8: &[i32], x9: &mut [i32], x10: &mut [F8E5M2], x11: &[F8E4M3], n0: i32, n1: i32, n2: i32, n3: i32, n4: i32, n5: i32, n6: i32, n7: i32, n8: i32, n9: i32, n10: i32, n11: i32);

#[test]
fn seed_2() -> Result<()> {
    agrees(2, |it| k2(it.programs(), &it.array::<F8E4M3, 2>(0)?, &mut it.array::<i32, 1>(1)?, &it.array::<F8E5M2, 1>(2)?, &it.array::<F8E5M2, 1>(3)?, &it.array::<F8E5M2, 1>(4)?, &it.array::<F8E5M2, 1>(5)?, &mut it.array::<f32, 2>(6)?, &mut it.array::<f16, 1>(7)?, &it.array::<i32, 1>(8)?, &mut it.array::<i32, 1>(9)?, &mut it.array::<F8E5M2, 1>(10)?, &it.array::<F8E4M3, 1>(11)?, it.case.scalars[0], it.case.scalars[1], it.case.scalars[2], it.case.scalars[3], it.case.scalars[4], it.case.scalars[5], it.case.scalars[6], it.case.scalars[7], it.case.scalars[8], it.case.scalars[9], it.case.scalars[10], it.case.scalars[11]))
}

#[gpu_kernel(file = "tests/compiled/kernels.py", num_warps = 2, num_stages = 2)]
fn k3(x0: &mut [f16], x1: &[f16], x2: &[f16], x3: &mut [i64], x4: &mut [i64], x5: &mut [i32], x6: &[i32], x7: &mut [f16], x8: &[f16], x9: &mut [bool], x10: &[u32], x11: &mut Array<i64, 1>, x12: &mut [i64], n0: i32, n1: i32, n2: i32, n3: i32, n4: i32, n5: i32, n6: i32, n7: i32, n8: i32, n9: i32, n10: i32, n11: i32);

#[test]
fn seed_3() -> Result<()> {
    agrees(3, |it| k3(it.programs(), &mut it.array::<f16, 1>(0)?, &it.array::<f16, 1>(1)?, &it.array::<f16, 1>(2)?, &mut it.array::<i64, 1>(3)?, &mut it.array::<i64, 1>(4)?, &mut it.array::<i32, 1>(5)?, &it.array::<i32, 1>(6)?, &mut it.array::<f16, 1>(7)?, &it.array::<f16, 1>(8)?, &mut it.array::<bool, 1>(9)?, &it.array::<u32, 1>(10)?, &mut it.array::<i64, 1>(11)?, &mut it.array::<i64, 1>(12)?, it.case.scalars[0], it.case.scalars[1], it.case.scalars[2], it.case.scalars[3], it.case.scalars[4], it.case.scalars[5], it.case.scalars[6], it.case.scalars[7], it.case.scalars[8], it.case.scalars[9], it.case.scalars[10], it.case.scalars[11]))
}

#[gpu_kernel(file = "tests/compiled/kernels.py", num_warps = 1, num_stages = 4)]
fn k4(x0: &Array<F8E5M2, 2>, x1: &[i32], x2: &[F8E5M2], x3: &Array<F8E5M2, 2>, x4: &[F8E5M2], x5: &[F8E5M2], x6: &mut Array<f32, 2>, x7: &mut [f16], x8: &[i32], x9: &[F8E5M2], x10: &[i64], x11: &[i32], x12: &Array<i8, 2>, x13: &[i8], x14: &mut Array<F8E5M2, 2>, x15: &mut [f16], x16: &mut [i32], x17: &[f16], x18: &mut [i32], x19: &Array<i64, 1>, x20: &[i64], x21: &[i64], x22: &mut [f16], n0: i32, n1: i32, n2: i32, n3: i32, n4: i32, n5: i32, n6: i32, n7: i32, n8: i32, n9: i32, n10: i32, n11: i32, n12: i32, n13: i32, n14: i32, n15: i32, n16: i32, n17: i32, n18: i32, n19: i32, n20: i32, n21: i32, n22: i32, n23: i32);

#[test]
fn seed_4() -> Result<()> {
    agrees(4, |it| k4(it.programs(), &it.array::<F8E5M2, 2>(0)?, &it.array::<i32, 1>(1)?, &it.array::<F8E5M2, 1>(2)?, &it.array::<F8E5M2, 2>(3)?, &it.array::<F8E5M2, 1>(4)?, &it.array::<F8E5M2, 1>(5)?, &mut it.array::<f32, 2>(6)?, &mut it.array::<f16, 1>(7)?, &it.array::<i32, 1>(8)?, &it.array::<F8E5M2, 1>(9)?, &it.array::<i64, 1>(10)?, &it.array::<i32, 1>(11)?, &it.array::<i8, 2>(12)?, &it.array::<i8, 1>(13)?, &mut it.array::<F8E5M2, 2>(14)?, &mut it.array::<f16, 1>(15)?, &mut it.array::<i32, 1>(16)?, &it.array::<f16, 1>(17)?, &mut it.array::<i32, 1>(18)?, &it.array::<i64, 1>(19)?, &it.array::<i64, 1>(20)?, &it.array::<i64, 1>(21)?, &mut it.array::<f16, 1>(22)?, it.case.scalars[0], it.case.scalars[1], it.case.scalars[2], it.case.scalars[3], it.case.scalars[4], it.case.scalars[5], it.case.scalars[6], it.case.scalars[7], it.case.scalars[8], it.case.scalars[9], it.case.scalars[10], it.case.scalars[11], it.case.scalars[12], it.case.scalars[13], it.case.scalars[14], it.case.scalars[15], it.case.scalars[16], it.case.scalars[17], it.case.scalars[18], it.case.scalars[19], it.case.scalars[20], it.case.scalars[21], it.case.scalars[22], it.case.scalars[23]))
}

#[gpu_kernel(file = "tests/compiled/kernels.py", num_warps = 1, num_stages = 1)]
fn k5(x0: &mut Array<u64, 1>, x1: &mut [i32], x2: &mut [i32], x3: &mut [i32], x4: &mut [i32], x5: &mut Array<i32, 1>, x6: &mut [i32], x7: &mut Array<i32, 2>, x8: &mut Array<i32, 1>, x9: &mut [i32], x10: &mut Array<i32, 2>, x11: &mut Array<i32, 1>, n0: i32, n1: i32, n2: i32, n3: i32, n4: i32, n5: i32, n6: i32, n7: i32, n8: i32, n9: i32, n10: i32, n11: i32, n12: i32, n13: i32, n14: i32, n15: i32);

#[test]
fn seed_5() -> Result<()> {
    agrees(5, |it| k5(it.programs(), &mut it.array::<u64, 1>(0)?, &mut it.array::<i32, 1>(1)?, &mut it.array::<i32, 1>(2)?, &mut it.array::<i32, 1>(3)?, &mut it.array::<i32, 1>(4)?, &mut it.array::<i32, 1>(5)?, &mut it.array::<i32, 1>(6)?, &mut it.array::<i32, 2>(7)?, &mut it.array::<i32, 1>(8)?, &mut it.array::<i32, 1>(9)?, &mut it.array::<i32, 2>(10)?, &mut it.array::<i32, 1>(11)?, it.case.scalars[0], it.case.scalars[1], it.case.scalars[2], it.case.scalars[3], it.case.scalars[4], it.case.scalars[5], it.case.scalars[6], it.case.scalars[7], it.case.scalars[8], it.case.scalars[9], it.case.scalars[10], it.case.scalars[11], it.case.scalars[12], it.case.scalars[13], it.case.scalars[14], it.case.scalars[15]))
}
