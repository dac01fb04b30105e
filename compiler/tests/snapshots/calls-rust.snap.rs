pub fn select(words: &[u64], geometry: &rt::Geometry) -> rt::Choice {
    let missed = "";
    let (met0, said0) = (rt::cpu::is_small(&words[4..5], &words[5..5], 1, 2130706432), "small(x)");
    let (met1, said1) = (rt::cpu::is_not_negative(&[&[-2], &[1, words[4] as i64 as i128]]), "2 <= len(x)");
    let missed = if !met0 { said0 } else if !met1 { said1 } else { return rt::Choice { version: 0, name: "proved", missed } };
    let missed = if !met0 { said0 } else { return rt::Choice { version: 1, name: "small", missed } };
    rt::Choice { version: 2, name: "general", missed }
}

pub fn select_for_cpu(words: &[u64], geometry: &rt::Geometry) -> rt::Choice {
    let missed = "";
    let (met0, said0) = (rt::cpu::is_small(&words[4..5], &words[5..5], 1, 2130706432), "small(x)");
    let (met1, said1) = (rt::cpu::is_not_negative(&[&[-2], &[1, words[4] as i64 as i128]]), "2 <= len(x)");
    let missed = if !met0 { said0 } else if !met1 { said1 } else { return rt::Choice { version: 0, name: "proved", missed } };
    let missed = if !met0 { said0 } else { return rt::Choice { version: 1, name: "small", missed } };
    rt::Choice { version: 2, name: "general", missed }
}

pub fn derive(words: &mut [u64], geometry: &rt::Geometry) {
}

pub unsafe fn cpu(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let version = [version0, version1, version2][select_for_cpu(words, geometry).version];
    unsafe { version(words, geometry) }
}

