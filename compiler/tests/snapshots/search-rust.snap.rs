pub fn select(words: &[u64], geometry: &rt::Geometry) -> usize {
    if rt::cpu::is_compact(&words[4..6], &words[6..8], 1, 2130706432)
        && rt::cpu::is_compact(&words[10..11], &words[11..11], 1, 2130706432)
        && rt::cpu::is_not_negative(&[&[-1], &[1, words[10] as i64 as i128]])
    {
        return 0;
    }
    if rt::cpu::is_compact(&words[4..6], &words[6..8], 1, 2130706432)
        && rt::cpu::is_compact(&words[10..11], &words[11..11], 1, 2130706432)
    {
        return 1;
    }
    2
}

pub unsafe fn cpu(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    if rt::cpu::is_compact(&words[4..6], &words[6..8], 1, 2130706432)
        && rt::cpu::is_compact(&words[10..11], &words[11..11], 1, 2130706432)
        && rt::cpu::is_not_negative(&[&[-1], &[1, words[10] as i64 as i128]])
    {
        return unsafe { version0(words, geometry) };
    }
    unsafe { version1(words, geometry) }
}

unsafe fn version0(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let word1 = words[4] as i64;
    let word2 = words[5] as i64;
    let word3 = words[6] as i64;
    let word5 = words[8] as i32;
    let word7 = words[10] as i64;
    let shape = *geometry;
    let array0 = rt::cpu::ReadOnly::new(words[3]);
    let array1 = rt::cpu::Writable::new(words[9]);
    let array3 = rt::cpu::ReadOnly::table(&TABLE3.0);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 64, work: 1315596 });
    grid.run(#[inline(always)] move |thread| unsafe {
        let mut local2 = [0u128; 4];
        let array2 = rt::cpu::Exclusive::new(&raw mut local2 as *mut u8);
        let mut sound = true;
        let mut turns = 0u32;
        let v232: i64 = word1;
        let v233: i64 = word2;
        let v234: i64 = word3;
        let v235: i32 = word5;
        let v236: i64 = word7;
        array2.clear(64);
        'l49: {
            let mut v238 = 0i64;
            let mut v239 = 1i64;
            let mut next50 = 0i64;
            'l50: while next50 < v232 {
                let v237: i64 = next50;
                next50 = i64::wrapping_add(next50, 1i64);
                let v240: i64 = i64::wrapping_add(v233, -1i64);
                'l51: {
                    let mut next52 = v240;
                    'l52: while next52 > -1i64 {
                        let v241: i64 = next52;
                        next52 = i64::wrapping_add(next52, -1i64);
                        let v242: i64 = i64::wrapping_mul(v234, v237);
                        let v243: i64 = i64::wrapping_add(v241, v242);
                        let v244: i32 = array0.load::<i32>(v243);
                        let v245: i64 = v244 as i64;
                        let v246: i64 = v235 as i64;
                        let v247: bool = v245 == v246;
                        if v247 {
                            break 'l51;
                        }
                        let v248: i64 = if v245 < 0 { i64::wrapping_add(v245, 64i64) } else { v245 };
                        let v249: bool = (v248 as u64) < (64i64 as u64);
                        if !v249 { sound = false; thread.fault(4, v245 as u64, 64i64 as u64); }
                        if v249 { array2.store(v248, true as u8); }
                        continue 'l52;
                    }
                    continue 'l50;
                };
                let (v254, v255): (i64, i64) = 'l53: {
                    let mut v250 = v238;
                    let mut v251 = v239;
                    'l54: loop {
                        turns = u32::wrapping_add(turns, 1);
                        if turns % 1024 == 0 && thread.grid.has_faulted() { return; }
                        let v252: bool = v237 <= v251;
                        if v252 {
                            break 'l53 (v250, v251);
                        }
                        let v253: i64 = i64::wrapping_add(v250, v251);
                        (v250, v251) = (v251, v253);
                        continue 'l54;
                    }
                };
                let v256: bool = (v254 as u64) < (64i64 as u64);
                if !v256 { sound = false; thread.fault(5, v254 as u64, 64i64 as u64); }
                let v257: bool = if v256 { array2.load::<u8>(v254) != 0 } else { false };
                if v257 {
                    let v258: bool = (v254 as u64) < (3i64 as u64);
                    if !v258 { sound = false; thread.fault(6, v254 as u64, 3i64 as u64); }
                    let v259: f32 = if v258 { array3.load::<f32>(v254) } else { 0.0f32 };
                    let v260: bool = (v255 as u64) < (64i64 as u64);
                    if !v260 { sound = false; thread.fault(7, v255 as u64, 64i64 as u64); }
                    let v261: bool = if v260 { array2.load::<u8>(v255) != 0 } else { false };
                    let v262: f64 = v259 as f64;
                    rt::cpu::print(&[rt::cpu::Piece::Text("row "), rt::cpu::Piece::Integer(v237 as i128), rt::cpu::Piece::Text(" has "), rt::cpu::Piece::Float(v262), rt::cpu::Piece::Text(" "), rt::cpu::Piece::Bool(v261), rt::cpu::Piece::Text("\n")]);
                    break 'l49;
                }
                (v238, v239) = (v254, v255);
                continue 'l50;
            }
            let v263: i64 = v235 as i64;
            let v264: bool = v238 != v263;
            if !v264 { sound = false; thread.fault(8, 0i64 as u64, 0i64 as u64); }
            if sound { array1.store(i64::wrapping_add(v236, -1), v238); }
            break 'l49;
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
    let shape = *geometry;
    let array0 = rt::cpu::ReadOnly::new(words[3]);
    let array1 = rt::cpu::Writable::new(words[9]);
    let array3 = rt::cpu::ReadOnly::table(&TABLE3.0);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 64, work: 1381648 });
    grid.run(#[inline(always)] move |thread| unsafe {
        let mut local2 = [0u128; 4];
        let array2 = rt::cpu::Exclusive::new(&raw mut local2 as *mut u8);
        let mut sound = true;
        let mut turns = 0u32;
        let v189: i64 = word1;
        let v190: i64 = word2;
        let v191: i64 = word3;
        let v192: i64 = word4;
        let v193: i32 = word5;
        let v194: i64 = word7;
        array2.clear(64);
        'l43: {
            let mut v196 = 0i64;
            let mut v197 = 1i64;
            let mut next44 = 0i64;
            'l44: while next44 < v189 {
                let v195: i64 = next44;
                next44 = i64::wrapping_add(next44, 1i64);
                let v198: i64 = i64::wrapping_add(v190, -1i64);
                'l45: {
                    let mut next46 = v198;
                    'l46: while next46 > -1i64 {
                        let v199: i64 = next46;
                        next46 = i64::wrapping_add(next46, -1i64);
                        let v200: i64 = i64::wrapping_mul(v191, v195);
                        let v201: i64 = i64::wrapping_mul(v192, v199);
                        let v202: i64 = i64::wrapping_add(v200, v201);
                        let v203: i32 = array0.load::<i32>(v202);
                        let v204: i64 = v203 as i64;
                        let v205: i64 = v193 as i64;
                        let v206: bool = v204 == v205;
                        if v206 {
                            break 'l45;
                        }
                        let v207: i64 = if v204 < 0 { i64::wrapping_add(v204, 64i64) } else { v204 };
                        let v208: bool = (v207 as u64) < (64i64 as u64);
                        if !v208 { sound = false; thread.fault(4, v204 as u64, 64i64 as u64); }
                        if v208 { array2.store(v207, true as u8); }
                        continue 'l46;
                    }
                    continue 'l44;
                };
                let (v213, v214): (i64, i64) = 'l47: {
                    let mut v209 = v196;
                    let mut v210 = v197;
                    'l48: loop {
                        turns = u32::wrapping_add(turns, 1);
                        if turns % 1024 == 0 && thread.grid.has_faulted() { return; }
                        let v211: bool = v195 <= v210;
                        if v211 {
                            break 'l47 (v209, v210);
                        }
                        let v212: i64 = i64::wrapping_add(v209, v210);
                        (v209, v210) = (v210, v212);
                        continue 'l48;
                    }
                };
                let v215: i64 = if v213 < 0 { i64::wrapping_add(v213, 64i64) } else { v213 };
                let v216: bool = (v215 as u64) < (64i64 as u64);
                if !v216 { sound = false; thread.fault(5, v213 as u64, 64i64 as u64); }
                let v217: bool = if v216 { array2.load::<u8>(v215) != 0 } else { false };
                if v217 {
                    let v218: i64 = if v213 < 0 { i64::wrapping_add(v213, 3i64) } else { v213 };
                    let v219: bool = (v218 as u64) < (3i64 as u64);
                    if !v219 { sound = false; thread.fault(6, v213 as u64, 3i64 as u64); }
                    let v220: f32 = if v219 { array3.load::<f32>(v218) } else { 0.0f32 };
                    let v221: bool = (v214 as u64) < (64i64 as u64);
                    if !v221 { sound = false; thread.fault(7, v214 as u64, 64i64 as u64); }
                    let v222: bool = if v221 { array2.load::<u8>(v214) != 0 } else { false };
                    let v223: f64 = v220 as f64;
                    rt::cpu::print(&[rt::cpu::Piece::Text("row "), rt::cpu::Piece::Integer(v195 as i128), rt::cpu::Piece::Text(" has "), rt::cpu::Piece::Float(v223), rt::cpu::Piece::Text(" "), rt::cpu::Piece::Bool(v222), rt::cpu::Piece::Text("\n")]);
                    break 'l43;
                }
                (v196, v197) = (v213, v214);
                continue 'l44;
            }
            let v224: i64 = v193 as i64;
            let v225: bool = v196 != v224;
            if !v225 { sound = false; thread.fault(8, 0i64 as u64, 0i64 as u64); }
            let v226: i64 = i64::wrapping_add(v194, -1i64);
            let v227: bool = (v226 as u64) < (v194 as u64);
            if !v227 { sound = false; thread.fault(9, -1i64 as u64, v194 as u64); }
            if v227 && sound { array1.store(i64::wrapping_add(v194, -1), v196); }
            break 'l43;
        };
    })
}

static TABLE3: rt::cpu::Table<12> = rt::cpu::Table(*b"\x00\x00\x80>\x00\x00\x00?\x00\x00\x80>");

pub const SITES: &[rt::Site] = &[
    rt::Site { file: "tests/snapshots.py", line: 42, cause: rt::Cause::Index { array: "rows", axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 42, cause: rt::Cause::Index { array: "rows", axis: 1, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 44, cause: rt::Cause::Index { array: "rows", axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 44, cause: rt::Cause::Index { array: "rows", axis: 1, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 44, cause: rt::Cause::Index { array: "seen", axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 49, cause: rt::Cause::Index { array: "seen", axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 50, cause: rt::Cause::Index { array: "WEIGHTS", axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 50, cause: rt::Cause::Index { array: "seen", axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 52, cause: rt::Cause::Raise { exception: "AssertionError", message: "not found" } },
    rt::Site { file: "tests/snapshots.py", line: 53, cause: rt::Cause::Index { array: "found", axis: 0, unsigned: false } },
];
