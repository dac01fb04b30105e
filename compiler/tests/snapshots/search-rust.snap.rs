use ::core::option::Option::*;

pub fn select(words: &[u64], geometry: &rt::Geometry) -> rt::Choice {
    let missed = "";
    let (met0, said0) = (rt::cpu::is_small(&words[4..6], &words[6..8], 1, 2130706432), "small(rows)");
    let (met1, said1) = (rt::cpu::is_small(&words[10..11], &words[11..11], 1, 2130706432), "small(found)");
    let (met2, said2) = (words[7] as i64 == 1, "stride(rows, 1) == 1");
    let (met3, said3) = (rt::cpu::is_not_negative(&[&[-1], &[1, words[10] as i64 as i128]]), "1 <= len(found)");
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met2 { said2 } else if !met3 { said3 } else { return rt::Choice { version: 0, name: "proved", missed } };
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met3 { said3 } else { return rt::Choice { version: 1, name: "strided", missed } };
    let missed = if !met0 { said0 } else if !met1 { said1 } else { return rt::Choice { version: 2, name: "small", missed } };
    rt::Choice { version: 3, name: "general", missed }
}

pub fn select_for_cpu(words: &[u64], geometry: &rt::Geometry) -> rt::Choice {
    let missed = "";
    let (met0, said0) = (rt::cpu::is_small(&words[4..6], &words[6..8], 1, 2130706432), "small(rows)");
    let (met1, said1) = (rt::cpu::is_small(&words[10..11], &words[11..11], 1, 2130706432), "small(found)");
    let (met2, said2) = (words[7] as i64 == 1, "stride(rows, 1) == 1");
    let (met3, said3) = (rt::cpu::is_not_negative(&[&[-1], &[1, words[10] as i64 as i128]]), "1 <= len(found)");
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met2 { said2 } else if !met3 { said3 } else { return rt::Choice { version: 0, name: "proved", missed } };
    rt::Choice { version: 1, name: "general", missed }
}

pub fn derive(words: &mut [u64], geometry: &rt::Geometry) {
}

pub unsafe fn cpu(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let version = [version0, version1][select_for_cpu(words, geometry).version];
    unsafe { version(words, geometry) }
}

unsafe fn version0(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let word1 = words[4] as i64;
    let word2 = words[5] as i64;
    let word3 = words[6] as i64;
    let word5 = words[8] as i32;
    let word7 = words[10] as i64;
    let word8 = words[11] as i32;
    let shape = *geometry;
    let array0 = rt::cpu::ReadOnly::new(words[3]);
    let array1 = rt::cpu::Writable::new(words[9]);
    let array3 = rt::cpu::ReadOnly::table(&TABLE3.0);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 64, work: 1315610 });
    grid.run(#[inline(always)] move |thread| unsafe {
        let mut local2 = [0u128; 4];
        let array2 = rt::cpu::Exclusive::new(&raw mut local2 as *mut u8);
        let mut sound = true;
        let (mut iterations, mut counted) = (0u32, 0u32);
        let v213: i32 = thread.block[0] as i32;
        let v214: i32 = shape.grid[0] as i32;
        let v215: i32 = thread.index[0] as i32;
        let v216: i32 = shape.block[0] as i32;
        let v217: i32 = word8;
        let v218: i32 = i32::wrapping_add(v214, -1i32);
        let v219: i32 = i32::wrapping_sub(v216, v217);
        let v220: bool = v213 == v218;
        let v221: bool = v219 <= v215;
        let v222: bool = v220 & v221;
        'l47: {
            if v222 {
                break 'l47;
            }
            let v223: i64 = word1;
            let v224: i64 = word2;
            let v225: i64 = word3;
            let v226: i32 = word5;
            let v227: i64 = word7;
            array2.clear(64);
            'l48: {
                let mut v229 = 0i64;
                let mut v230 = 1i64;
                let mut next49 = 0i64;
                'l49: while next49 < v223 {
                    let v228: i64 = next49;
                    next49 = i64::wrapping_add(next49, 1i64);
                    counted = u32::wrapping_add(counted, 1);
                    if counted % 1024 == 0 && thread.grid.has_faulted() { return; }
                    let v231: i64 = i64::wrapping_add(v224, -1i64);
                    'l50: {
                        let mut next51 = v231;
                        'l51: while next51 > -1i64 {
                            let v232: i64 = next51;
                            next51 = i64::wrapping_add(next51, -1i64);
                            counted = u32::wrapping_add(counted, 1);
                            if counted % 1024 == 0 && thread.grid.has_faulted() { return; }
                            let v233: i64 = i64::wrapping_mul(v225, v228);
                            let v234: i64 = i64::wrapping_add(v232, v233);
                            let v235: i32 = array0.load::<i32>(v234);
                            let v236: i64 = v235 as i64;
                            let v237: i64 = v226 as i64;
                            let v238: bool = v236 == v237;
                            if v238 {
                                break 'l50;
                            }
                            let v239: i64 = if v236 < 0 { i64::wrapping_add(v236, 64i64) } else { v236 };
                            let v240: bool = (v239 as u64) < (64i64 as u64);
                            if !v240 { sound = false; thread.fault(4, v236 as u64, 64i64 as u64); }
                            if v240 { array2.store(v239, true as u8); }
                            continue 'l51;
                        }
                        continue 'l49;
                    };
                    let (v245, v246): (i64, i64) = 'l52: {
                        let mut v241 = v229;
                        let mut v242 = v230;
                        'l53: loop {
                            iterations = u32::wrapping_add(iterations, 1);
                            if iterations % 1024 == 0 && thread.grid.has_faulted() { return; }
                            let v243: bool = v228 <= v242;
                            if v243 {
                                break 'l52 (v241, v242);
                            }
                            let v244: i64 = i64::wrapping_add(v241, v242);
                            (v241, v242) = (v242, v244);
                            continue 'l53;
                        }
                    };
                    let v247: bool = (v245 as u64) < (64i64 as u64);
                    if !v247 { sound = false; thread.fault(5, v245 as u64, 64i64 as u64); }
                    let v248: bool = if v247 { array2.load::<u8>(v245) != 0 } else { false };
                    if v248 {
                        let v249: bool = (v245 as u64) < (3i64 as u64);
                        if !v249 { sound = false; thread.fault(6, v245 as u64, 3i64 as u64); }
                        let v250: f32 = if v249 { array3.load::<f32>(v245) } else { 0.0f32 };
                        let v251: bool = (v246 as u64) < (64i64 as u64);
                        if !v251 { sound = false; thread.fault(7, v246 as u64, 64i64 as u64); }
                        let v252: bool = if v251 { array2.load::<u8>(v246) != 0 } else { false };
                        let v253: f64 = v250 as f64;
                        rt::cpu::print(&[rt::cpu::Piece::Text("row "), rt::cpu::Piece::Integer(v228 as i128), rt::cpu::Piece::Text(" has "), rt::cpu::Piece::Float(v253), rt::cpu::Piece::Text(" "), rt::cpu::Piece::Bool(v252), rt::cpu::Piece::Text("\n")]);
                        break 'l48;
                    }
                    (v229, v230) = (v245, v246);
                    continue 'l49;
                }
                let v254: i64 = v226 as i64;
                let v255: bool = v229 != v254;
                if !v255 { sound = false; thread.fault(8, 0i64 as u64, 0i64 as u64); }
                if sound { array1.store(i64::wrapping_add(v227, -1), v229); }
                break 'l48;
            };
            break 'l47;
        };
    })
}

