use ::core::option::Option::*;

pub fn select(words: &[u64], geometry: &rt::Geometry) -> rt::Choice {
    let missed = "";
    let (met0, said0) = (rt::cpu::is_small(&words[4..5], &words[5..5], 1, 2130706432), "small(x)");
    let (met1, said1) = (rt::cpu::is_not_negative(&[&[-2], &[1, words[4] as i64 as i128]]), "2 <= len(x)");
    let (met2, said2) = (rt::cpu::is_not_negative(&[&[-1048576], &[1, geometry.grid[0] as i128, geometry.block[0] as i128, geometry.grid[1] as i128, geometry.block[1] as i128, geometry.grid[2] as i128, geometry.block[2] as i128]]), "1048576 <= gridDim.x * blockDim.x * gridDim.y * blockDim.y * gridDim.z * blockDim.z");
    let (met3, said3) = (rt::cpu::is_not_negative(&[&[-16], &[1, geometry.grid[0] as i128]]), "16 <= gridDim.x");
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met2 { said2 } else if !met3 { said3 } else { return rt::Choice { version: 0, name: "merged", missed } };
    let missed = if !met0 { said0 } else if !met1 { said1 } else { return rt::Choice { version: 1, name: "proved", missed } };
    let missed = if !met0 { said0 } else { return rt::Choice { version: 2, name: "small", missed } };
    rt::Choice { version: 3, name: "general", missed }
}

pub fn select_for_cpu(words: &[u64], geometry: &rt::Geometry) -> rt::Choice {
    let missed = "";
    let (met0, said0) = (rt::cpu::is_small(&words[4..5], &words[5..5], 1, 2130706432), "small(x)");
    let (met1, said1) = (rt::cpu::is_not_negative(&[&[-2], &[1, words[4] as i64 as i128]]), "2 <= len(x)");
    let missed = if !met0 { said0 } else if !met1 { said1 } else { return rt::Choice { version: 0, name: "proved", missed } };
    rt::Choice { version: 1, name: "general", missed }
}

pub fn derive(words: &mut [u64], geometry: &rt::Geometry) {
    words[6] = geometry.grid[0] as u64;
}

pub unsafe fn cpu(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let version = [version0, version1][select_for_cpu(words, geometry).version];
    unsafe { version(words, geometry) }
}

unsafe fn version0(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let word2 = words[5] as i32;
    let shape = *geometry;
    let array0 = rt::cpu::Writable::new(words[3]);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 0, work: 23 });
    grid.run(#[inline(always)] move |thread| unsafe {
        let mut sound = true;
        let (mut iterations, mut counted) = (0u32, 0u32);
        let v44: i32 = thread.block[0] as i32;
        let v45: i32 = shape.grid[0] as i32;
        let v46: i32 = thread.index[0] as i32;
        let v47: i32 = shape.block[0] as i32;
        let v48: i32 = word2;
        let v49: i32 = i32::wrapping_add(v45, -1i32);
        let v50: i32 = i32::wrapping_sub(v47, v48);
        let v51: bool = v44 == v49;
        let v52: bool = v50 <= v46;
        let v53: bool = v51 & v52;
        'l2: {
            if v53 {
                break 'l2;
            }
            let v55: f32 = array0.load::<f32>(0i64);
            let v56: f32 = f32::sin(v55);
            let v57: f32 = array0.load::<f32>(1i64);
            let v58: f32 = v57 * 1.442695f32;
            let v59: f32 = f32::exp2(v58);
            let v60: f32 = f32::sqrt(v59);
            let v61: f32 = f32::recip(v60);
            let v62: f32 = v56 * v61;
            if sound { array0.store(0i64, v62); }
            break 'l2;
        };
    })
}

unsafe fn version1(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let word1 = words[4] as i64;
    let word2 = words[5] as i32;
    let shape = *geometry;
    let array0 = rt::cpu::Writable::new(words[3]);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 0, work: 28 });
    grid.run(#[inline(always)] move |thread| unsafe {
        let mut sound = true;
        let (mut iterations, mut counted) = (0u32, 0u32);
        let v33: i32 = thread.block[0] as i32;
        let v34: i32 = shape.grid[0] as i32;
        let v35: i32 = thread.index[0] as i32;
        let v36: i32 = shape.block[0] as i32;
        let v37: i32 = word2;
        let v38: i32 = i32::wrapping_add(v34, -1i32);
        let v39: i32 = i32::wrapping_sub(v36, v37);
        let v40: bool = v33 == v38;
        let v41: bool = v39 <= v35;
        let v42: bool = v40 & v41;
        'l2: {
            if v42 {
                break 'l2;
            }
            let v43: i64 = word1;
            let v44: bool = (0i64 as u64) < (v43 as u64);
            if !v44 { sound = false; thread.fault(0, 0i64 as u64, v43 as u64); }
            let v45: f32 = if v44 { array0.load::<f32>(0i64) } else { 0.0f32 };
            let v46: f32 = f32::sin(v45);
            let v47: bool = (1i64 as u64) < (v43 as u64);
            if !v47 { sound = false; thread.fault(0, 1i64 as u64, v43 as u64); }
            let v48: f32 = if v47 { array0.load::<f32>(1i64) } else { 0.0f32 };
            let v49: f32 = v48 * 1.442695f32;
            let v50: f32 = f32::exp2(v49);
            let v51: f32 = f32::sqrt(v50);
            let v52: f32 = f32::recip(v51);
            let v53: f32 = v46 * v52;
            if v44 && sound { array0.store(0i64, v53); }
            break 'l2;
        };
    })
}

pub const CONFIGURATION: rt::Configuration = rt::Configuration {
    name: "", applies: |words| Some(true), grid: |words| None,
    zeroed: &[], key: None, words: 7,
};

pub const SITES: &[rt::Site] = &[
    rt::Site { file: "tests/snapshots.py", line: 42, calls: &[], cause: rt::Cause::Index { array: "x", arguments: &[], axis: 0, unsigned: false }, tile: None },
];
