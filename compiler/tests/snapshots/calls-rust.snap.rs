use ::core::option::Option::*;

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
        let v389: i64 = word1;
        let v390: f32 = array0.load::<f32>(0i32 as i64);
        let v391: f32 = function0(thread, &seat, shape, v390).await;
        let (v392, v393): (f64, bool) = function1(v391);
        let v394: f32 = array0.load::<f32>(1i32 as i64);
        let v395: f32 = function0(thread, &seat, shape, v394).await;
        let (v396, v397): (f64, bool) = function1(v395);
        let v398: f64 = if v393 { v392 } else { v396 };
        let v399: u32 = v389 as u32;
        let v400: u32 = rt::cpu::Integer::floor_rem(v399, 12u32);
        let v401: i32 = v400 as i32;
        let v402: i64 = v400 as i64;
        let v403: bool = v401 == 0i32;
        let v423: i64 = 'l34: {
            if v403 {
                break 'l34 12i64;
            }
            let v404: u32 = rt::cpu::Integer::floor_rem(12u32, v400);
            let v405: i64 = v404 as i64;
            array3.store(0i32 as i64, 0i32);
            array2.store(128i32 as i64, v402);
            array2.store(256i32 as i64, v405);
            let v422: i64 = 'l35: {
                let mut v406 = 1i32;
                let mut v407 = 0i32;
                let mut v408 = 0i64;
                let mut last36 = ::core::option::Option::None;
                'l36: loop {
                    iterations = u32::wrapping_add(iterations, 1);
                    if iterations % 64 == 0 { seat.pause_at([v406 as u64, v407 as u64, v408 as u64], &mut last36).await; }
                    if iterations % 1024 == 0 && thread.grid.has_faulted() { return; }
                    let v409: bool = v406 == 1i32;
                    if v409 {
                        let v410: i64 = array2.load::<i64>(i64::wrapping_add(v407 as i64, 256));
                        let v411: i64 = array2.load::<i64>(i64::wrapping_add(v407 as i64, 128));
                        let v412: bool = v410 == 0i64;
                        if v412 {
                            last36 = ::core::option::Option::None;
                            array2.store(v407 as i64, v411);
                            (v406, v408) = (2i32, 0i64);
                            continue 'l36;
                        }
                        let v413: bool = v410 != 0i64;
                        if !v413 { sound = false; thread.fault(8, 0i64 as u64, 0i64 as u64); }
                        let v414: i64 = rt::cpu::Integer::floor_rem(v411, v410);
                        let v415: i32 = i32::wrapping_add(v407, 1i32);
                        let v416: bool = 128i32 <= v415;
                        if v416 {
                            if !false { sound = false; thread.fault(9, 0i64 as u64, 0i64 as u64); }
                            break 'l35 0i64;
                        }
                        last36 = ::core::option::Option::None;
                        array3.store(i64::wrapping_add(v407 as i64, 1), 3i32);
                        array2.store(i64::wrapping_add(v407 as i64, 129), v410);
                        array2.store(i64::wrapping_add(v407 as i64, 257), v414);
                        (v406, v407, v408) = (1i32, v415, 0i64);
                        continue 'l36;
                    }
                    let v417: bool = v406 == 2i32;
                    if v417 {
                        let v418: i32 = array3.load::<i32>(v407 as i64);
                        let v419: i64 = array2.load::<i64>(v407 as i64);
                        let v420: i32 = i32::wrapping_add(v407, -1i32);
                        (v406, v407, v408) = (v418, v420, v419);
                        continue 'l36;
                    }
                    let v421: bool = v406 == 3i32;
                    if v421 {
                        last36 = ::core::option::Option::None;
                        array2.store(v407 as i64, v408);
                        (v406, v408) = (2i32, 0i64);
                        continue 'l36;
                    }
                    break 'l35 v408;
                }
            };
            break 'l34 v422;
        };
        let v424: i64 = if v423 < 0 { i64::wrapping_add(v423, v389) } else { v423 };
        let v425: bool = (v424 as u64) < (v389 as u64);
        if !v425 { sound = false; thread.fault(10, v423 as u64, v389 as u64); }
        let v426: f32 = v398 as f32;
        let v427: i32 = v424 as i32;
        if v425 && sound { array0.store(v427 as i64, v426); }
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
        let v370: i64 = word1;
        let v371: i32 = v370 as i32;
        let v372: bool = (0i32 as u32) < (v371 as u32);
        if !v372 { sound = false; thread.fault(0, 0i32 as u64, v371 as u64); }
        let v373: f32 = if v372 { array0.load::<f32>(0i32 as i64) } else { 0.0f32 };
        let v374: f32 = function0(thread, &seat, shape, v373).await;
        let (v375, v376): (f64, bool) = function1(v374);
        let v377: bool = (1i32 as u32) < (v371 as u32);
        if !v377 { sound = false; thread.fault(3, 1i32 as u64, v371 as u64); }
        let v378: f32 = if v377 { array0.load::<f32>(1i32 as i64) } else { 0.0f32 };
        let v379: f32 = function0(thread, &seat, shape, v378).await;
        let (v380, v381): (f64, bool) = function1(v379);
        let v382: f64 = if v376 { v375 } else { v380 };
        let v383: u32 = v370 as u32;
        let v384: u32 = rt::cpu::Integer::floor_rem(v383, 12u32);
        let v385: i32 = v384 as i32;
        let v386: i64 = v384 as i64;
        let v387: bool = v385 == 0i32;
        let v407: i64 = 'l31: {
            if v387 {
                break 'l31 12i64;
            }
            let v388: u32 = rt::cpu::Integer::floor_rem(12u32, v384);
            let v389: i64 = v388 as i64;
            array3.store(0i32 as i64, 0i32);
            array2.store(128i32 as i64, v386);
            array2.store(256i32 as i64, v389);
            let v406: i64 = 'l32: {
                let mut v390 = 1i32;
                let mut v391 = 0i32;
                let mut v392 = 0i64;
                let mut last33 = ::core::option::Option::None;
                'l33: loop {
                    iterations = u32::wrapping_add(iterations, 1);
                    if iterations % 64 == 0 { seat.pause_at([v390 as u64, v391 as u64, v392 as u64], &mut last33).await; }
                    if iterations % 1024 == 0 && thread.grid.has_faulted() { return; }
                    let v393: bool = v390 == 1i32;
                    if v393 {
                        let v394: i64 = array2.load::<i64>(i64::wrapping_add(v391 as i64, 256));
                        let v395: i64 = array2.load::<i64>(i64::wrapping_add(v391 as i64, 128));
                        let v396: bool = v394 == 0i64;
                        if v396 {
                            last33 = ::core::option::Option::None;
                            array2.store(v391 as i64, v395);
                            (v390, v392) = (2i32, 0i64);
                            continue 'l33;
                        }
                        let v397: bool = v394 != 0i64;
                        if !v397 { sound = false; thread.fault(8, 0i64 as u64, 0i64 as u64); }
                        let v398: i64 = rt::cpu::Integer::floor_rem(v395, v394);
                        let v399: i32 = i32::wrapping_add(v391, 1i32);
                        let v400: bool = 128i32 <= v399;
                        if v400 {
                            if !false { sound = false; thread.fault(9, 0i64 as u64, 0i64 as u64); }
                            break 'l32 0i64;
                        }
                        last33 = ::core::option::Option::None;
                        array3.store(i64::wrapping_add(v391 as i64, 1), 3i32);
                        array2.store(i64::wrapping_add(v391 as i64, 129), v394);
                        array2.store(i64::wrapping_add(v391 as i64, 257), v398);
                        (v390, v391, v392) = (1i32, v399, 0i64);
                        continue 'l33;
                    }
                    let v401: bool = v390 == 2i32;
                    if v401 {
                        let v402: i32 = array3.load::<i32>(v391 as i64);
                        let v403: i64 = array2.load::<i64>(v391 as i64);
                        let v404: i32 = i32::wrapping_add(v391, -1i32);
                        (v390, v391, v392) = (v402, v404, v403);
                        continue 'l33;
                    }
                    let v405: bool = v390 == 3i32;
                    if v405 {
                        last33 = ::core::option::Option::None;
                        array2.store(v391 as i64, v392);
                        (v390, v392) = (2i32, 0i64);
                        continue 'l33;
                    }
                    break 'l32 v392;
                }
            };
            break 'l31 v406;
        };
        let v408: i64 = if v407 < 0 { i64::wrapping_add(v407, v370) } else { v407 };
        let v409: bool = (v408 as u64) < (v370 as u64);
        if !v409 { sound = false; thread.fault(10, v407 as u64, v370 as u64); }
        let v410: f32 = v382 as f32;
        let v411: i32 = v408 as i32;
        if v409 && sound { array0.store(v411 as i64, v410); }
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

