use ::core::option::Option::*;

pub fn select(words: &[u64], geometry: &rt::Geometry) -> rt::Choice {
    let missed = "";
    let (met0, said0) = (rt::cpu::is_small(&words[4..5], &words[5..5], 1, 2130706432), "small(x)");
    let (met1, said1) = (rt::cpu::is_small(&words[6..7], &words[7..7], 1, 2130706432), "small(counts)");
    let (met2, said2) = (rt::cpu::is_not_negative(&[&[2147483648], &[-1, geometry.block[0] as i128, geometry.grid[0] as i128]]), "blockDim.x * gridDim.x <= 2147483648");
    let (met3, said3) = (rt::cpu::is_not_negative(&[&[1, words[4] as i64 as i128], &[-1, geometry.block[0] as i128, geometry.grid[0] as i128]]), "blockDim.x * gridDim.x <= len(x)");
    let (met4, said4) = (rt::cpu::is_not_negative(&[&[-1], &[1, words[4] as i64 as i128]]), "1 <= len(x)");
    let (met5, said5) = (rt::cpu::is_not_negative(&[&[-3], &[1, words[6] as i64 as i128]]), "3 <= len(counts)");
    let (met6, said6) = (rt::cpu::is_not_negative(&[&[-256], &[1, geometry.shared_bytes as i128]]), "256 <= shared_bytes");
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met2 { said2 } else if !met3 { said3 } else if !met4 { said4 } else if !met5 { said5 } else if !met6 { said6 } else { return rt::Choice { version: 0, name: "proved", missed } };
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met2 { said2 } else { return rt::Choice { version: 1, name: "small", missed } };
    rt::Choice { version: 2, name: "general", missed }
}

pub fn select_for_cpu(words: &[u64], geometry: &rt::Geometry) -> rt::Choice {
    let missed = "";
    rt::Choice { version: 0, name: "general", missed }
}

pub fn derive(words: &mut [u64], geometry: &rt::Geometry) {
}

pub unsafe fn cpu(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let version = [version0][select_for_cpu(words, geometry).version];
    unsafe { version(words, geometry) }
}