unsafe fn version1(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let word1 = words[4] as i64;
    let word2 = words[5] as i64;
    let word3 = words[6] as i64;
    let word4 = words[7] as i64;
    let word5 = words[8] as i32;
    let word7 = words[10] as i64;
    let word8 = words[11] as i32;
    let shape = *geometry;
    let array0 = rt::cpu::ReadOnly::new(words[3]);
    let array1 = rt::cpu::Writable::new(words[9]);
    let array3 = rt::cpu::ReadOnly::table(&TABLE3.0);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 64, work: 1381662 });
    grid.run(#[inline(always)] move |thread| unsafe {
        let mut local2 = [0u128; 4];
        let array2 = rt::cpu::Exclusive::new(&raw mut local2 as *mut u8);
        let mut sound = true;
        let (mut iterations, mut counted) = (0u32, 0u32);
        let v170: i32 = thread.block[0] as i32;
        let v171: i32 = shape.grid[0] as i32;
        let v172: i32 = thread.index[0] as i32;
        let v173: i32 = shape.block[0] as i32;
        let v174: i32 = word8;
        let v175: i32 = i32::wrapping_add(v171, -1i32);
        let v176: i32 = i32::wrapping_sub(v173, v174);
        let v177: bool = v170 == v175;
        let v178: bool = v176 <= v172;
        let v179: bool = v177 & v178;
        'l41: {
            if v179 {
                break 'l41;
            }
            let v180: i64 = word1;
            let v181: i64 = word2;
            let v182: i64 = word3;
            let v183: i64 = word4;
            let v184: i32 = word5;
            let v185: i64 = word7;
            array2.clear(64);
            'l42: {
                let mut v187 = 0i64;
                let mut v188 = 1i64;
                let mut next43 = 0i64;
                'l43: while next43 < v180 {
                    let v186: i64 = next43;
                    next43 = i64::wrapping_add(next43, 1i64);
                    counted = u32::wrapping_add(counted, 1);
                    if counted % 1024 == 0 && thread.grid.has_faulted() { return; }
                    let v189: i64 = i64::wrapping_add(v181, -1i64);
                    'l44: {
                        let mut next45 = v189;
                        'l45: while next45 > -1i64 {
                            let v190: i64 = next45;
                            next45 = i64::wrapping_add(next45, -1i64);
                            counted = u32::wrapping_add(counted, 1);
                            if counted % 1024 == 0 && thread.grid.has_faulted() { return; }
                            let v191: i64 = i64::wrapping_mul(v182, v186);
                            let v192: i64 = i64::wrapping_mul(v183, v190);
                            let v193: i64 = i64::wrapping_add(v191, v192);
                            let v194: i32 = array0.load::<i32>(v193);
                            let v195: i64 = v194 as i64;
                            let v196: i64 = v184 as i64;
                            let v197: bool = v195 == v196;
                            if v197 {
                                break 'l44;
                            }
                            let v198: i64 = if v195 < 0 { i64::wrapping_add(v195, 64i64) } else { v195 };
                            let v199: bool = (v198 as u64) < (64i64 as u64);
                            if !v199 { sound = false; thread.fault(4, v195 as u64, 64i64 as u64); }
                            if v199 { array2.store(v198, true as u8); }
                            continue 'l45;
                        }
                        continue 'l43;
                    };
                    let (v204, v205): (i64, i64) = 'l46: {
                        let mut v200 = v187;
                        let mut v201 = v188;
                        'l47: loop {
                            iterations = u32::wrapping_add(iterations, 1);
                            if iterations % 1024 == 0 && thread.grid.has_faulted() { return; }
                            let v202: bool = v186 <= v201;
                            if v202 {
                                break 'l46 (v200, v201);
                            }
                            let v203: i64 = i64::wrapping_add(v200, v201);
                            (v200, v201) = (v201, v203);
                            continue 'l47;
                        }
                    };
                    let v206: i64 = if v204 < 0 { i64::wrapping_add(v204, 64i64) } else { v204 };
                    let v207: bool = (v206 as u64) < (64i64 as u64);
                    if !v207 { sound = false; thread.fault(5, v204 as u64, 64i64 as u64); }
                    let v208: bool = if v207 { array2.load::<u8>(v206) != 0 } else { false };
                    if v208 {
                        let v209: i64 = if v204 < 0 { i64::wrapping_add(v204, 3i64) } else { v204 };
                        let v210: bool = (v209 as u64) < (3i64 as u64);
                        if !v210 { sound = false; thread.fault(6, v204 as u64, 3i64 as u64); }
                        let v211: f32 = if v210 { array3.load::<f32>(v209) } else { 0.0f32 };
                        let v212: bool = (v205 as u64) < (64i64 as u64);
                        if !v212 { sound = false; thread.fault(7, v205 as u64, 64i64 as u64); }
                        let v213: bool = if v212 { array2.load::<u8>(v205) != 0 } else { false };
                        let v214: f64 = v211 as f64;
                        rt::cpu::print(&[rt::cpu::Piece::Text("row "), rt::cpu::Piece::Integer(v186 as i128), rt::cpu::Piece::Text(" has "), rt::cpu::Piece::Float(v214), rt::cpu::Piece::Text(" "), rt::cpu::Piece::Bool(v213), rt::cpu::Piece::Text("\n")]);
                        break 'l42;
                    }
                    (v187, v188) = (v204, v205);
                    continue 'l43;
                }
                let v215: i64 = v184 as i64;
                let v216: bool = v187 != v215;
                if !v216 { sound = false; thread.fault(8, 0i64 as u64, 0i64 as u64); }
                let v217: i64 = i64::wrapping_add(v185, -1i64);
                let v218: bool = (v217 as u64) < (v185 as u64);
                if !v218 { sound = false; thread.fault(9, -1i64 as u64, v185 as u64); }
                if v218 && sound { array1.store(i64::wrapping_add(v185, -1), v187); }
                break 'l42;
            };
            break 'l41;
        };
    })
}

