pub fn select(words: &[u64], geometry: &rt::Geometry) -> usize {
    if rt::cpu::is_compact(&words[5..6], &words[6..6], 1, 2130706432)
        && rt::cpu::is_compact(&words[7..8], &words[8..8], 1, 2130706432)
        && rt::cpu::is_not_negative(&[&[2147483648], &[-1, geometry.block[0] as i128, geometry.grid[0] as i128]])
        && (rt::cpu::is_not_negative(&[&[-1, words[5] as i64 as i128], &[1, words[7] as i64 as i128]]) || rt::cpu::is_not_negative(&[&[1, words[7] as i64 as i128], &[-1, geometry.block[0] as i128, geometry.grid[0] as i128]]))
        && rt::cpu::is_not_negative(&[&[-1048576], &[1, geometry.grid[0] as i128, geometry.block[0] as i128, geometry.grid[1] as i128, geometry.block[1] as i128, geometry.grid[2] as i128, geometry.block[2] as i128]])
        && rt::cpu::is_not_negative(&[&[-16], &[1, geometry.grid[0] as i128]])
        && rt::cpu::is_not_negative(&[&[268435456], &[-1, geometry.grid[0] as i128]])
    {
        return 0;
    }
    if rt::cpu::is_compact(&words[5..6], &words[6..6], 1, 2130706432)
        && rt::cpu::is_compact(&words[7..8], &words[8..8], 1, 2130706432)
        && rt::cpu::is_not_negative(&[&[2147483648], &[-1, geometry.block[0] as i128, geometry.grid[0] as i128]])
        && (rt::cpu::is_not_negative(&[&[-1, words[5] as i64 as i128], &[1, words[7] as i64 as i128]]) || rt::cpu::is_not_negative(&[&[1, words[7] as i64 as i128], &[-1, geometry.block[0] as i128, geometry.grid[0] as i128]]))
    {
        return 1;
    }
    if rt::cpu::is_compact(&words[5..6], &words[6..6], 1, 2130706432)
        && rt::cpu::is_compact(&words[7..8], &words[8..8], 1, 2130706432)
    {
        return 2;
    }
    3
}

pub unsafe fn cpu(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    if rt::cpu::is_compact(&words[5..6], &words[6..6], 1, 2130706432)
        && rt::cpu::is_compact(&words[7..8], &words[8..8], 1, 2130706432)
        && rt::cpu::is_not_negative(&[&[2147483648], &[-1, geometry.block[0] as i128, geometry.grid[0] as i128]])
        && (rt::cpu::is_not_negative(&[&[-1, words[5] as i64 as i128], &[1, words[7] as i64 as i128]]) || rt::cpu::is_not_negative(&[&[1, words[7] as i64 as i128], &[-1, geometry.block[0] as i128, geometry.grid[0] as i128]]))
        && rt::cpu::is_not_negative(&[&[1], &[-1, geometry.block[1] as i128]])
        && rt::cpu::is_not_negative(&[&[1], &[-1, geometry.grid[1] as i128]])
        && rt::cpu::is_not_negative(&[&[1], &[-1, geometry.block[2] as i128]])
        && rt::cpu::is_not_negative(&[&[1], &[-1, geometry.grid[2] as i128]])
    {
        return unsafe { version0(words, geometry) };
    }
    unsafe { version1(words, geometry) }
}

unsafe fn version0(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let word0 = f32::from_bits(words[3] as u32);
    let word2 = words[5] as i64;
    let shape = *geometry;
    let array0 = rt::cpu::ReadOnly::new(words[4]);
    let array1 = rt::cpu::Writable::new(words[6]);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 0, work: 19 });
    grid.run(#[inline(always)] move |thread| unsafe {
        let array1 = array1.exclusive();
        let mut sound = true;
        let mut turns = 0u32;
        let v58: f32 = word0;
        let v59: i64 = word2;
        let v61: i32 = thread.block[0] as i32;
        let v62: i64 = v61 as i64;
        let v63: i32 = thread.index[0] as i32;
        let v64: i64 = v63 as i64;
        let v65: i32 = shape.block[0] as i32;
        let v66: i64 = v65 as i64;
        let v67: i64 = i64::wrapping_mul(v62, v66);
        let v68: i64 = i64::wrapping_add(v64, v67);
        let v69: bool = v68 < v59;
        'l6: {
            if v69 {
                let v70: f32 = array1.load::<f32>(v68);
                let v71: f32 = array0.load::<f32>(v68);
                let v72: f32 = f32::mul_add(v58, v71, v70);
                if sound { array1.store(v68, v72); }
                break 'l6;
            }
            break 'l6;
        };
    })
}

unsafe fn version1(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let word0 = f32::from_bits(words[3] as u32);
    let word2 = words[5] as i64;
    let word4 = words[7] as i64;
    let shape = *geometry;
    let array0 = rt::cpu::ReadOnly::new(words[4]);
    let array1 = rt::cpu::Writable::new(words[6]);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 0, work: 22 });
    grid.run(#[inline(always)] move |thread| unsafe {
        let mut sound = true;
        let mut turns = 0u32;
        let v39: f32 = word0;
        let v40: i64 = word2;
        let v41: i64 = word4;
        let v42: i32 = thread.block[0] as i32;
        let v43: i64 = v42 as i64;
        let v44: i32 = thread.index[0] as i32;
        let v45: i64 = v44 as i64;
        let v46: i32 = shape.block[0] as i32;
        let v47: i64 = v46 as i64;
        let v48: i64 = i64::wrapping_mul(v43, v47);
        let v49: i64 = i64::wrapping_add(v45, v48);
        let v50: bool = v49 < v40;
        'l5: {
            if v50 {
                let v51: bool = (v49 as u64) < (v41 as u64);
                if !v51 { sound = false; thread.fault(0, v49 as u64, v41 as u64); }
                let v52: f32 = if v51 { array1.load::<f32>(v49) } else { 0.0f32 };
                let v53: f32 = array0.load::<f32>(v49);
                let v54: f32 = f32::mul_add(v39, v53, v52);
                if v51 && sound { array1.store(v49, v54); }
                break 'l5;
            }
            break 'l5;
        };
    })
}

pub const SITES: &[rt::Site] = &[
    rt::Site { file: "tests/snapshots.py", line: 17, cause: rt::Cause::Index { array: "y", axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 17, cause: rt::Cause::Index { array: "x", axis: 0, unsigned: false } },
];
