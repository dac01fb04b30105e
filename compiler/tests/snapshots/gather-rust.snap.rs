use ::core::option::Option::*;

pub fn select(words: &[u64], geometry: &rt::Geometry) -> rt::Choice {
    let missed = "";
    let (met0, said0) = (rt::cpu::is_small(&words[4..5], &words[5..5], 1, 2130706432), "small(keys)");
    let (met1, said1) = (rt::cpu::is_small(&words[6..7], &words[7..7], 1, 2130706432), "small(x)");
    let (met2, said2) = (rt::cpu::is_not_negative(&[&[-1], &[1, words[4] as i64 as i128]]), "1 <= len(keys)");
    let (met3, said3) = (rt::cpu::is_not_negative(&[&[2147483648], &[-1, geometry.block[0] as i128, geometry.grid[0] as i128]]), "blockDim.x * gridDim.x <= 2147483648");
    let (met4, said4) = (rt::cpu::is_not_negative(&[&[1, words[6] as i64 as i128], &[-1, geometry.block[0] as i128, geometry.grid[0] as i128]]), "blockDim.x * gridDim.x <= len(x)");
    let (met5, said5) = (rt::cpu::is_not_negative(&[&[-1048576], &[1, geometry.grid[0] as i128, geometry.block[0] as i128, geometry.grid[1] as i128, geometry.block[1] as i128, geometry.grid[2] as i128, geometry.block[2] as i128]]), "1048576 <= gridDim.x * blockDim.x * gridDim.y * blockDim.y * gridDim.z * blockDim.z");
    let (met6, said6) = (rt::cpu::is_not_negative(&[&[-16], &[1, geometry.grid[0] as i128]]), "16 <= gridDim.x");
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met2 { said2 } else if !met3 { said3 } else if !met4 { said4 } else if !met5 { said5 } else if !met6 { said6 } else { return rt::Choice { version: 0, name: "merged", missed } };
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met2 { said2 } else if !met3 { said3 } else if !met4 { said4 } else { return rt::Choice { version: 1, name: "proved", missed } };
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met2 { said2 } else if !met3 { said3 } else { return rt::Choice { version: 2, name: "small", missed } };
    rt::Choice { version: 3, name: "general", missed }
}

pub fn select_for_cpu(words: &[u64], geometry: &rt::Geometry) -> rt::Choice {
    let missed = "";
    let (met0, said0) = (rt::cpu::is_small(&words[4..5], &words[5..5], 1, 2130706432), "small(keys)");
    let (met1, said1) = (rt::cpu::is_small(&words[6..7], &words[7..7], 1, 2130706432), "small(x)");
    let (met2, said2) = (rt::cpu::is_not_negative(&[&[-1], &[1, words[4] as i64 as i128]]), "1 <= len(keys)");
    let (met3, said3) = (rt::cpu::is_not_negative(&[&[2147483648], &[-1, geometry.block[0] as i128, geometry.grid[0] as i128]]), "blockDim.x * gridDim.x <= 2147483648");
    let (met4, said4) = (rt::cpu::is_not_negative(&[&[1, words[6] as i64 as i128], &[-1, geometry.block[0] as i128, geometry.grid[0] as i128]]), "blockDim.x * gridDim.x <= len(x)");
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met2 { said2 } else if !met3 { said3 } else if !met4 { said4 } else { return rt::Choice { version: 0, name: "proved", missed } };
    rt::Choice { version: 1, name: "general", missed }
}

pub fn derive(words: &mut [u64], geometry: &rt::Geometry) {
    words[8] = rt::multiplier(rt::cpu::wrapping_sum(&[&[1, words[4] as i64 as i128]]), 32);
    words[9] = rt::shift(rt::cpu::wrapping_sum(&[&[1, words[4] as i64 as i128]]));
    words[10] = geometry.grid[0] as u64;
}

pub unsafe fn cpu(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let version = [version0, version1][select_for_cpu(words, geometry).version];
    unsafe { version(words, geometry) }
}

