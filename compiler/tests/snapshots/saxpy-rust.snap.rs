use ::core::option::Option::*;

pub fn select(words: &[u64], geometry: &rt::Geometry) -> rt::Choice {
    let missed = "";
    let (met0, said0) = (rt::cpu::is_small(&words[5..6], &words[6..6], 1, 2130706432), "small(x)");
    let (met1, said1) = (rt::cpu::is_small(&words[7..8], &words[8..8], 1, 2130706432), "small(y)");
    let (met2, said2) = (rt::cpu::is_not_negative(&[&[2147483648], &[-1, geometry.block[0] as i128, geometry.grid[0] as i128]]), "blockDim.x * gridDim.x <= 2147483648");
    let (met3, said3) = ((rt::cpu::is_not_negative(&[&[-1, words[5] as i64 as i128], &[1, words[7] as i64 as i128]]) || rt::cpu::is_not_negative(&[&[1, words[7] as i64 as i128], &[-1, geometry.block[0] as i128, geometry.grid[0] as i128]])), "len(x) <= len(y) or blockDim.x * gridDim.x <= len(y)");
    let (met4, said4) = (rt::cpu::is_not_negative(&[&[-1048576], &[1, geometry.grid[0] as i128, geometry.block[0] as i128, geometry.grid[1] as i128, geometry.block[1] as i128, geometry.grid[2] as i128, geometry.block[2] as i128]]), "1048576 <= gridDim.x * blockDim.x * gridDim.y * blockDim.y * gridDim.z * blockDim.z");
    let (met5, said5) = (rt::cpu::is_not_negative(&[&[-16], &[1, geometry.grid[0] as i128]]), "16 <= gridDim.x");
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met2 { said2 } else if !met3 { said3 } else if !met4 { said4 } else if !met5 { said5 } else { return rt::Choice { version: 0, name: "merged", missed } };
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met2 { said2 } else if !met3 { said3 } else { return rt::Choice { version: 1, name: "proved", missed } };
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met2 { said2 } else { return rt::Choice { version: 2, name: "small", missed } };
    rt::Choice { version: 3, name: "general", missed }
}

pub fn select_for_cpu(words: &[u64], geometry: &rt::Geometry) -> rt::Choice {
    let missed = "";
    let (met0, said0) = (rt::cpu::is_small(&words[5..6], &words[6..6], 1, 2130706432), "small(x)");
    let (met1, said1) = (rt::cpu::is_small(&words[7..8], &words[8..8], 1, 2130706432), "small(y)");
    let (met2, said2) = (rt::cpu::is_not_negative(&[&[2147483648], &[-1, geometry.block[0] as i128, geometry.grid[0] as i128]]), "blockDim.x * gridDim.x <= 2147483648");
    let (met3, said3) = ((rt::cpu::is_not_negative(&[&[-1, words[5] as i64 as i128], &[1, words[7] as i64 as i128]]) || rt::cpu::is_not_negative(&[&[1, words[7] as i64 as i128], &[-1, geometry.block[0] as i128, geometry.grid[0] as i128]])), "len(x) <= len(y) or blockDim.x * gridDim.x <= len(y)");
    let (met4, said4) = (rt::cpu::is_not_negative(&[&[1], &[-1, geometry.block[1] as i128]]), "blockDim.y <= 1");
    let (met5, said5) = (rt::cpu::is_not_negative(&[&[1], &[-1, geometry.grid[1] as i128]]), "gridDim.y <= 1");
    let (met6, said6) = (rt::cpu::is_not_negative(&[&[1], &[-1, geometry.block[2] as i128]]), "blockDim.z <= 1");
    let (met7, said7) = (rt::cpu::is_not_negative(&[&[1], &[-1, geometry.grid[2] as i128]]), "gridDim.z <= 1");
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met2 { said2 } else if !met3 { said3 } else if !met4 { said4 } else if !met5 { said5 } else if !met6 { said6 } else if !met7 { said7 } else { return rt::Choice { version: 0, name: "proved", missed } };
    rt::Choice { version: 1, name: "general", missed }
}

pub fn derive(words: &mut [u64], geometry: &rt::Geometry) {
    words[9] = geometry.grid[0] as u64;
}

pub unsafe fn cpu(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let version = [version0, version1][select_for_cpu(words, geometry).version];
    unsafe { version(words, geometry) }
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

pub const CONFIGURATION: rt::Configuration = rt::Configuration {
    name: "", applies: |words| Some(true), grid: |words| None,
    zeroed: &[], key: None, words: 10,
};

pub const SITES: &[rt::Site] = &[
    rt::Site { file: "tests/snapshots.py", line: 19, calls: &[], cause: rt::Cause::Index { array: "y", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 19, calls: &[], cause: rt::Cause::Index { array: "x", arguments: &[], axis: 0, unsigned: false }, tile: None },
];
