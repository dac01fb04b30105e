pub fn select(words: &[u64], geometry: &rt::Geometry) -> usize {
    if rt::cpu::is_compact(&words[4..5], &words[5..5], 1, 2130706432)
        && rt::cpu::is_not_negative(&[&[-2], &[1, words[4] as i64 as i128]])
    {
        return 0;
    }
    if rt::cpu::is_compact(&words[4..5], &words[5..5], 1, 2130706432)
    {
        return 1;
    }
    2
}

pub unsafe fn cpu(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    if rt::cpu::is_compact(&words[4..5], &words[5..5], 1, 2130706432)
        && rt::cpu::is_not_negative(&[&[-2], &[1, words[4] as i64 as i128]])
    {
        return unsafe { version0(words, geometry) };
    }
    unsafe { version1(words, geometry) }
}

unsafe fn version0(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let shape = *geometry;
    let array0 = rt::cpu::Writable::new(words[3]);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 0, work: 9 });
    grid.run(#[inline(always)] move |thread| unsafe {
        let mut sound = true;
        let mut turns = 0u32;
        let v35: f32 = array0.load::<f32>(0i64);
        let v36: f32 = f32::sin(v35);
        let v37: f32 = array0.load::<f32>(1i64);
        let v38: f32 = v37 * 1.442695f32;
        let v39: f32 = f32::exp2(v38);
        let v40: f32 = f32::sqrt(v39);
        let v41: f32 = f32::recip(v40);
        let v42: f32 = v36 * v41;
        if sound { array0.store(0i64, v42); }
    })
}

unsafe fn version1(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let word1 = words[4] as i64;
    let shape = *geometry;
    let array0 = rt::cpu::Writable::new(words[3]);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 0, work: 14 });
    grid.run(#[inline(always)] move |thread| unsafe {
        let mut sound = true;
        let mut turns = 0u32;
        let v23: i64 = word1;
        let v24: bool = (0i64 as u64) < (v23 as u64);
        if !v24 { sound = false; thread.fault(0, 0i64 as u64, v23 as u64); }
        let v25: f32 = if v24 { array0.load::<f32>(0i64) } else { 0.0f32 };
        let v26: f32 = f32::sin(v25);
        let v27: bool = (1i64 as u64) < (v23 as u64);
        if !v27 { sound = false; thread.fault(0, 1i64 as u64, v23 as u64); }
        let v28: f32 = if v27 { array0.load::<f32>(1i64) } else { 0.0f32 };
        let v29: f32 = v28 * 1.442695f32;
        let v30: f32 = f32::exp2(v29);
        let v31: f32 = f32::sqrt(v30);
        let v32: f32 = f32::recip(v31);
        let v33: f32 = v26 * v32;
        if v24 && sound { array0.store(0i64, v33); }
    })
}

pub const SITES: &[rt::Site] = &[
    rt::Site { file: "tests/snapshots.py", line: 33, cause: rt::Cause::Index { array: "x", axis: 0, unsigned: false } },
];