unsafe fn version0(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let word1 = words[4] as i64;
    let shape = *geometry;
    let array0 = rt::cpu::Writable::new(words[3]);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 128, local_bytes: 3584, work: 8729 });
    grid.run_tasks(&move |thread, seat| rt::cpu::task(#[inline(always)] async move { unsafe {
        let mut local2 = [0u128; 192];
        let array2 = rt::cpu::Exclusive::new(&raw mut local2 as *mut u8);
        let mut local3 = [0u128; 32];
        let array3 = rt::cpu::Exclusive::new(&raw mut local3 as *mut u8);
        let mut sound = true;
        let (mut iterations, mut counted) = (0u32, 0u32);
        let v311: i64 = word1;
        let v312: f32 = array0.load::<f32>(0i32 as i64);
        let v313: f32 = function0(thread, &seat, shape, v312).await;
        let (v314, v315): (f64, bool) = function1(v313);
        let v316: f32 = array0.load::<f32>(1i32 as i64);
        let v317: f32 = function0(thread, &seat, shape, v316).await;
        let (v318, v319): (f64, bool) = function1(v317);
        let v320: f64 = if v315 { v314 } else { v318 };
        let v321: u32 = v311 as u32;
        let v322: u32 = rt::cpu::Integer::floor_rem(v321, 12u32);
        let v323: i32 = v322 as i32;
        let v324: i64 = v322 as i64;
        let v325: bool = v323 == 0i32;
        let v345: i64 = 'l28: {
            if v325 {
                break 'l28 12i64;
            }
            let v326: u32 = rt::cpu::Integer::floor_rem(12u32, v322);
            let v327: i64 = v326 as i64;
            array3.store(0i32 as i64, 0i32);
            array2.store(128i32 as i64, v324);
            array2.store(256i32 as i64, v327);
            let v344: i64 = 'l29: {
                let mut v328 = 1i32;
                let mut v329 = 0i32;
                let mut v330 = 0i64;
                let mut last30 = ::core::option::Option::None;
                'l30: loop {
                    iterations = u32::wrapping_add(iterations, 1);
                    if iterations % 64 == 0 { seat.pause_at([v328 as u64, v329 as u64, v330 as u64], &mut last30).await; }
                    if iterations % 1024 == 0 && thread.grid.has_faulted() { return; }
                    let v331: bool = v328 == 1i32;
                    if v331 {
                        let v332: i64 = array2.load::<i64>(i64::wrapping_add(v329 as i64, 256));
                        let v333: i64 = array2.load::<i64>(i64::wrapping_add(v329 as i64, 128));
                        let v334: bool = v332 == 0i64;
                        if v334 {
                            last30 = ::core::option::Option::None;
                            array2.store(v329 as i64, v333);
                            (v328, v330) = (2i32, 0i64);
                            continue 'l30;
                        }
                        let v335: bool = v332 != 0i64;
                        if !v335 { sound = false; thread.fault(8, 0i64 as u64, 0i64 as u64); }
                        let v336: i64 = rt::cpu::Integer::floor_rem(v333, v332);
                        let v337: i32 = i32::wrapping_add(v329, 1i32);
                        let v338: bool = 128i32 <= v337;
                        if v338 {
                            if !false { sound = false; thread.fault(9, 0i64 as u64, 0i64 as u64); }
                            break 'l29 0i64;
                        }
                        last30 = ::core::option::Option::None;
                        array3.store(i64::wrapping_add(v329 as i64, 1), 3i32);
                        array2.store(i64::wrapping_add(v329 as i64, 129), v332);
                        array2.store(i64::wrapping_add(v329 as i64, 257), v336);
                        (v328, v329, v330) = (1i32, v337, 0i64);
                        continue 'l30;
                    }
                    let v339: bool = v328 == 2i32;
                    if v339 {
                        let v340: i32 = array3.load::<i32>(v329 as i64);
                        let v341: i64 = array2.load::<i64>(v329 as i64);
                        let v342: i32 = i32::wrapping_add(v329, -1i32);
                        (v328, v329, v330) = (v340, v342, v341);
                        continue 'l30;
                    }
                    let v343: bool = v328 == 3i32;
                    if v343 {
                        last30 = ::core::option::Option::None;
                        array2.store(v329 as i64, v330);
                        (v328, v330) = (2i32, 0i64);
                        continue 'l30;
                    }
                    break 'l29 v330;
                }
            };
            break 'l28 v344;
        };
        let v346: i64 = if v345 < 0 { i64::wrapping_add(v345, v311) } else { v345 };
        let v347: bool = (v346 as u64) < (v311 as u64);
        if !v347 { sound = false; thread.fault(10, v345 as u64, v311 as u64); }
        let v348: f32 = v320 as f32;
        let v349: i32 = v346 as i32;
        if v347 && sound { array0.store(v349 as i64, v348); }
    }}))
}

