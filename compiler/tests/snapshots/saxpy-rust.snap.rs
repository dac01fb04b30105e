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
    let word5 = words[8] as i32;
    let shape = *geometry;
    let array0 = rt::cpu::ReadOnly::new(words[4]);
    let array1 = rt::cpu::Writable::new(words[6]);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 0, work: 30 });
    grid.run(#[inline(always)] move |thread| unsafe {
        let array1 = array1.exclusive();
        let mut sound = true;
        let (mut iterations, mut counted) = (0u32, 0u32);
        let v68: i32 = thread.block[0] as i32;
        let v69: i32 = shape.grid[0] as i32;
        let v70: i32 = thread.index[0] as i32;
        let v71: i32 = shape.block[0] as i32;
        let v72: i32 = word5;
        let v73: i32 = i32::wrapping_add(v69, -1i32);
        let v74: i32 = i32::wrapping_sub(v71, v72);
        let v75: bool = v68 == v73;
        let v76: bool = v74 <= v70;
        let v77: bool = v75 & v76;
        'l7: {
            if v77 {
                break 'l7;
            }
            let v78: f32 = word0;
            let v79: i64 = word2;
            let v81: i64 = v68 as i64;
            let v82: i64 = v70 as i64;
            let v83: i64 = v71 as i64;
            let v84: i64 = i64::wrapping_mul(v81, v83);
            let v85: i64 = i64::wrapping_add(v82, v84);
            let v86: bool = v85 < v79;
            'l8: {
                if v86 {
                    let v87: f32 = array1.load::<f32>(v85);
                    let v88: f32 = array0.load::<f32>(v85);
                    let v89: f32 = f32::mul_add(v78, v88, v87);
                    if sound { array1.store(v85, v89); }
                    break 'l8;
                }
                break 'l8;
            };
            break 'l7;
        };
    })
}

unsafe fn version1(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let word0 = f32::from_bits(words[3] as u32);
    let word2 = words[5] as i64;
    let word4 = words[7] as i64;
    let word5 = words[8] as i32;
    let shape = *geometry;
    let array0 = rt::cpu::ReadOnly::new(words[4]);
    let array1 = rt::cpu::Writable::new(words[6]);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 0, work: 33 });
    grid.run(#[inline(always)] move |thread| unsafe {
        let mut sound = true;
        let (mut iterations, mut counted) = (0u32, 0u32);
        let v49: i32 = thread.block[0] as i32;
        let v50: i32 = shape.grid[0] as i32;
        let v51: i32 = thread.index[0] as i32;
        let v52: i32 = shape.block[0] as i32;
        let v53: i32 = word5;
        let v54: i32 = i32::wrapping_add(v50, -1i32);
        let v55: i32 = i32::wrapping_sub(v52, v53);
        let v56: bool = v49 == v54;
        let v57: bool = v55 <= v51;
        let v58: bool = v56 & v57;
        'l6: {
            if v58 {
                break 'l6;
            }
            let v59: f32 = word0;
            let v60: i64 = word2;
            let v61: i64 = word4;
            let v62: i64 = v49 as i64;
            let v63: i64 = v51 as i64;
            let v64: i64 = v52 as i64;
            let v65: i64 = i64::wrapping_mul(v62, v64);
            let v66: i64 = i64::wrapping_add(v63, v65);
            let v67: bool = v66 < v60;
            'l7: {
                if v67 {
                    let v68: bool = (v66 as u64) < (v61 as u64);
                    if !v68 { sound = false; thread.fault(0, v66 as u64, v61 as u64); }
                    let v69: f32 = if v68 { array1.load::<f32>(v66) } else { 0.0f32 };
                    let v70: f32 = array0.load::<f32>(v66);
                    let v71: f32 = f32::mul_add(v59, v70, v69);
                    if v68 && sound { array1.store(v66, v71); }
                    break 'l7;
                }
                break 'l7;
            };
            break 'l6;
        };
    })
}

pub const SITES: &[rt::Site] = &[
    rt::Site { file: "tests/snapshots.py", line: 17, calls: &[], cause: rt::Cause::Index { array: "y", arguments: &[], axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 17, calls: &[], cause: rt::Cause::Index { array: "x", arguments: &[], axis: 0, unsigned: false } },
];
