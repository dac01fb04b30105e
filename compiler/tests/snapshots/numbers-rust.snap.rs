pub fn select(words: &[u64], geometry: &rt::Geometry) -> usize {
    if rt::cpu::is_compact(&words[8..9], &words[9..9], 1, 2130706432)
        && rt::cpu::is_compact(&words[10..11], &words[11..11], 1, 2130706432)
        && rt::cpu::is_compact(&words[12..13], &words[13..13], 1, 2130706432)
        && rt::cpu::is_not_negative(&[&[2147483647], &[-1, words[3] as i64 as i128]])
        && rt::cpu::is_not_negative(&[&[2147483648], &[1, words[3] as i64 as i128]])
        && rt::cpu::is_not_negative(&[&[2147483647], &[-1, words[4] as i64 as i128]])
        && rt::cpu::is_not_negative(&[&[1, words[4] as i64 as i128]])
        && rt::cpu::is_not_negative(&[&[-4], &[1, words[8] as i64 as i128]])
        && rt::cpu::is_not_negative(&[&[-2], &[1, words[10] as i64 as i128]])
        && rt::cpu::is_not_negative(&[&[-2], &[1, words[12] as i64 as i128]])
    {
        return 0;
    }
    if rt::cpu::is_compact(&words[8..9], &words[9..9], 1, 2130706432)
        && rt::cpu::is_compact(&words[10..11], &words[11..11], 1, 2130706432)
        && rt::cpu::is_compact(&words[12..13], &words[13..13], 1, 2130706432)
    {
        return 1;
    }
    2
}

pub unsafe fn cpu(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    if rt::cpu::is_compact(&words[8..9], &words[9..9], 1, 2130706432)
        && rt::cpu::is_compact(&words[10..11], &words[11..11], 1, 2130706432)
        && rt::cpu::is_compact(&words[12..13], &words[13..13], 1, 2130706432)
        && rt::cpu::is_not_negative(&[&[2147483647], &[-1, words[3] as i64 as i128]])
        && rt::cpu::is_not_negative(&[&[2147483648], &[1, words[3] as i64 as i128]])
        && rt::cpu::is_not_negative(&[&[2147483647], &[-1, words[4] as i64 as i128]])
        && rt::cpu::is_not_negative(&[&[1, words[4] as i64 as i128]])
        && rt::cpu::is_not_negative(&[&[-4], &[1, words[8] as i64 as i128]])
        && rt::cpu::is_not_negative(&[&[-2], &[1, words[10] as i64 as i128]])
        && rt::cpu::is_not_negative(&[&[-2], &[1, words[12] as i64 as i128]])
    {
        return unsafe { version0(words, geometry) };
    }
    unsafe { version1(words, geometry) }
}