unsafe fn version1(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let word1 = words[4] as i64;
    let shape = *geometry;
    let array0 = rt::cpu::Writable::new(words[3]);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 128, local_bytes: 3584, work: 8734 });
    grid.run_tasks(&move |thread, seat| rt::cpu::task(#[inline(always)] async move { unsafe {
        let mut local2 = [0u128; 192];
        let array2 = rt::cpu::Exclusive::new(&raw mut local2 as *mut u8);
        let mut local3 = [0u128; 32];
        let array3 = rt::cpu::Exclusive::new(&raw mut local3 as *mut u8);
        let mut sound = true;
        let (mut iterations, mut counted) = (0u32, 0u32);
        let v284: i64 = word1;
        let v285: i32 = v284 as i32;
        let v286: bool = (0i32 as u32) < (v285 as u32);
        if !v286 { sound = false; thread.fault(0, 0i64 as u64, v284 as u64); }
        let v287: f32 = if v286 { array0.load::<f32>(0i32 as i64) } else { 0.0f32 };
        let v288: f32 = function0(thread, &seat, shape, v287).await;
        let (v289, v290): (f64, bool) = function1(v288);
        let v291: bool = (1i32 as u32) < (v285 as u32);
        if !v291 { sound = false; thread.fault(3, 1i64 as u64, v284 as u64); }
        let v292: f32 = if v291 { array0.load::<f32>(1i32 as i64) } else { 0.0f32 };
        let v293: f32 = function0(thread, &seat, shape, v292).await;
        let (v294, v295): (f64, bool) = function1(v293);
        let v296: f64 = if v290 { v289 } else { v294 };
        let v297: u32 = v284 as u32;
        let v298: u32 = rt::cpu::Integer::floor_rem(v297, 12u32);
        let v299: i32 = v298 as i32;
        let v300: i64 = v298 as i64;
        let v301: bool = v299 == 0i32;
        let v321: i64 = 'l25: {
            if v301 {
                break 'l25 12i64;
            }
            let v302: u32 = rt::cpu::Integer::floor_rem(12u32, v298);
            let v303: i64 = v302 as i64;
            array3.store(0i32 as i64, 0i32);
            array2.store(128i32 as i64, v300);
            array2.store(256i32 as i64, v303);
            let v320: i64 = 'l26: {
                let mut v304 = 1i32;
                let mut v305 = 0i32;
                let mut v306 = 0i64;
                let mut last27 = ::core::option::Option::None;
                'l27: loop {
                    iterations = u32::wrapping_add(iterations, 1);
                    if iterations % 64 == 0 { seat.pause_at([v304 as u64, v305 as u64, v306 as u64], &mut last27).await; }
                    if iterations % 1024 == 0 && thread.grid.has_faulted() { return; }
                    let v307: bool = v304 == 1i32;
                    if v307 {
                        let v308: i64 = array2.load::<i64>(i64::wrapping_add(v305 as i64, 256));
                        let v309: i64 = array2.load::<i64>(i64::wrapping_add(v305 as i64, 128));
                        let v310: bool = v308 == 0i64;
                        if v310 {
                            last27 = ::core::option::Option::None;
                            array2.store(v305 as i64, v309);
                            (v304, v306) = (2i32, 0i64);
                            continue 'l27;
                        }
                        let v311: bool = v308 != 0i64;
                        if !v311 { sound = false; thread.fault(8, 0i64 as u64, 0i64 as u64); }
                        let v312: i64 = rt::cpu::Integer::floor_rem(v309, v308);
                        let v313: i32 = i32::wrapping_add(v305, 1i32);
                        let v314: bool = 128i32 <= v313;
                        if v314 {
                            if !false { sound = false; thread.fault(9, 0i64 as u64, 0i64 as u64); }
                            break 'l26 0i64;
                        }
                        last27 = ::core::option::Option::None;
                        array3.store(i64::wrapping_add(v305 as i64, 1), 3i32);
                        array2.store(i64::wrapping_add(v305 as i64, 129), v308);
                        array2.store(i64::wrapping_add(v305 as i64, 257), v312);
                        (v304, v305, v306) = (1i32, v313, 0i64);
                        continue 'l27;
                    }
                    let v315: bool = v304 == 2i32;
                    if v315 {
                        let v316: i32 = array3.load::<i32>(v305 as i64);
                        let v317: i64 = array2.load::<i64>(v305 as i64);
                        let v318: i32 = i32::wrapping_add(v305, -1i32);
                        (v304, v305, v306) = (v316, v318, v317);
                        continue 'l27;
                    }
                    let v319: bool = v304 == 3i32;
                    if v319 {
                        last27 = ::core::option::Option::None;
                        array2.store(v305 as i64, v306);
                        (v304, v306) = (2i32, 0i64);
                        continue 'l27;
                    }
                    break 'l26 v306;
                }
            };
            break 'l25 v320;
        };
        let v322: i64 = if v321 < 0 { i64::wrapping_add(v321, v284) } else { v321 };
        let v323: bool = (v322 as u64) < (v284 as u64);
        if !v323 { sound = false; thread.fault(10, v321 as u64, v284 as u64); }
        let v324: f32 = v296 as f32;
        let v325: i32 = v322 as i32;
        if v323 && sound { array0.store(v325 as i64, v324); }
    }}))
}

