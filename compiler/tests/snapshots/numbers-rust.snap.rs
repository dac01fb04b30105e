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
    let word10 = words[13] as i32;
    let shape = *geometry;
    let array0 = rt::cpu::Writable::new(words[7]);
    let array1 = rt::cpu::Writable::new(words[9]);
    let array2 = rt::cpu::Writable::new(words[11]);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 0, work: 76 });
    grid.run(#[inline(always)] move |thread| unsafe {
        let mut sound = true;
        let (mut iterations, mut counted) = (0u32, 0u32);
        let v211: i32 = thread.block[0] as i32;
        let v212: i32 = shape.grid[0] as i32;
        let v213: i32 = thread.index[0] as i32;
        let v214: i32 = shape.block[0] as i32;
        let v215: i32 = word10;
        let v216: i32 = i32::wrapping_add(v212, -1i32);
        let v217: i32 = i32::wrapping_sub(v214, v215);
        let v218: bool = v211 == v216;
        let v219: bool = v217 <= v213;
        let v220: bool = v218 & v219;
        'l6: {
            if v220 {
                break 'l6;
            }
            let v221: i64 = word0;
            let v222: i64 = word1;
            let v223: f64 = word2;
            let v224: f64 = word3;
            let v228: bool = v222 != 0i64;
            if !v228 { sound = false; thread.fault(0, 0i64 as u64, 0i64 as u64); }
            let v229: i64 = rt::cpu::Integer::floor_div(v221, v222);
            let v230: i64 = rt::cpu::Integer::floor_rem(v221, v222);
            let v231: i64 = i64::wrapping_sub(v229, v230);
            let v232: i64 = i64::wrapping_neg(v221);
            let v233: i64 = i64::wrapping_mul(v231, v232);
            if sound { array0.store(0i64, v233); }
            let v234: i64 = if v221 < v222 { v221 } else { v222 };
            let v235: i64 = !v222;
            let v236: i64 = v234 & v235;
            let v237: u64 = v222 as u64;
            let v238: u64 = if v237 < 64u64 { v237 } else { 64u64 };
            let v239: u32 = v238 as u32;
            let v240: i64 = i64::unbounded_shl(v221, v239);
            let v241: i64 = v236 | v240;
            let v242: i64 = if v221 > v222 { v221 } else { v222 };
            let v243: i64 = v242 >> 3u32;
            let v244: i64 = v241 ^ v243;
            if sound { array0.store(1i64, v244); }
            let v245: u64 = v221 as u64;
            let v246: i32 = u64::count_ones(v245) as i32;
            let v247: i64 = v246 as i64;
            let v248: i32 = u64::leading_zeros(v237) as i32;
            let v249: i64 = v248 as i64;
            let v250: i64 = i64::wrapping_add(v247, v249);
            let v251: u64 = u64::reverse_bits(v245);
            let v252: i64 = v251 as i64;
            let v253: i64 = i64::wrapping_add(v250, v252);
            let v254: i64 = rt::cpu::Integer::mul_high(v221, v222);
            let v255: i64 = i64::wrapping_add(v253, v254);
            if sound { array0.store(2i64, v255); }
            let v256: bool = v223 <= v224;
            let v257: i64 = v223 as i64;
            let v258: f32 = v224 as f32;
            let v259: i32 = f32::to_bits(v258) as i32;
            let v260: i64 = v259 as i64;
            let v261: i64 = if v256 { v257 } else { v260 };
            if sound { array0.store(3i64, v261); }
            let v262: f64 = f64::abs(v223);
            let v263: f64 = f64::sqrt(v262);
            let v264: f64 = -(v224);
            let v265: f64 = f64::copysign(v263, v264);
            let v266: f64 = rt::cpu::Float::greatest(v223, v224);
            let v267: f64 = v265 / v266;
            if sound { array1.store(0i64, v267); }
            let v268: f64 = f64::floor(v223);
            let v269: f64 = f64::ceil(v224);
            let v270: f64 = v268 + v269;
            let v271: f64 = f64::trunc(v223);
            let v272: f64 = v270 - v271;
            let v273: u16 = array2.load::<u16>(0i64);
            let v274: f32 = rt::cpu::from_half(v273);
            let v275: f64 = v274 as f64;
            let v276: f64 = v272 + v275;
            if sound { array1.store(1i64, v276); }
            let v277: u16 = rt::cpu::to_half(v224 as f64);
            if sound { array2.store(1i64, v277); }
            break 'l6;
        };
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
    let word10 = words[13] as i32;
    let shape = *geometry;
    let array0 = rt::cpu::Writable::new(words[7]);
    let array1 = rt::cpu::Writable::new(words[9]);
    let array2 = rt::cpu::Writable::new(words[11]);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 0, work: 95 });
    grid.run(#[inline(always)] move |thread| unsafe {
        let mut sound = true;
        let (mut iterations, mut counted) = (0u32, 0u32);
        let v146: i32 = thread.block[0] as i32;
        let v147: i32 = shape.grid[0] as i32;
        let v148: i32 = thread.index[0] as i32;
        let v149: i32 = shape.block[0] as i32;
        let v150: i32 = word10;
        let v151: i32 = i32::wrapping_add(v147, -1i32);
        let v152: i32 = i32::wrapping_sub(v149, v150);
        let v153: bool = v146 == v151;
        let v154: bool = v152 <= v148;
        let v155: bool = v153 & v154;
        'l6: {
            if v155 {
                break 'l6;
            }
            let v156: i64 = word0;
            let v157: i64 = word1;
            let v158: f64 = word2;
            let v159: f64 = word3;
            let v160: i64 = word5;
            let v161: i64 = word7;
            let v162: i64 = word9;
            let v163: bool = v157 != 0i64;
            if !v163 { sound = false; thread.fault(0, 0i64 as u64, 0i64 as u64); }
            let v164: i64 = rt::cpu::Integer::floor_div(v156, v157);
            let v165: i64 = rt::cpu::Integer::floor_rem(v156, v157);
            let v166: i64 = i64::wrapping_sub(v164, v165);
            let v167: i64 = i64::wrapping_neg(v156);
            let v168: i64 = i64::wrapping_mul(v166, v167);
            let v169: bool = (0i64 as u64) < (v160 as u64);
            if !v169 { sound = false; thread.fault(1, 0i64 as u64, v160 as u64); }
            if v169 && sound { array0.store(0i64, v168); }
            let v170: i64 = if v156 < v157 { v156 } else { v157 };
            let v171: i64 = !v157;
            let v172: i64 = v170 & v171;
            let v173: u64 = v157 as u64;
            let v174: u64 = if v173 < 64u64 { v173 } else { 64u64 };
            let v175: u32 = v174 as u32;
            let v176: i64 = i64::unbounded_shl(v156, v175);
            let v177: i64 = v172 | v176;
            let v178: i64 = if v156 > v157 { v156 } else { v157 };
            let v179: i64 = v178 >> 3u32;
            let v180: i64 = v177 ^ v179;
            let v181: bool = (1i64 as u64) < (v160 as u64);
            if !v181 { sound = false; thread.fault(2, 1i64 as u64, v160 as u64); }
            if v181 && sound { array0.store(1i64, v180); }
            let v182: u64 = v156 as u64;
            let v183: i32 = u64::count_ones(v182) as i32;
            let v184: i64 = v183 as i64;
            let v185: i32 = u64::leading_zeros(v173) as i32;
            let v186: i64 = v185 as i64;
            let v187: i64 = i64::wrapping_add(v184, v186);
            let v188: u64 = u64::reverse_bits(v182);
            let v189: i64 = v188 as i64;
            let v190: i64 = i64::wrapping_add(v187, v189);
            let v191: i64 = rt::cpu::Integer::mul_high(v156, v157);
            let v192: i64 = i64::wrapping_add(v190, v191);
            let v193: bool = (2i64 as u64) < (v160 as u64);
            if !v193 { sound = false; thread.fault(3, 2i64 as u64, v160 as u64); }
            if v193 && sound { array0.store(2i64, v192); }
            let v194: bool = v158 <= v159;
            let v195: i64 = v158 as i64;
            let v196: f32 = v159 as f32;
            let v197: i32 = f32::to_bits(v196) as i32;
            let v198: i64 = v197 as i64;
            let v199: i64 = if v194 { v195 } else { v198 };
            let v200: bool = (3i64 as u64) < (v160 as u64);
            if !v200 { sound = false; thread.fault(4, 3i64 as u64, v160 as u64); }
            if v200 && sound { array0.store(3i64, v199); }
            let v201: f64 = f64::abs(v158);
            let v202: f64 = f64::sqrt(v201);
            let v203: f64 = -(v159);
            let v204: f64 = f64::copysign(v202, v203);
            let v205: f64 = rt::cpu::Float::greatest(v158, v159);
            let v206: f64 = v204 / v205;
            let v207: bool = (0i64 as u64) < (v161 as u64);
            if !v207 { sound = false; thread.fault(5, 0i64 as u64, v161 as u64); }
            if v207 && sound { array1.store(0i64, v206); }
            let v208: f64 = f64::floor(v158);
            let v209: f64 = f64::ceil(v159);
            let v210: f64 = v208 + v209;
            let v211: f64 = f64::trunc(v158);
            let v212: f64 = v210 - v211;
            let v213: bool = (0i64 as u64) < (v162 as u64);
            if !v213 { sound = false; thread.fault(6, 0i64 as u64, v162 as u64); }
            let v214: u16 = if v213 { array2.load::<u16>(0i64) } else { 0u16 };
            let v215: f32 = rt::cpu::from_half(v214);
            let v216: f64 = v215 as f64;
            let v217: f64 = v212 + v216;
            let v218: bool = (1i64 as u64) < (v161 as u64);
            if !v218 { sound = false; thread.fault(7, 1i64 as u64, v161 as u64); }
            if v218 && sound { array1.store(1i64, v217); }
            let v219: u16 = rt::cpu::to_half(v159 as f64);
            let v220: bool = (1i64 as u64) < (v162 as u64);
            if !v220 { sound = false; thread.fault(8, 1i64 as u64, v162 as u64); }
            if v220 && sound { array2.store(1i64, v219); }
            break 'l6;
        };
    })
}

pub const SITES: &[rt::Site] = &[
    rt::Site { file: "tests/snapshots.py", line: 22, calls: &[], cause: rt::Cause::Raise { exception: "ZeroDivisionError", message: "integer division or modulo by zero" } },
    rt::Site { file: "tests/snapshots.py", line: 22, calls: &[], cause: rt::Cause::Index { array: "ints", arguments: &[], axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 23, calls: &[], cause: rt::Cause::Index { array: "ints", arguments: &[], axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 24, calls: &[], cause: rt::Cause::Index { array: "ints", arguments: &[], axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 25, calls: &[], cause: rt::Cause::Index { array: "ints", arguments: &[], axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 26, calls: &[], cause: rt::Cause::Index { array: "floats", arguments: &[], axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 27, calls: &[], cause: rt::Cause::Index { array: "halves", arguments: &[], axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 27, calls: &[], cause: rt::Cause::Index { array: "floats", arguments: &[], axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 28, calls: &[], cause: rt::Cause::Index { array: "halves", arguments: &[], axis: 0, unsigned: false } },
];