unsafe fn version0(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let word0 = words[3] as i64;
    let word1 = words[4] as i64;
    let word2 = f64::from_bits(words[5]);
    let word3 = f64::from_bits(words[6]);
    let shape = *geometry;
    let array0 = rt::cpu::Writable::new(words[7]);
    let array1 = rt::cpu::Writable::new(words[9]);
    let array2 = rt::cpu::Writable::new(words[11]);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 0, work: 62 });
    grid.run(#[inline(always)] move |thread| unsafe {
        let mut sound = true;
        let mut turns = 0u32;
        let v201: i64 = word0;
        let v202: i64 = word1;
        let v203: f64 = word2;
        let v204: f64 = word3;
        let v208: bool = v202 != 0i64;
        if !v208 { sound = false; thread.fault(0, 0i64 as u64, 0i64 as u64); }
        let v209: i64 = rt::cpu::Integer::floor_div(v201, v202);
        let v210: i64 = rt::cpu::Integer::floor_rem(v201, v202);
        let v211: i64 = i64::wrapping_sub(v209, v210);
        let v212: i64 = i64::wrapping_neg(v201);
        let v213: i64 = i64::wrapping_mul(v211, v212);
        if sound { array0.store(0i64, v213); }
        let v214: i64 = if v201 < v202 { v201 } else { v202 };
        let v215: i64 = !v202;
        let v216: i64 = v214 & v215;
        let v217: u64 = v202 as u64;
        let v218: u64 = if v217 < 64u64 { v217 } else { 64u64 };
        let v219: u32 = v218 as u32;
        let v220: i64 = i64::unbounded_shl(v201, v219);
        let v221: i64 = v216 | v220;
        let v222: i64 = if v201 > v202 { v201 } else { v202 };
        let v223: i64 = v222 >> 3u32;
        let v224: i64 = v221 ^ v223;
        if sound { array0.store(1i64, v224); }
        let v225: u64 = v201 as u64;
        let v226: i32 = u64::count_ones(v225) as i32;
        let v227: i64 = v226 as i64;
        let v228: i32 = u64::leading_zeros(v217) as i32;
        let v229: i64 = v228 as i64;
        let v230: i64 = i64::wrapping_add(v227, v229);
        let v231: u64 = u64::reverse_bits(v225);
        let v232: i64 = v231 as i64;
        let v233: i64 = i64::wrapping_add(v230, v232);
        let v234: i64 = rt::cpu::Integer::mul_high(v201, v202);
        let v235: i64 = i64::wrapping_add(v233, v234);
        if sound { array0.store(2i64, v235); }
        let v236: bool = v203 <= v204;
        let v237: i64 = v203 as i64;
        let v238: f32 = v204 as f32;
        let v239: i32 = f32::to_bits(v238) as i32;
        let v240: i64 = v239 as i64;
        let v241: i64 = if v236 { v237 } else { v240 };
        if sound { array0.store(3i64, v241); }
        let v242: f64 = f64::abs(v203);
        let v243: f64 = f64::sqrt(v242);
        let v244: f64 = -(v204);
        let v245: f64 = f64::copysign(v243, v244);
        let v246: f64 = rt::cpu::Float::greatest(v203, v204);
        let v247: f64 = v245 / v246;
        if sound { array1.store(0i64, v247); }
        let v248: f64 = f64::floor(v203);
        let v249: f64 = f64::ceil(v204);
        let v250: f64 = v248 + v249;
        let v251: f64 = f64::trunc(v203);
        let v252: f64 = v250 - v251;
        let v253: u16 = array2.load::<u16>(0i64);
        let v254: f32 = rt::cpu::from_half(v253);
        let v255: f64 = v254 as f64;
        let v256: f64 = v252 + v255;
        if sound { array1.store(1i64, v256); }
        let v257: u16 = rt::cpu::to_half(v204 as f64);
        if sound { array2.store(1i64, v257); }
    })
}