pub const CONFIGURATION: rt::Configuration = rt::Configuration {
    name: "", applies: |words| Some(true), grid: |words| None,
    zeroed: &[], key: None, words: 12,
};

static TABLE3: rt::cpu::Table<12> = rt::cpu::Table(*b"\x00\x00\x80>\x00\x00\x00?\x00\x00\x80>");

pub const SITES: &[rt::Site] = &[
    rt::Site { file: "tests/snapshots.py", line: 51, calls: &[], cause: rt::Cause::Index { array: "rows", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 51, calls: &[], cause: rt::Cause::Index { array: "rows", arguments: &[], axis: 1, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 53, calls: &[], cause: rt::Cause::Index { array: "rows", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 53, calls: &[], cause: rt::Cause::Index { array: "rows", arguments: &[], axis: 1, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 53, calls: &[], cause: rt::Cause::Index { array: "seen", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 58, calls: &[], cause: rt::Cause::Index { array: "seen", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 59, calls: &[], cause: rt::Cause::Index { array: "WEIGHTS", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 59, calls: &[], cause: rt::Cause::Index { array: "seen", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 61, calls: &[], cause: rt::Cause::Raise { exception: "AssertionError", message: "not found" }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 62, calls: &[], cause: rt::Cause::Index { array: "found", arguments: &[], axis: 0, unsigned: false }, tile: None },
];