pub const CONFIGURATION: rt::Configuration = rt::Configuration {
    name: "", applies: |words| Some(true), grid: |words| None,
    zeroed: &[], key: None, words: 5,
};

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
    rt::Site { file: "tests/snapshots.py", line: 129, calls: &[], cause: rt::Cause::Index { array: "x", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 116, calls: &[("tests/snapshots.py", 129)], cause: rt::Cause::Index { array: "seats", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 118, calls: &[("tests/snapshots.py", 129)], cause: rt::Cause::Index { array: "seats", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 130, calls: &[], cause: rt::Cause::Index { array: "x", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 116, calls: &[("tests/snapshots.py", 130)], cause: rt::Cause::Index { array: "seats", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 118, calls: &[("tests/snapshots.py", 130)], cause: rt::Cause::Index { array: "seats", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 124, calls: &[("tests/snapshots.py", 131)], cause: rt::Cause::Raise { exception: "ZeroDivisionError", message: "integer division or modulo by zero" }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 124, calls: &[("tests/snapshots.py", 124), ("tests/snapshots.py", 131)], cause: rt::Cause::Raise { exception: "ZeroDivisionError", message: "integer division or modulo by zero" }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 124, calls: &[("tests/snapshots.py", 124), ("tests/snapshots.py", 124), ("tests/snapshots.py", 131)], cause: rt::Cause::Raise { exception: "ZeroDivisionError", message: "integer division or modulo by zero" }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 124, calls: &[("tests/snapshots.py", 124), ("tests/snapshots.py", 124), ("tests/snapshots.py", 131)], cause: rt::Cause::Raise { exception: "RecursionError", message: "the recursion is past the limit of 128 nested calls" }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 131, calls: &[], cause: rt::Cause::Index { array: "x", arguments: &[], axis: 0, unsigned: false }, tile: None },
];