unsafe fn version2(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let word1 = words[4] as i64;
    let shape = *geometry;
    let array0 = rt::cpu::Writable::new(words[3]);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 128, local_bytes: 3584, work: 8733 });
    grid.run_tasks(&move |thread, seat| rt::cpu::task(#[inline(always)] async move { unsafe {
        let mut local2 = [0u128; 192];
        let array2 = rt::cpu::Exclusive::new(&raw mut local2 as *mut u8);
        let mut local3 = [0u128; 32];
        let array3 = rt::cpu::Exclusive::new(&raw mut local3 as *mut u8);
        let mut sound = true;
        let (mut iterations, mut counted) = (0u32, 0u32);
        let v195: i64 = word1;
        let v196: bool = (0i64 as u64) < (v195 as u64);
        if !v196 { sound = false; thread.fault(0, 0i64 as u64, v195 as u64); }
        let v197: f32 = if v196 { array0.load::<f32>(0i64) } else { 0.0f32 };
        let v198: f32 = function0(thread, &seat, shape, v197).await;
        let (v199, v200): (f64, bool) = function1(v198);
        let v201: bool = (1i64 as u64) < (v195 as u64);
        if !v201 { sound = false; thread.fault(3, 1i64 as u64, v195 as u64); }
        let v202: f32 = if v201 { array0.load::<f32>(1i64) } else { 0.0f32 };
        let v203: f32 = function0(thread, &seat, shape, v202).await;
        let (v204, v205): (f64, bool) = function1(v203);
        let v206: f64 = if v200 { v199 } else { v204 };
        let v207: u64 = v195 as u64;
        let v208: u64 = rt::cpu::Integer::floor_rem(v207, 12u64);
        let v209: i32 = v208 as i32;
        let v210: i64 = v208 as i64;
        let v211: bool = v209 == 0i32;
        let v232: i64 = 'l19: {
            if v211 {
                break 'l19 12i64;
            }
            let v212: u32 = v208 as u32;
            let v213: u32 = rt::cpu::Integer::floor_rem(12u32, v212);
            let v214: i64 = v213 as i64;
            array3.store(0i32 as i64, 0i32);
            array2.store(128i32 as i64, v210);
            array2.store(256i32 as i64, v214);
            let v231: i64 = 'l20: {
                let mut v215 = 1i32;
                let mut v216 = 0i32;
                let mut v217 = 0i64;
                let mut last21 = ::core::option::Option::None;
                'l21: loop {
                    iterations = u32::wrapping_add(iterations, 1);
                    if iterations % 64 == 0 { seat.pause_at([v215 as u64, v216 as u64, v217 as u64], &mut last21).await; }
                    if iterations % 1024 == 0 && thread.grid.has_faulted() { return; }
                    let v218: bool = v215 == 1i32;
                    if v218 {
                        let v219: i64 = array2.load::<i64>(i64::wrapping_add(v216 as i64, 256));
                        let v220: i64 = array2.load::<i64>(i64::wrapping_add(v216 as i64, 128));
                        let v221: bool = v219 == 0i64;
                        if v221 {
                            last21 = ::core::option::Option::None;
                            array2.store(v216 as i64, v220);
                            (v215, v217) = (2i32, 0i64);
                            continue 'l21;
                        }
                        let v222: bool = v219 != 0i64;
                        if !v222 { sound = false; thread.fault(8, 0i64 as u64, 0i64 as u64); }
                        let v223: i64 = rt::cpu::Integer::floor_rem(v220, v219);
                        let v224: i32 = i32::wrapping_add(v216, 1i32);
                        let v225: bool = 128i32 <= v224;
                        if v225 {
                            if !false { sound = false; thread.fault(9, 0i64 as u64, 0i64 as u64); }
                            break 'l20 0i64;
                        }
                        last21 = ::core::option::Option::None;
                        array3.store(i64::wrapping_add(v216 as i64, 1), 3i32);
                        array2.store(i64::wrapping_add(v216 as i64, 129), v219);
                        array2.store(i64::wrapping_add(v216 as i64, 257), v223);
                        (v215, v216, v217) = (1i32, v224, 0i64);
                        continue 'l21;
                    }
                    let v226: bool = v215 == 2i32;
                    if v226 {
                        let v227: i32 = array3.load::<i32>(v216 as i64);
                        let v228: i64 = array2.load::<i64>(v216 as i64);
                        let v229: i32 = i32::wrapping_add(v216, -1i32);
                        (v215, v216, v217) = (v227, v229, v228);
                        continue 'l21;
                    }
                    let v230: bool = v215 == 3i32;
                    if v230 {
                        last21 = ::core::option::Option::None;
                        array2.store(v216 as i64, v217);
                        (v215, v217) = (2i32, 0i64);
                        continue 'l21;
                    }
                    break 'l20 v217;
                }
            };
            break 'l19 v231;
        };
        let v233: i64 = if v232 < 0 { i64::wrapping_add(v232, v195) } else { v232 };
        let v234: bool = (v233 as u64) < (v195 as u64);
        if !v234 { sound = false; thread.fault(10, v232 as u64, v195 as u64); }
        let v235: f32 = v206 as f32;
        if v234 && sound { array0.store(v233, v235); }
    }}))
}

