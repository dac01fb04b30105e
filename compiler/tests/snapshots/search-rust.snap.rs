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
        let v203: i64 = word1;
        let v204: i64 = word2;
        let v205: i64 = word3;
        let v206: i32 = word5;
        let v207: i64 = word7;
        array2.clear(64);
        'l46: {
            let mut v209 = 0i64;
            let mut v210 = 1i64;
            let mut next47 = 0i64;
            'l47: while next47 < v203 {
                let v208: i64 = next47;
                next47 = i64::wrapping_add(next47, 1i64);
                let v211: i64 = i64::wrapping_add(v204, -1i64);
                'l48: {
                    let mut next49 = v211;
                    'l49: while next49 > -1i64 {
                        let v212: i64 = next49;
                        next49 = i64::wrapping_add(next49, -1i64);
                        let v213: i64 = i64::wrapping_mul(v205, v208);
                        let v214: i64 = i64::wrapping_add(v212, v213);
                        let v215: i32 = array0.load::<i32>(v214);
                        let v216: i64 = v215 as i64;
                        let v217: i64 = v206 as i64;
                        let v218: bool = v216 == v217;
                        if v218 {
                            break 'l48;
                        }
                        let v219: i64 = if v216 < 0 { i64::wrapping_add(v216, 64i64) } else { v216 };
                        let v220: bool = (v219 as u64) < (64i64 as u64);
                        if !v220 { sound = false; thread.fault(4, v216 as u64, 64i64 as u64); }
                        if v220 { array2.store(v219, true as u8); }
                        continue 'l49;
                    }
                    continue 'l47;
                };
                let (v225, v226): (i64, i64) = 'l50: {
                    let mut v221 = v209;
                    let mut v222 = v210;
                    'l51: loop {
                        turns = u32::wrapping_add(turns, 1);
                        if turns % 1024 == 0 && thread.grid.has_faulted() { return; }
                        let v223: bool = v208 <= v222;
                        if v223 {
                            break 'l50 (v221, v222);
                        }
                        let v224: i64 = i64::wrapping_add(v221, v222);
                        (v221, v222) = (v222, v224);
                        continue 'l51;
                    }
                };
                let v227: bool = (v225 as u64) < (64i64 as u64);
                if !v227 { sound = false; thread.fault(5, v225 as u64, 64i64 as u64); }
                let v228: bool = if v227 { array2.load::<u8>(v225) != 0 } else { false };
                if v228 {
                    let v229: bool = (v225 as u64) < (3i64 as u64);
                    if !v229 { sound = false; thread.fault(6, v225 as u64, 3i64 as u64); }
                    let v230: f32 = if v229 { array3.load::<f32>(v225) } else { 0.0f32 };
                    let v231: bool = (v226 as u64) < (64i64 as u64);
                    if !v231 { sound = false; thread.fault(7, v226 as u64, 64i64 as u64); }
                    let v232: bool = if v231 { array2.load::<u8>(v226) != 0 } else { false };
                    let v233: f64 = v230 as f64;
                    rt::cpu::print(&[rt::cpu::Piece::Text("row "), rt::cpu::Piece::Integer(v208 as i128), rt::cpu::Piece::Text(" has "), rt::cpu::Piece::Float(v233), rt::cpu::Piece::Text(" "), rt::cpu::Piece::Bool(v232), rt::cpu::Piece::Text("\n")]);
                    break 'l46;
                }
                (v209, v210) = (v225, v226);
                continue 'l47;
            }
            let v234: i64 = v206 as i64;
            let v235: bool = v209 != v234;
            if !v235 { sound = false; thread.fault(8, 0i64 as u64, 0i64 as u64); }
            if sound { array1.store(i64::wrapping_add(v207, -1), v209); }
            break 'l46;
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
        let v160: i64 = word1;
        let v161: i64 = word2;
        let v162: i64 = word3;
        let v163: i64 = word4;
        let v164: i32 = word5;
        let v165: i64 = word7;
        array2.clear(64);
        'l40: {
            let mut v167 = 0i64;
            let mut v168 = 1i64;
            let mut next41 = 0i64;
            'l41: while next41 < v160 {
                let v166: i64 = next41;
                next41 = i64::wrapping_add(next41, 1i64);
                let v169: i64 = i64::wrapping_add(v161, -1i64);
                'l42: {
                    let mut next43 = v169;
                    'l43: while next43 > -1i64 {
                        let v170: i64 = next43;
                        next43 = i64::wrapping_add(next43, -1i64);
                        let v171: i64 = i64::wrapping_mul(v162, v166);
                        let v172: i64 = i64::wrapping_mul(v163, v170);
                        let v173: i64 = i64::wrapping_add(v171, v172);
                        let v174: i32 = array0.load::<i32>(v173);
                        let v175: i64 = v174 as i64;
                        let v176: i64 = v164 as i64;
                        let v177: bool = v175 == v176;
                        if v177 {
                            break 'l42;
                        }
                        let v178: i64 = if v175 < 0 { i64::wrapping_add(v175, 64i64) } else { v175 };
                        let v179: bool = (v178 as u64) < (64i64 as u64);
                        if !v179 { sound = false; thread.fault(4, v175 as u64, 64i64 as u64); }
                        if v179 { array2.store(v178, true as u8); }
                        continue 'l43;
                    }
                    continue 'l41;
                };
                let (v184, v185): (i64, i64) = 'l44: {
                    let mut v180 = v167;
                    let mut v181 = v168;
                    'l45: loop {
                        turns = u32::wrapping_add(turns, 1);
                        if turns % 1024 == 0 && thread.grid.has_faulted() { return; }
                        let v182: bool = v166 <= v181;
                        if v182 {
                            break 'l44 (v180, v181);
                        }
                        let v183: i64 = i64::wrapping_add(v180, v181);
                        (v180, v181) = (v181, v183);
                        continue 'l45;
                    }
                };
                let v186: i64 = if v184 < 0 { i64::wrapping_add(v184, 64i64) } else { v184 };
                let v187: bool = (v186 as u64) < (64i64 as u64);
                if !v187 { sound = false; thread.fault(5, v184 as u64, 64i64 as u64); }
                let v188: bool = if v187 { array2.load::<u8>(v186) != 0 } else { false };
                if v188 {
                    let v189: i64 = if v184 < 0 { i64::wrapping_add(v184, 3i64) } else { v184 };
                    let v190: bool = (v189 as u64) < (3i64 as u64);
                    if !v190 { sound = false; thread.fault(6, v184 as u64, 3i64 as u64); }
                    let v191: f32 = if v190 { array3.load::<f32>(v189) } else { 0.0f32 };
                    let v192: bool = (v185 as u64) < (64i64 as u64);
                    if !v192 { sound = false; thread.fault(7, v185 as u64, 64i64 as u64); }
                    let v193: bool = if v192 { array2.load::<u8>(v185) != 0 } else { false };
                    let v194: f64 = v191 as f64;
                    rt::cpu::print(&[rt::cpu::Piece::Text("row "), rt::cpu::Piece::Integer(v166 as i128), rt::cpu::Piece::Text(" has "), rt::cpu::Piece::Float(v194), rt::cpu::Piece::Text(" "), rt::cpu::Piece::Bool(v193), rt::cpu::Piece::Text("\n")]);
                    break 'l40;
                }
                (v167, v168) = (v184, v185);
                continue 'l41;
            }
            let v195: i64 = v164 as i64;
            let v196: bool = v167 != v195;
            if !v196 { sound = false; thread.fault(8, 0i64 as u64, 0i64 as u64); }
            let v197: i64 = i64::wrapping_add(v165, -1i64);
            let v198: bool = (v197 as u64) < (v165 as u64);
            if !v198 { sound = false; thread.fault(9, -1i64 as u64, v165 as u64); }
            if v198 && sound { array1.store(i64::wrapping_add(v165, -1), v167); }
            break 'l40;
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