unsafe fn version0(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let word1 = words[4] as i64;
    let word3 = words[6] as i64;
    let word4 = words[7] as i32;
    let shape = *geometry;
    let array0 = rt::cpu::ReadOnly::new(words[3]);
    let array1 = rt::cpu::Writable::new(words[5]);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 0, work: 29 });
    grid.run(#[inline(always)] move |thread| unsafe {
        let mut sound = true;
        let (mut iterations, mut counted) = (0u32, 0u32);
        let v73: i32 = thread.block[0] as i32;
        let v74: i32 = shape.grid[0] as i32;
        let v75: i32 = thread.index[0] as i32;
        let v76: i32 = shape.block[0] as i32;
        let v77: i32 = word4;
        let v78: i32 = i32::wrapping_add(v74, -1i32);
        let v79: i32 = i32::wrapping_sub(v76, v77);
        let v80: bool = v73 == v78;
        let v81: bool = v79 <= v75;
        let v82: bool = v80 & v81;
        'l2: {
            if v82 {
                break 'l2;
            }
            let v83: i64 = word1;
            let v84: i64 = word3;
            let v85: i64 = v73 as i64;
            let v86: i64 = v75 as i64;
            let v87: i64 = v76 as i64;
            let v88: i64 = i64::wrapping_mul(v85, v87);
            let v89: i64 = i64::wrapping_add(v86, v88);
            let v90: i64 = rt::cpu::Integer::floor_rem(v89, v83);
            let v91: i32 = array0.load::<i32>(v90);
            let v92: i64 = v91 as i64;
            let v93: i64 = if v92 < 0 { i64::wrapping_add(v92, v84) } else { v92 };
            let v94: bool = (v93 as u64) < (v84 as u64);
            if !v94 { sound = false; thread.fault(2, v92 as u64, v84 as u64); }
            let v95: f32 = if v94 { array1.load::<f32>(v93) } else { 0.0f32 };
            if sound { array1.store(v89, v95); }
            break 'l2;
        };
    })
}

unsafe fn version1(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let word1 = words[4] as i64;
    let word3 = words[6] as i64;
    let word4 = words[7] as i32;
    let shape = *geometry;
    let array0 = rt::cpu::ReadOnly::new(words[3]);
    let array1 = rt::cpu::Writable::new(words[5]);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 0, work: 35 });
    grid.run(#[inline(always)] move |thread| unsafe {
        let mut sound = true;
        let (mut iterations, mut counted) = (0u32, 0u32);
        let v52: i32 = thread.block[0] as i32;
        let v53: i32 = shape.grid[0] as i32;
        let v54: i32 = thread.index[0] as i32;
        let v55: i32 = shape.block[0] as i32;
        let v56: i32 = word4;
        let v57: i32 = i32::wrapping_add(v53, -1i32);
        let v58: i32 = i32::wrapping_sub(v55, v56);
        let v59: bool = v52 == v57;
        let v60: bool = v58 <= v54;
        let v61: bool = v59 & v60;
        'l2: {
            if v61 {
                break 'l2;
            }
            let v62: i64 = word1;
            let v63: i64 = word3;
            let v64: i64 = v52 as i64;
            let v65: i64 = v54 as i64;
            let v66: i64 = v55 as i64;
            let v67: i64 = i64::wrapping_mul(v64, v66);
            let v68: i64 = i64::wrapping_add(v65, v67);
            let v69: bool = v62 != 0i64;
            if !v69 { sound = false; thread.fault(0, 0i64 as u64, 0i64 as u64); }
            let v70: i64 = rt::cpu::Integer::floor_rem(v68, v62);
            let v71: bool = (v70 as u64) < (v62 as u64);
            if !v71 { sound = false; thread.fault(1, v70 as u64, v62 as u64); }
            let v72: i32 = if v71 { array0.load::<i32>(v70) } else { 0i32 };
            let v73: i64 = v72 as i64;
            let v74: i64 = if v73 < 0 { i64::wrapping_add(v73, v63) } else { v73 };
            let v75: bool = (v74 as u64) < (v63 as u64);
            if !v75 { sound = false; thread.fault(2, v73 as u64, v63 as u64); }
            let v76: f32 = if v75 { array1.load::<f32>(v74) } else { 0.0f32 };
            let v77: bool = (v68 as u64) < (v63 as u64);
            if !v77 { sound = false; thread.fault(2, v68 as u64, v63 as u64); }
            if v77 && sound { array1.store(v68, v76); }
            break 'l2;
        };
    })
}

pub const CONFIGURATION: rt::Configuration = rt::Configuration {
    name: "", applies: |words| Some(true), grid: |words| None,
    zeroed: &[], key: None, words: 11,
};

pub const SITES: &[rt::Site] = &[
    rt::Site { file: "tests/snapshots.py", line: 25, calls: &[], cause: rt::Cause::Raise { exception: "ZeroDivisionError", message: "integer division or modulo by zero" }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 25, calls: &[], cause: rt::Cause::Index { array: "keys", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 25, calls: &[], cause: rt::Cause::Index { array: "x", arguments: &[], axis: 0, unsigned: false }, tile: None },
];