// rotated
async unsafe fn function0(thread: rt::cpu::Thread<'_>, seat: &rt::cpu::Seat, shape: rt::Geometry, argument0: f32) -> f32 {
    unsafe {
        let array1 = thread.shared.skip(0);
        let v31: f32 = argument0;
        let v32: i32 = thread.lane as i32;
        array1.store(v32 as i64, v31);
        seat.barrier(false).await;
        let v33: i32 = i32::wrapping_add(v32, 1i32);
        let v34: i32 = v33 & 31i32;
        let v35: f32 = array1.load::<f32>(v34 as i64);
        seat.barrier(false).await;
        v35
    }
}

// cubic
unsafe fn function1(argument0: f32) -> (f64, bool) {
    rt::cpu::outlined(#[inline(always)] move || unsafe {
        let v41: f32 = argument0;
        let v42: f64 = v41 as f64;
        let v43: f64 = f64::mul_add(v42, 2.0f64, 3.0f64);
        let v44: f64 = f64::mul_add(v43, v42, 5.0f64);
        let v45: f64 = f64::mul_add(v44, v42, 7.0f64);
        let v46: f64 = v42 - 1.0f64;
        let v47: f64 = v42 + 1.0f64;
        let v48: f64 = v46 * v47;
        let v49: f64 = v42 - 2.0f64;
        let v50: f64 = v48 * v49;
        let v51: bool = 0.0f64 < v50;
        (v45, v51)
    })
}

pub const SITES: &[rt::Site] = &[
    rt::Site { file: "tests/snapshots.py", line: 115, calls: &[], cause: rt::Cause::Index { array: "x", arguments: &[], axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 102, calls: &[("tests/snapshots.py", 115)], cause: rt::Cause::Index { array: "seats", arguments: &[], axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 104, calls: &[("tests/snapshots.py", 115)], cause: rt::Cause::Index { array: "seats", arguments: &[], axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 116, calls: &[], cause: rt::Cause::Index { array: "x", arguments: &[], axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 102, calls: &[("tests/snapshots.py", 116)], cause: rt::Cause::Index { array: "seats", arguments: &[], axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 104, calls: &[("tests/snapshots.py", 116)], cause: rt::Cause::Index { array: "seats", arguments: &[], axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 110, calls: &[("tests/snapshots.py", 117)], cause: rt::Cause::Raise { exception: "ZeroDivisionError", message: "integer division or modulo by zero" } },
    rt::Site { file: "tests/snapshots.py", line: 110, calls: &[("tests/snapshots.py", 110), ("tests/snapshots.py", 117)], cause: rt::Cause::Raise { exception: "ZeroDivisionError", message: "integer division or modulo by zero" } },
    rt::Site { file: "tests/snapshots.py", line: 110, calls: &[("tests/snapshots.py", 110), ("tests/snapshots.py", 110), ("tests/snapshots.py", 117)], cause: rt::Cause::Raise { exception: "ZeroDivisionError", message: "integer division or modulo by zero" } },
    rt::Site { file: "tests/snapshots.py", line: 110, calls: &[("tests/snapshots.py", 110), ("tests/snapshots.py", 110), ("tests/snapshots.py", 117)], cause: rt::Cause::Raise { exception: "RecursionError", message: "the recursion is past the limit of 128 nested calls" } },
    rt::Site { file: "tests/snapshots.py", line: 117, calls: &[], cause: rt::Cause::Index { array: "x", arguments: &[], axis: 0, unsigned: false } },
];