unsafe fn version0(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let word1 = words[4] as i64;
    let word3 = words[6] as i64;
    let shape = *geometry;
    let array0 = rt::cpu::Writable::new(words[3]);
    let array1 = rt::cpu::Writable::new(words[5]);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 128, local_bytes: 0, work: 2636 });
    grid.run_cooperative(&move |thread, seat| rt::cpu::task(#[inline(always)] async move { unsafe {
        let array2 = thread.shared.skip(0);
        let array3 = thread.shared.skip(128);
        let mut sound = true;
        let (mut iterations, mut counted) = (0u32, 0u32);
        let v149: i64 = word1;
        let v150: i64 = word3;
        let v151: i32 = shape.shared_bytes as i32;
        let v152: i64 = v151 as i64;
        let v153: i64 = v152 >> 2u32;
        let v154: i32 = thread.lane as i32;
        let v155: i32 = thread.block[0] as i32;
        let v156: i64 = v155 as i64;
        let v157: i32 = thread.index[0] as i32;
        let v158: i64 = v157 as i64;
        let v159: i32 = shape.block[0] as i32;
        let v160: i64 = v159 as i64;
        let v161: i64 = i64::wrapping_mul(v156, v160);
        let v162: i64 = i64::wrapping_add(v158, v161);
        let v163: bool = (v162 as u64) < (v149 as u64);
        if !v163 { sound = false; thread.fault(0, v162 as u64, v149 as u64); }
        let v164: f32 = if v163 { array0.load::<f32>(v162) } else { 0.0f32 };
        let v165: i64 = v154 as i64;
        array2.store(v165, v164);
        let v166: i64 = v165 & 1i64;
        let v167: bool = v166 != 0i64;
        let v168: i32 = seat.barrier(v167).await as i32;
        let v169: bool = (v165 as u64) < (v153 as u64);
        if !v169 { sound = false; thread.fault(2, v165 as u64, v153 as u64); }
        if v169 { array3.store(v165, v168); }
        seat.barrier(false).await;
        let v170: i64 = i64::wrapping_sub(31i64, v165);
        let v171: f32 = array2.load::<f32>(v170);
        let v172: u32 = f32::to_bits(v171) as u32;
        let v173: u32 = seat.shuffle(4294967295u32, v172, thread.lane ^ (1u32 & 31)).await;
        let v174: f32 = f32::from_bits(v173 as u32);
        seat.warp_barrier(4294967295u32).await;
        let v175: u32 = seat.active_mask(1).await;
        let v176: bool = 0.0f32 < v174;
        let v177: u32 = seat.ballot(v175, v176).await;
        let v178: i32 = v177 as i32;
        let v179: bool = (0i64 as u64) < (v153 as u64);
        if !v179 { sound = false; thread.fault(4, 0i64 as u64, v153 as u64); }
        let v180: i32 = if v179 { array3.load::<i32>(0i64) } else { 0i32 };
        let v181: u32 = v180 as u32;
        let v182: u32 = seat.matching(4294967295u32, v181 as u64).await;
        let v183: i32 = v182 as i32;
        let v184: i64 = v178 as i64;
        let v185: i64 = v183 as i64;
        let v186: i64 = v184 & v185;
        let v187: bool = (0i64 as u64) < (v149 as u64);
        if !v187 { sound = false; thread.fault(5, 0i64 as u64, v149 as u64); }
        let v188: f32 = if v187 && sound { array0.update(0i64, move |old: f32| rt::cpu::flushed_sum(old, v174)) } else { 0.0f32 };
        'l7: {
            let mut last8 = ::core::option::Option::None;
            'l8: loop {
                iterations = u32::wrapping_add(iterations, 1);
                if iterations % 64 == 0 { seat.pause_at([], &mut last8).await; }
                if iterations % 1024 == 0 && thread.grid.has_faulted() { return; }
                let v189: bool = (0i64 as u64) < (v150 as u64);
                if !v189 { sound = false; thread.fault(6, 0i64 as u64, v150 as u64); }
                let v190: u32 = if v189 && sound { array1.update(0i64, move |old: u32| if old == 0u32 { 1u32 } else { old }) } else { 0u32 };
                if { let old = v190; old != if old == 0u32 { 1u32 } else { old } } { last8 = ::core::option::Option::None; }
                let v191: i64 = v190 as i64;
                let v192: bool = v191 == 0i64;
                if v192 {
                    break 'l7;
                }
                ::core::hint::spin_loop();
                continue 'l8;
            }
        };
        let v193: bool = (1i64 as u64) < (v150 as u64);
        if !v193 { sound = false; thread.fault(7, 1i64 as u64, v150 as u64); }
        let v194: u32 = if v193 { array1.load::<u32>(1i64) } else { 0u32 };
        let v195: u32 = v186 as u32;
        let v196: u64 = v194 as u64;
        let v197: u64 = v195 as u64;
        let v198: u64 = u64::wrapping_add(v196, v197);
        let v199: u32 = v198 as u32;
        if v193 && sound { array1.store(1i64, v199); }
        rt::cpu::fence();
        let v200: bool = (0i64 as u64) < (v150 as u64);
        if !v200 { sound = false; thread.fault(8, 0i64 as u64, v150 as u64); }
        let v201: u32 = if v200 && sound { array1.update(0i64, move |old: u32| 0u32) } else { 0u32 };
        seat.grid_barrier().await;
        if thread.grid.has_faulted() { return; }
        let v202: i32 = shape.grid[0] as i32;
        let v203: bool = (2i64 as u64) < (v150 as u64);
        if !v203 { sound = false; thread.fault(9, 2i64 as u64, v150 as u64); }
        let v204: u32 = v202 as u32;
        let v205: u32 = if v203 && sound { array1.update(2i64, move |old: u32| if old >= v204 { 0 } else { old + 1 }) } else { 0u32 };
        let v206: i64 = v152 >> 3u32;
        let v207: bool = (v165 as u64) < (v206 as u64);
        if !v207 { sound = false; thread.fault(10, v165 as u64, v206 as u64); }
        let v208: u64 = if v207 { array3.load::<u64>(v165) } else { 0u64 };
        let v209: i64 = v208 as i64;
        let v210: i64 = i64::wrapping_add(v209, 1i64);
        let v211: u64 = v210 as u64;
        if v207 { array3.store(v165, v211); }
    }}))
}

pub const CONFIGURATION: rt::Configuration = rt::Configuration {
    name: "", applies: |words| Some(true), grid: |words| None,
    zeroed: &[], key: None, words: 7,
};

pub const SITES: &[rt::Site] = &[
    rt::Site { file: "tests/snapshots.py", line: 70, calls: &[], cause: rt::Cause::Index { array: "x", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 70, calls: &[], cause: rt::Cause::Index { array: "tile", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 71, calls: &[], cause: rt::Cause::Index { array: "spare", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 73, calls: &[], cause: rt::Cause::Index { array: "tile", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 75, calls: &[], cause: rt::Cause::Index { array: "spare", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 76, calls: &[], cause: rt::Cause::Index { array: "x", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 77, calls: &[], cause: rt::Cause::Index { array: "counts", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 79, calls: &[], cause: rt::Cause::Index { array: "counts", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 81, calls: &[], cause: rt::Cause::Index { array: "counts", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 83, calls: &[], cause: rt::Cause::Index { array: "counts", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 85, calls: &[], cause: rt::Cause::Index { array: "wide", arguments: &[], axis: 0, unsigned: false }, tile: None },
];
