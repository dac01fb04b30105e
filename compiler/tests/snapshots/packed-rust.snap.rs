use ::core::option::Option::*;

pub fn select(words: &[u64], geometry: &rt::Geometry) -> rt::Choice {
    let missed = "";
    let (met0, said0) = (rt::cpu::is_small(&words[4..5], &words[5..5], 1, 2130706432), "small(x)");
    let (met1, said1) = (rt::cpu::is_small(&words[6..7], &words[7..7], 2, 2130706432), "small(pairs)");
    let (met2, said2) = (rt::cpu::is_not_negative(&[&[-4], &[1, words[4] as i64 as i128]]), "4 <= len(x)");
    let (met3, said3) = (rt::cpu::is_not_negative(&[&[1073741823], &[-1, words[6] as i64 as i128]]), "len(pairs) <= 1073741823");
    let (met4, said4) = (rt::cpu::is_not_negative(&[&[-5], &[1, words[6] as i64 as i128]]), "5 <= len(pairs)");
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met2 { said2 } else if !met3 { said3 } else if !met4 { said4 } else { return rt::Choice { version: 0, name: "proved", missed } };
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met3 { said3 } else { return rt::Choice { version: 1, name: "small", missed } };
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
    let word0 = words[3];
    let word1 = words[4] as i64;
    let word3 = words[6] as i64;
    let shape = *geometry;
    let array0 = rt::cpu::ReadOnly::new(words[3]);
    let array1 = rt::cpu::Writable::new(words[5]);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 0, work: 73 });
    grid.run_tasks(&move |thread, seat| rt::cpu::task(#[inline(always)] async move { unsafe {
        let mut sound = true;
        let (mut iterations, mut counted) = (0u32, 0u32);
        let v158: i32 = shape.block[0] as i32;
        let v159: i32 = shape.block[1] as i32;
        let v160: i32 = i32::wrapping_mul(v158, v159);
        let v161: i32 = shape.block[2] as i32;
        let v162: i32 = i32::wrapping_mul(v160, v161);
        let v163: i32 = v162 & 31i32;
        let v164: bool = v163 != 0i32;
        'l3: {
            if v164 {
                if !false { sound = false; thread.fault(0, 0i64 as u64, 0i64 as u64); }
                break 'l3;
            }
            let v165: i64 = word1;
            let v166: i64 = word3;
            let v167: i64 = i64::wrapping_mul(v166, 2i64);
            let v168: u64 = word0;
            let v169: u64 = v168 & 3u64;
            let v170: bool = v169 == 0u64;
            let v171: i64 = v165 >> 2u32;
            let v172: i64 = v165 & 3i64;
            let v173: bool = v172 == 0i64;
            let v174: bool = v165 <= 0i64;
            let v175: bool = v170 | v174;
            if !v173 { sound = false; thread.fault(1, 0i64 as u64, 0i64 as u64); }
            if !v175 { sound = false; thread.fault(2, 0i64 as u64, 0i64 as u64); }
            let v176: bool = v173 & v175;
            let v177: bool = (0i64 as u64) < (v171 as u64);
            if !v177 { sound = false; thread.fault(3, 0i64 as u64, v171 as u64); }
            let v178: bool = v176 & v177;
            let v179: i32 = if v178 { array0.load::<i32>(0i64) } else { 0i32 };
            let v180: bool = (0i64 as u64) < (v166 as u64);
            if !v180 { sound = false; thread.fault(4, 0i64 as u64, v166 as u64); }
            let v181: u32 = if v180 { array1.load::<u32>(0i64) } else { 0u32 };
            let v182: i32 = rt::cpu::dot_bytes(v179, v181, 1i32);
            let v183: f32 = v182 as f32;
            let v184: f32 = f32::abs(v183);
            let v185: bool = v184 < 16777216.0f32;
            let v186: i32 = if v185 { 0i32 } else { 16383i32 };
            let v187: i32 = v182 & v186;
            let v188: i32 = !v186;
            let v189: i32 = i32::wrapping_add(v186, v187);
            let v190: i32 = v182 | v189;
            let v191: i32 = v188 & v190;
            let v192: f32 = v191 as f32;
            let v193: u32 = rt::cpu::round_pair(rt::cpu::Half::BF16, v192, 0.0f32);
            let v194: u16 = v193 as u16;
            let v195: u32 = v194 as u32;
            let v196: u32 = rt::cpu::permute_bytes(v195, 16448u32, 21520u32);
            let v197: u32 = rt::cpu::Halves::apply(rt::cpu::Half::BF16, rt::cpu::HalfOp::Fma, [v181, v196, 2147516416u32]);
            let v198: u32 = rt::cpu::Halves::apply(rt::cpu::Half::BF16, rt::cpu::HalfOp::Max, [v197, 0u32, 0u32]);
            let v199: bool = (1i64 as u64) < (v166 as u64);
            if !v199 { sound = false; thread.fault(5, 1i64 as u64, v166 as u64); }
            let v200: u32 = if v199 && sound { array1.update(1i64, move |old: u32| rt::cpu::Halves::sum(rt::cpu::Half::BF16, old, v198)) } else { 0u32 };
            let v201: bool = (4i64 as u64) < (v167 as u64);
            if !v201 { sound = false; thread.fault(6, 4i64 as u64, v167 as u64); }
            let v202: u16 = if v201 && sound { array1.update(4i64, move |old: u16| old) } else { 0u16 };
            let v203: u16 = rt::cpu::Halves::apply(rt::cpu::Half::F16, rt::cpu::HalfOp::Fma, [v202, 15360u16, 15360u16]);
            let v204: bool = (5i64 as u64) < (v167 as u64);
            if !v204 { sound = false; thread.fault(6, 5i64 as u64, v167 as u64); }
            let v205: u16 = if v204 && sound { array1.update(5i64, move |old: u16| rt::cpu::Halves::sum(rt::cpu::Half::F16, old, v203)) } else { 0u16 };
            let v206: u32 = rt::cpu::round_pair(rt::cpu::Half::BF16, 0.0f32, v183);
            let (v207, v208, v209, v210): (f32, f32, f32, f32) = seat.half_product(rt::cpu::Half::BF16, thread.lane, [0u32, 0u32, 0u32, v206], [0u32, 0u32], [0.0f32, 0.0f32, 0.0f32, 0.0f32]).await.into();
            let (v211, v212, v213, v214): (f32, f32, f32, f32) = seat.half_product(rt::cpu::Half::BF16, thread.lane, [0u32, 0u32, 0u32, v206], [0u32, v206], [0.0f32, 0.0f32, 0.0f32, 0.0f32]).await.into();
            let v215: bool = (3i64 as u64) < (v166 as u64);
            if !v215 { sound = false; thread.fault(7, 3i64 as u64, v166 as u64); }
            let v216: u32 = v207 as u32;
            if v215 && sound { array1.store(3i64, v216); }
            let (v217, v218, v219, v220): (i32, i32, i32, i32) = seat.byte_product(thread.lane, [0u32, 0u32, 0u32, v206], [0u32, 0u32], [0i32, 0i32, 0i32, 0i32]).await.into();
            let (v221, v222, v223, v224): (i32, i32, i32, i32) = seat.byte_product(thread.lane, [0u32, 0u32, 0u32, v206], [0u32, v206], [0i32, 0i32, 0i32, 0i32]).await.into();
            let v225: bool = (4i64 as u64) < (v166 as u64);
            if !v225 { sound = false; thread.fault(8, 4i64 as u64, v166 as u64); }
            let v226: u32 = v217 as u32;
            if v225 && sound { array1.store(4i64, v226); }
            break 'l3;
        };
    }}))
}

pub const CONFIGURATION: rt::Configuration = rt::Configuration {
    name: "", applies: |words| Some(true), grid: |words| None,
    zeroed: &[], key: None, words: 7,
};

pub const SITES: &[rt::Site] = &[
    rt::Site { file: "tests/snapshots.py", line: 106, calls: &[], cause: rt::Cause::Raise { exception: "ValueError", message: "`cuda.mma` needs a block of whole warps" }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 102, calls: &[], cause: rt::Cause::Raise { exception: "ValueError", message: "`view` needs a contiguous last axis that holds a whole number of int32" }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 102, calls: &[], cause: rt::Cause::Raise { exception: "ValueError", message: "`view` needs an array and rows that start at multiples of 4 bytes" }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 102, calls: &[], cause: rt::Cause::Index { array: "x.view(int32)", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 102, calls: &[], cause: rt::Cause::Index { array: "pairs", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 103, calls: &[], cause: rt::Cause::Index { array: "pairs", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 104, calls: &[], cause: rt::Cause::Index { array: "halves", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 106, calls: &[], cause: rt::Cause::Index { array: "pairs", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 107, calls: &[], cause: rt::Cause::Index { array: "pairs", arguments: &[], axis: 0, unsigned: false }, tile: None },
];
