pub fn select(words: &[u64], geometry: &rt::Geometry) -> rt::Choice {
    let missed = "";
    let (met0, said0) = (rt::cpu::is_small(&words[8..9], &words[9..9], 1, 2130706432), "small(ints)");
    let (met1, said1) = (rt::cpu::is_small(&words[10..11], &words[11..11], 1, 2130706432), "small(floats)");
    let (met2, said2) = (rt::cpu::is_small(&words[12..13], &words[13..13], 1, 2130706432), "small(halves)");
    let (met3, said3) = (rt::cpu::is_not_negative(&[&[-1], &[1, words[4] as i64 as i128]]), "1 <= b");
    let (met4, said4) = (rt::cpu::is_not_negative(&[&[-4], &[1, words[8] as i64 as i128]]), "4 <= len(ints)");
    let (met5, said5) = (rt::cpu::is_not_negative(&[&[-2], &[1, words[10] as i64 as i128]]), "2 <= len(floats)");
    let (met6, said6) = (rt::cpu::is_not_negative(&[&[-2], &[1, words[12] as i64 as i128]]), "2 <= len(halves)");
    let (met7, said7) = (rt::cpu::is_not_negative(&[&[-1048576], &[1, geometry.grid[0] as i128, geometry.block[0] as i128, geometry.grid[1] as i128, geometry.block[1] as i128, geometry.grid[2] as i128, geometry.block[2] as i128]]), "1048576 <= gridDim.x * blockDim.x * gridDim.y * blockDim.y * gridDim.z * blockDim.z");
    let (met8, said8) = (rt::cpu::is_not_negative(&[&[-16], &[1, geometry.grid[0] as i128]]), "16 <= gridDim.x");
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met2 { said2 } else if !met3 { said3 } else if !met4 { said4 } else if !met5 { said5 } else if !met6 { said6 } else if !met7 { said7 } else if !met8 { said8 } else { return rt::Choice { version: 0, name: "merged", missed } };
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met2 { said2 } else if !met3 { said3 } else if !met4 { said4 } else if !met5 { said5 } else if !met6 { said6 } else { return rt::Choice { version: 1, name: "proved", missed } };
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met2 { said2 } else { return rt::Choice { version: 2, name: "small", missed } };
    rt::Choice { version: 3, name: "general", missed }
}

pub fn select_for_cpu(words: &[u64], geometry: &rt::Geometry) -> rt::Choice {
    let missed = "";
    let (met0, said0) = (rt::cpu::is_small(&words[8..9], &words[9..9], 1, 2130706432), "small(ints)");
    let (met1, said1) = (rt::cpu::is_small(&words[10..11], &words[11..11], 1, 2130706432), "small(floats)");
    let (met2, said2) = (rt::cpu::is_small(&words[12..13], &words[13..13], 1, 2130706432), "small(halves)");
    let (met3, said3) = (rt::cpu::is_not_negative(&[&[-1], &[1, words[4] as i64 as i128]]), "1 <= b");
    let (met4, said4) = (rt::cpu::is_not_negative(&[&[-4], &[1, words[8] as i64 as i128]]), "4 <= len(ints)");
    let (met5, said5) = (rt::cpu::is_not_negative(&[&[-2], &[1, words[10] as i64 as i128]]), "2 <= len(floats)");
    let (met6, said6) = (rt::cpu::is_not_negative(&[&[-2], &[1, words[12] as i64 as i128]]), "2 <= len(halves)");
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met2 { said2 } else if !met3 { said3 } else if !met4 { said4 } else if !met5 { said5 } else if !met6 { said6 } else { return rt::Choice { version: 0, name: "proved", missed } };
    rt::Choice { version: 1, name: "general", missed }
}