unsafe fn version1(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let word0 = words[3] as i64;
    let word1 = words[4] as i64;
    let word2 = f64::from_bits(words[5]);
    let word3 = f64::from_bits(words[6]);
    let word5 = words[8] as i64;
    let word7 = words[10] as i64;
    let word9 = words[12] as i64;
    let shape = *geometry;
    let array0 = rt::cpu::Writable::new(words[7]);
    let array1 = rt::cpu::Writable::new(words[9]);
    let array2 = rt::cpu::Writable::new(words[11]);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 0, work: 81 });
    grid.run(#[inline(always)] move |thread| unsafe {
        let mut sound = true;
        let mut turns = 0u32;
        let v136: i64 = word0;
        let v137: i64 = word1;
        let v138: f64 = word2;
        let v139: f64 = word3;
        let v140: i64 = word5;
        let v141: i64 = word7;
        let v142: i64 = word9;
        let v143: bool = v137 != 0i64;
        if !v143 { sound = false; thread.fault(0, 0i64 as u64, 0i64 as u64); }
        let v144: i64 = rt::cpu::Integer::floor_div(v136, v137);
        let v145: i64 = rt::cpu::Integer::floor_rem(v136, v137);
        let v146: i64 = i64::wrapping_sub(v144, v145);
        let v147: i64 = i64::wrapping_neg(v136);
        let v148: i64 = i64::wrapping_mul(v146, v147);
        let v149: bool = (0i64 as u64) < (v140 as u64);
        if !v149 { sound = false; thread.fault(1, 0i64 as u64, v140 as u64); }
        if v149 && sound { array0.store(0i64, v148); }
        let v150: i64 = if v136 < v137 { v136 } else { v137 };
        let v151: i64 = !v137;
        let v152: i64 = v150 & v151;
        let v153: u64 = v137 as u64;
        let v154: u64 = if v153 < 64u64 { v153 } else { 64u64 };
        let v155: u32 = v154 as u32;
        let v156: i64 = i64::unbounded_shl(v136, v155);
        let v157: i64 = v152 | v156;
        let v158: i64 = if v136 > v137 { v136 } else { v137 };
        let v159: i64 = v158 >> 3u32;
        let v160: i64 = v157 ^ v159;
        let v161: bool = (1i64 as u64) < (v140 as u64);
        if !v161 { sound = false; thread.fault(2, 1i64 as u64, v140 as u64); }
        if v161 && sound { array0.store(1i64, v160); }
        let v162: u64 = v136 as u64;
        let v163: i32 = u64::count_ones(v162) as i32;
        let v164: i64 = v163 as i64;
        let v165: i32 = u64::leading_zeros(v153) as i32;
        let v166: i64 = v165 as i64;
        let v167: i64 = i64::wrapping_add(v164, v166);
        let v168: u64 = u64::reverse_bits(v162);
        let v169: i64 = v168 as i64;
        let v170: i64 = i64::wrapping_add(v167, v169);
        let v171: i64 = rt::cpu::Integer::mul_high(v136, v137);
        let v172: i64 = i64::wrapping_add(v170, v171);
        let v173: bool = (2i64 as u64) < (v140 as u64);
        if !v173 { sound = false; thread.fault(3, 2i64 as u64, v140 as u64); }
        if v173 && sound { array0.store(2i64, v172); }
        let v174: bool = v138 <= v139;
        let v175: i64 = v138 as i64;
        let v176: f32 = v139 as f32;
        let v177: i32 = f32::to_bits(v176) as i32;
        let v178: i64 = v177 as i64;
        let v179: i64 = if v174 { v175 } else { v178 };
        let v180: bool = (3i64 as u64) < (v140 as u64);
        if !v180 { sound = false; thread.fault(4, 3i64 as u64, v140 as u64); }
        if v180 && sound { array0.store(3i64, v179); }
        let v181: f64 = f64::abs(v138);
        let v182: f64 = f64::sqrt(v181);
        let v183: f64 = -(v139);
        let v184: f64 = f64::copysign(v182, v183);
        let v185: f64 = rt::cpu::Float::greatest(v138, v139);
        let v186: f64 = v184 / v185;
        let v187: bool = (0i64 as u64) < (v141 as u64);
        if !v187 { sound = false; thread.fault(5, 0i64 as u64, v141 as u64); }
        if v187 && sound { array1.store(0i64, v186); }
        let v188: f64 = f64::floor(v138);
        let v189: f64 = f64::ceil(v139);
        let v190: f64 = v188 + v189;
        let v191: f64 = f64::trunc(v138);
        let v192: f64 = v190 - v191;
        let v193: bool = (0i64 as u64) < (v142 as u64);
        if !v193 { sound = false; thread.fault(6, 0i64 as u64, v142 as u64); }
        let v194: u16 = if v193 { array2.load::<u16>(0i64) } else { 0u16 };
        let v195: f32 = rt::cpu::from_half(v194);
        let v196: f64 = v195 as f64;
        let v197: f64 = v192 + v196;
        let v198: bool = (1i64 as u64) < (v141 as u64);
        if !v198 { sound = false; thread.fault(7, 1i64 as u64, v141 as u64); }
        if v198 && sound { array1.store(1i64, v197); }
        let v199: u16 = rt::cpu::to_half(v139 as f64);
        let v200: bool = (1i64 as u64) < (v142 as u64);
        if !v200 { sound = false; thread.fault(8, 1i64 as u64, v142 as u64); }
        if v200 && sound { array2.store(1i64, v199); }
    })
}

pub const SITES: &[rt::Site] = &[
    rt::Site { file: "tests/snapshots.py", line: 22, cause: rt::Cause::Raise { exception: "ZeroDivisionError", message: "integer division or modulo by zero" } },
    rt::Site { file: "tests/snapshots.py", line: 22, cause: rt::Cause::Index { array: "ints", axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 23, cause: rt::Cause::Index { array: "ints", axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 24, cause: rt::Cause::Index { array: "ints", axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 25, cause: rt::Cause::Index { array: "ints", axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 26, cause: rt::Cause::Index { array: "floats", axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 27, cause: rt::Cause::Index { array: "halves", axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 27, cause: rt::Cause::Index { array: "floats", axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 28, cause: rt::Cause::Index { array: "halves", axis: 0, unsigned: false } },
];