pub fn derive(words: &mut [u64], geometry: &rt::Geometry) {
    words[14] = rt::multiplier(rt::cpu::wrapping_sum(&[&[1, words[4] as i64 as i128]]), 64);
    words[15] = rt::shift(rt::cpu::wrapping_sum(&[&[1, words[4] as i64 as i128]]));
    words[16] = geometry.grid[0] as u64;
}

pub unsafe fn cpu(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let version = [version0, version1][select_for_cpu(words, geometry).version];
    unsafe { version(words, geometry) }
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
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 0, work: 80 });
    grid.run(#[inline(always)] move |thread| unsafe {
        let mut sound = true;
        let (mut iterations, mut counted) = (0u32, 0u32);
        let v230: i32 = thread.block[0] as i32;
        let v231: i32 = shape.grid[0] as i32;
        let v232: i32 = thread.index[0] as i32;
        let v233: i32 = shape.block[0] as i32;
        let v234: i32 = word10;
        let v235: i32 = i32::wrapping_add(v231, -1i32);
        let v236: i32 = i32::wrapping_sub(v233, v234);
        let v237: bool = v230 == v235;
        let v238: bool = v236 <= v232;
        let v239: bool = v237 & v238;
        'l6: {
            if v239 {
                break 'l6;
            }
            let v240: i64 = word0;
            let v241: i64 = word1;
            let v242: f64 = word2;
            let v243: f64 = word3;
            let v247: i64 = rt::cpu::Integer::floor_div(v240, v241);
            let v248: i64 = rt::cpu::Integer::floor_rem(v240, v241);
            let v249: i64 = i64::wrapping_sub(v247, v248);
            let v250: i64 = i64::wrapping_neg(v240);
            let v251: i64 = i64::wrapping_mul(v249, v250);
            if sound { array0.store(0i64, v251); }
            let v252: i64 = if v240 < v241 { v240 } else { v241 };
            let v253: i64 = !v241;
            let v254: i64 = v252 & v253;
            let v255: u64 = v241 as u64;
            let v256: u64 = if v255 < 64u64 { v255 } else { 64u64 };
            let v257: u32 = v256 as u32;
            let v258: i64 = i64::unbounded_shl(v240, v257);
            let v259: i64 = v254 | v258;
            let v260: i64 = if v240 > v241 { v240 } else { v241 };
            let v261: i64 = v260 >> 3u32;
            let v262: i64 = v259 ^ v261;
            if sound { array0.store(1i64, v262); }
            let v263: u64 = v240 as u64;
            let v264: i32 = u64::count_ones(v263) as i32;
            let v265: i64 = v264 as i64;
            let v266: i32 = u64::leading_zeros(v255) as i32;
            let v267: i64 = v266 as i64;
            let v268: i64 = i64::wrapping_add(v265, v267);
            let v269: u64 = u64::reverse_bits(v263);
            let v270: i64 = v269 as i64;
            let v271: i64 = i64::wrapping_add(v268, v270);
            let v272: i64 = rt::cpu::Integer::mul_high(v240, v241);
            let v273: i64 = i64::wrapping_add(v271, v272);
            let v274: u32 = v240 as u32;
            let v275: u32 = v241 as u32;
            let v276: u32 = rt::cpu::permute_bytes(v274, v275, v275);
            let v277: i32 = v276 as i32;
            let v278: i64 = v277 as i64;
            let v279: i64 = i64::wrapping_add(v273, v278);
            if sound { array0.store(2i64, v279); }
            let v280: bool = v242 <= v243;
            let v281: i64 = v242 as i64;
            let v282: f32 = v243 as f32;
            let v283: i32 = f32::to_bits(v282) as i32;
            let v284: i64 = v283 as i64;
            let v285: i64 = if v280 { v281 } else { v284 };
            if sound { array0.store(3i64, v285); }
            let v286: f64 = f64::abs(v242);
            let v287: f64 = f64::sqrt(v286);
            let v288: f64 = -(v243);
            let v289: f64 = f64::copysign(v287, v288);
            let v290: f64 = rt::cpu::Float::greatest(v242, v243);
            let v291: f64 = v289 / v290;
            if sound { array1.store(0i64, v291); }
            let v292: f64 = f64::floor(v242);
            let v293: f64 = f64::ceil(v243);
            let v294: f64 = v292 + v293;
            let v295: f64 = f64::trunc(v242);
            let v296: f64 = v294 - v295;
            let v297: u16 = array2.load::<u16>(0i64);
            let v298: f32 = rt::cpu::from_half(v297);
            let v299: f64 = v298 as f64;
            let v300: f64 = v296 + v299;
            if sound { array1.store(1i64, v300); }
            let v301: u16 = rt::cpu::to_half(v243 as f64);
            if sound { array2.store(1i64, v301); }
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
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 0, work: 101 });
    grid.run(#[inline(always)] move |thread| unsafe {
        let mut sound = true;
        let (mut iterations, mut counted) = (0u32, 0u32);
        let v159: i32 = thread.block[0] as i32;
        let v160: i32 = shape.grid[0] as i32;
        let v161: i32 = thread.index[0] as i32;
        let v162: i32 = shape.block[0] as i32;
        let v163: i32 = word10;
        let v164: i32 = i32::wrapping_add(v160, -1i32);
        let v165: i32 = i32::wrapping_sub(v162, v163);
        let v166: bool = v159 == v164;
        let v167: bool = v165 <= v161;
        let v168: bool = v166 & v167;
        'l6: {
            if v168 {
                break 'l6;
            }
            let v169: i64 = word0;
            let v170: i64 = word1;
            let v171: f64 = word2;
            let v172: f64 = word3;
            let v173: i64 = word5;
            let v174: i64 = word7;
            let v175: i64 = word9;
            let v176: bool = v170 != 0i64;
            if !v176 { sound = false; thread.fault(0, 0i64 as u64, 0i64 as u64); }
            let v177: i64 = rt::cpu::Integer::floor_div(v169, v170);
            let v178: i64 = rt::cpu::Integer::floor_rem(v169, v170);
            let v179: i64 = i64::wrapping_sub(v177, v178);
            let v180: i64 = i64::wrapping_neg(v169);
            let v181: i64 = i64::wrapping_mul(v179, v180);
            let v182: bool = (0i64 as u64) < (v173 as u64);
            if !v182 { sound = false; thread.fault(1, 0i64 as u64, v173 as u64); }
            if v182 && sound { array0.store(0i64, v181); }
            let v183: i64 = if v169 < v170 { v169 } else { v170 };
            let v184: i64 = !v170;
            let v185: i64 = v183 & v184;
            let v186: u64 = v170 as u64;
            let v187: u64 = if v186 < 64u64 { v186 } else { 64u64 };
            let v188: u32 = v187 as u32;
            let v189: i64 = i64::unbounded_shl(v169, v188);
            let v190: i64 = v185 | v189;
            let v191: i64 = if v169 > v170 { v169 } else { v170 };
            let v192: i64 = v191 >> 3u32;
            let v193: i64 = v190 ^ v192;
            let v194: bool = (1i64 as u64) < (v173 as u64);
            if !v194 { sound = false; thread.fault(2, 1i64 as u64, v173 as u64); }
            if v194 && sound { array0.store(1i64, v193); }
            let v195: u64 = v169 as u64;
            let v196: i32 = u64::count_ones(v195) as i32;
            let v197: i64 = v196 as i64;
            let v198: i32 = u64::leading_zeros(v186) as i32;
            let v199: i64 = v198 as i64;
            let v200: i64 = i64::wrapping_add(v197, v199);
            let v201: u64 = u64::reverse_bits(v195);
            let v202: i64 = v201 as i64;
            let v203: i64 = i64::wrapping_add(v200, v202);
            let v204: i64 = rt::cpu::Integer::mul_high(v169, v170);
            let v205: i64 = i64::wrapping_add(v203, v204);
            let v206: u32 = v169 as u32;
            let v207: u32 = v170 as u32;
            let v208: u32 = rt::cpu::permute_bytes(v206, v207, v207);
            let v209: i32 = v208 as i32;
            let v210: i64 = v209 as i64;
            let v211: i64 = i64::wrapping_add(v205, v210);
            let v212: bool = (2i64 as u64) < (v173 as u64);
            if !v212 { sound = false; thread.fault(3, 2i64 as u64, v173 as u64); }
            if v212 && sound { array0.store(2i64, v211); }
            let v213: bool = v171 <= v172;
            let v214: i64 = v171 as i64;
            let v215: f32 = v172 as f32;
            let v216: i32 = f32::to_bits(v215) as i32;
            let v217: i64 = v216 as i64;
            let v218: i64 = if v213 { v214 } else { v217 };
            let v219: bool = (3i64 as u64) < (v173 as u64);
            if !v219 { sound = false; thread.fault(4, 3i64 as u64, v173 as u64); }
            if v219 && sound { array0.store(3i64, v218); }
            let v220: f64 = f64::abs(v171);
            let v221: f64 = f64::sqrt(v220);
            let v222: f64 = -(v172);
            let v223: f64 = f64::copysign(v221, v222);
            let v224: f64 = rt::cpu::Float::greatest(v171, v172);
            let v225: f64 = v223 / v224;
            let v226: bool = (0i64 as u64) < (v174 as u64);
            if !v226 { sound = false; thread.fault(5, 0i64 as u64, v174 as u64); }
            if v226 && sound { array1.store(0i64, v225); }
            let v227: f64 = f64::floor(v171);
            let v228: f64 = f64::ceil(v172);
            let v229: f64 = v227 + v228;
            let v230: f64 = f64::trunc(v171);
            let v231: f64 = v229 - v230;
            let v232: bool = (0i64 as u64) < (v175 as u64);
            if !v232 { sound = false; thread.fault(6, 0i64 as u64, v175 as u64); }
            let v233: u16 = if v232 { array2.load::<u16>(0i64) } else { 0u16 };
            let v234: f32 = rt::cpu::from_half(v233);
            let v235: f64 = v234 as f64;
            let v236: f64 = v231 + v235;
            let v237: bool = (1i64 as u64) < (v174 as u64);
            if !v237 { sound = false; thread.fault(7, 1i64 as u64, v174 as u64); }
            if v237 && sound { array1.store(1i64, v236); }
            let v238: u16 = rt::cpu::to_half(v172 as f64);
            let v239: bool = (1i64 as u64) < (v175 as u64);
            if !v239 { sound = false; thread.fault(8, 1i64 as u64, v175 as u64); }
            if v239 && sound { array2.store(1i64, v238); }
            break 'l6;
        };
    })
}

pub const SITES: &[rt::Site] = &[
    rt::Site { file: "tests/snapshots.py", line: 28, calls: &[], cause: rt::Cause::Raise { exception: "ZeroDivisionError", message: "integer division or modulo by zero" } },
    rt::Site { file: "tests/snapshots.py", line: 28, calls: &[], cause: rt::Cause::Index { array: "ints", arguments: &[], axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 29, calls: &[], cause: rt::Cause::Index { array: "ints", arguments: &[], axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 30, calls: &[], cause: rt::Cause::Index { array: "ints", arguments: &[], axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 31, calls: &[], cause: rt::Cause::Index { array: "ints", arguments: &[], axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 32, calls: &[], cause: rt::Cause::Index { array: "floats", arguments: &[], axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 33, calls: &[], cause: rt::Cause::Index { array: "halves", arguments: &[], axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 33, calls: &[], cause: rt::Cause::Index { array: "floats", arguments: &[], axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 34, calls: &[], cause: rt::Cause::Index { array: "halves", arguments: &[], axis: 0, unsigned: false } },
];
