use ::core::option::Option::*;

pub fn select(words: &[u64], geometry: &rt::Geometry) -> rt::Choice {
    let missed = "";
    let (met0, said0) = (rt::cpu::is_small(&words[8..9], &words[9..9], 1, 2130706432), "small(ints)");
    let (met1, said1) = (rt::cpu::is_small(&words[10..11], &words[11..11], 1, 2130706432), "small(floats)");
    let (met2, said2) = (rt::cpu::is_small(&words[12..13], &words[13..13], 1, 2130706432), "small(halves)");
    let (met3, said3) = (rt::cpu::is_not_negative(&[&[-1], &[1, words[4] as i64 as i128]]), "1 <= b");
    let (met4, said4) = (rt::cpu::is_not_negative(&[&[-4], &[1, words[8] as i64 as i128]]), "4 <= len(ints)");
    let (met5, said5) = (rt::cpu::is_not_negative(&[&[-3], &[1, words[10] as i64 as i128]]), "3 <= len(floats)");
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
    let (met5, said5) = (rt::cpu::is_not_negative(&[&[-3], &[1, words[10] as i64 as i128]]), "3 <= len(floats)");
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
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 0, work: 169 });
    grid.run(#[inline(always)] move |thread| unsafe {
        let mut sound = true;
        let (mut iterations, mut counted) = (0u32, 0u32);
        let v434: i32 = thread.block[0] as i32;
        let v435: i32 = shape.grid[0] as i32;
        let v436: i32 = thread.index[0] as i32;
        let v437: i32 = shape.block[0] as i32;
        let v438: i32 = word10;
        let v439: i32 = i32::wrapping_add(v435, -1i32);
        let v440: i32 = i32::wrapping_sub(v437, v438);
        let v441: bool = v434 == v439;
        let v442: bool = v440 <= v436;
        let v443: bool = v441 & v442;
        'l11: {
            if v443 {
                break 'l11;
            }
            let v444: i64 = word0;
            let v445: i64 = word1;
            let v446: f64 = word2;
            let v447: f64 = word3;
            let v451: i64 = rt::cpu::Integer::floor_div(v444, v445);
            let v452: i64 = rt::cpu::Integer::floor_rem(v444, v445);
            let v453: i64 = i64::wrapping_sub(v451, v452);
            let v454: i64 = i64::wrapping_neg(v444);
            let v455: i64 = i64::wrapping_mul(v453, v454);
            if sound { array0.store(0i64, v455); }
            let v456: i64 = if v444 < v445 { v444 } else { v445 };
            let v457: i64 = !v445;
            let v458: i64 = v456 & v457;
            let v459: u64 = v445 as u64;
            let v460: u64 = if v459 < 64u64 { v459 } else { 64u64 };
            let v461: u32 = v460 as u32;
            let v462: i64 = i64::unbounded_shl(v444, v461);
            let v463: i64 = v458 | v462;
            let v464: i64 = if v444 > v445 { v444 } else { v445 };
            let v465: i64 = v464 >> 3u32;
            let v466: i64 = v463 ^ v465;
            if sound { array0.store(1i64, v466); }
            let v467: u64 = v444 as u64;
            let v468: i32 = u64::count_ones(v467) as i32;
            let v469: i64 = v468 as i64;
            let v470: i32 = u64::leading_zeros(v459) as i32;
            let v471: i64 = v470 as i64;
            let v472: i64 = i64::wrapping_add(v469, v471);
            let v473: u64 = u64::reverse_bits(v467);
            let v474: i64 = v473 as i64;
            let v475: i64 = i64::wrapping_add(v472, v474);
            let v476: i64 = rt::cpu::Integer::mul_high(v444, v445);
            let v477: i64 = i64::wrapping_add(v475, v476);
            let v478: u32 = v444 as u32;
            let v479: u32 = v445 as u32;
            let v480: u32 = rt::cpu::permute_bytes(v478, v479, v479);
            let v481: i32 = v480 as i32;
            let v482: i64 = v481 as i64;
            let v483: i64 = i64::wrapping_add(v477, v482);
            if sound { array0.store(2i64, v483); }
            let v484: bool = v446 <= v447;
            let v485: i64 = v446 as i64;
            let v486: f32 = v447 as f32;
            let v487: i32 = f32::to_bits(v486) as i32;
            let v488: i64 = v487 as i64;
            let v489: i64 = if v484 { v485 } else { v488 };
            if sound { array0.store(3i64, v489); }
            let v490: f64 = f64::abs(v446);
            let v491: f64 = f64::sqrt(v490);
            let v492: f64 = -(v447);
            let v493: f64 = f64::copysign(v491, v492);
            let v494: f64 = rt::cpu::Float::greatest(v446, v447);
            let v495: f64 = v493 / v494;
            if sound { array1.store(0i64, v495); }
            let v496: f64 = f64::floor(v446);
            let v497: f64 = f64::ceil(v447);
            let v498: f64 = v496 + v497;
            let v499: f64 = f64::trunc(v446);
            let v500: f64 = v498 - v499;
            let v501: u16 = array2.load::<u16>(0i64);
            let v502: f32 = rt::cpu::from_half(v501);
            let v503: f64 = v502 as f64;
            let v504: f64 = v500 + v503;
            if sound { array1.store(1i64, v504); }
            let v505: f32 = v446 as f32;
            let v506: bool = 1.1754944e-38f32 <= v505;
            let v507: bool = v505 < f32::from_bits(0x7f800000);
            let v508: bool = v506 & v507;
            let v509: bool = !v508;
            let v510: bool = v509;
            let v511: f32 = v505 * 1.8446744e19f32;
            let v512: f32 = if v510 { v511 } else { v505 };
            let v513: u32 = f32::to_bits(v512) as u32;
            let v514: i64 = v513 as i64;
            let v515: i64 = i64::wrapping_add(v514, -1060439283i64);
            let v516: i64 = v515 & -8388608i64;
            let v517: i32 = v516 as i32;
            let v518: i64 = v517 as i64;
            let v519: i64 = i64::wrapping_sub(v514, v518);
            let v520: u32 = v519 as u32;
            let v521: f32 = f32::from_bits(v520 as u32);
            let v522: f32 = v521 - 1.0f32;
            let v523: f32 = v517 as f32;
            let mut v525 = 1.0f64;
            let mut v526 = 2.0f64;
            let mut next12 = 0i64;
            'l12: while next12 < 5i64 {
                let v524: i64 = next12;
                next12 = i64::wrapping_add(next12, 1i64);
                let v528: u32 = v524 as u32;
                let v529: u64 = u64::unbounded_shr(23u64, v528);
                let v530: u64 = v529 & 1u64;
                let v531: bool = v530 != 0u64;
                let v532: f64 = v525 * v526;
                let v533: f64 = if v531 { v532 } else { v525 };
                let v534: f64 = v526 * v526;
                (v525, v526) = (v533, v534);
                continue 'l12;
            }
            let v535: f64 = 1.0f64 / v525;
            let v536: f32 = if v510 { -64.0f32 } else { 0.0f32 };
            let v537: f32 = v535 as f32;
            let v538: f32 = f32::mul_add(v523, v537, v536);
            let v539: f32 = v522 * v522;
            let v540: f32 = f32::mul_add(-0.07621332f32, v522, 0.12907867f32);
            let v541: f32 = f32::mul_add(v540, v522, -0.13244903f32);
            let v542: f32 = f32::mul_add(v541, v522, 0.14181308f32);
            let v543: f32 = f32::mul_add(v542, v522, -0.16608755f32);
            let v544: f32 = f32::mul_add(v543, v522, 0.20001997f32);
            let v545: f32 = f32::mul_add(v544, v522, -0.250016f32);
            let v546: f32 = f32::mul_add(v545, v522, 0.33333325f32);
            let v547: f32 = f32::mul_add(v546, v522, -0.49999988f32);
            let v548: f32 = f32::mul_add(v539, v547, v522);
            let v549: f32 = f32::mul_add(v538, 0.6931472f32, v548);
            let v550: bool = 0.0f32 < v505;
            let v551: f32 = if v507 { v549 } else { v505 };
            let v552: bool = v505 == 0.0f32;
            let v553: f32 = if v552 { f32::from_bits(0xff800000) } else { f32::from_bits(0x7fc00000) };
            let v554: f32 = if v550 { v551 } else { v553 };
            let v555: f32 = if v510 { v554 } else { v549 };
            let v556: f32 = f32::sqrt(v486);
            let v557: f32 = v555 / v556;
            let v558: f64 = v557 as f64;
            if sound { array1.store(2i64, v558); }
            let v559: u16 = rt::cpu::to_half(v447 as f64);
            if sound { array2.store(1i64, v559); }
            break 'l11;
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
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 0, work: 192 });
    grid.run(#[inline(always)] move |thread| unsafe {
        let mut sound = true;
        let (mut iterations, mut counted) = (0u32, 0u32);
        let v307: i32 = thread.block[0] as i32;
        let v308: i32 = shape.grid[0] as i32;
        let v309: i32 = thread.index[0] as i32;
        let v310: i32 = shape.block[0] as i32;
        let v311: i32 = word10;
        let v312: i32 = i32::wrapping_add(v308, -1i32);
        let v313: i32 = i32::wrapping_sub(v310, v311);
        let v314: bool = v307 == v312;
        let v315: bool = v313 <= v309;
        let v316: bool = v314 & v315;
        'l10: {
            if v316 {
                break 'l10;
            }
            let v317: i64 = word0;
            let v318: i64 = word1;
            let v319: f64 = word2;
            let v320: f64 = word3;
            let v321: i64 = word5;
            let v322: i64 = word7;
            let v323: i64 = word9;
            let v324: bool = v318 != 0i64;
            if !v324 { sound = false; thread.fault(0, 0i64 as u64, 0i64 as u64); }
            let v325: i64 = rt::cpu::Integer::floor_div(v317, v318);
            let v326: i64 = rt::cpu::Integer::floor_rem(v317, v318);
            let v327: i64 = i64::wrapping_sub(v325, v326);
            let v328: i64 = i64::wrapping_neg(v317);
            let v329: i64 = i64::wrapping_mul(v327, v328);
            let v330: bool = (0i64 as u64) < (v321 as u64);
            if !v330 { sound = false; thread.fault(1, 0i64 as u64, v321 as u64); }
            if v330 && sound { array0.store(0i64, v329); }
            let v331: i64 = if v317 < v318 { v317 } else { v318 };
            let v332: i64 = !v318;
            let v333: i64 = v331 & v332;
            let v334: u64 = v318 as u64;
            let v335: u64 = if v334 < 64u64 { v334 } else { 64u64 };
            let v336: u32 = v335 as u32;
            let v337: i64 = i64::unbounded_shl(v317, v336);
            let v338: i64 = v333 | v337;
            let v339: i64 = if v317 > v318 { v317 } else { v318 };
            let v340: i64 = v339 >> 3u32;
            let v341: i64 = v338 ^ v340;
            let v342: bool = (1i64 as u64) < (v321 as u64);
            if !v342 { sound = false; thread.fault(2, 1i64 as u64, v321 as u64); }
            if v342 && sound { array0.store(1i64, v341); }
            let v343: u64 = v317 as u64;
            let v344: i32 = u64::count_ones(v343) as i32;
            let v345: i64 = v344 as i64;
            let v346: i32 = u64::leading_zeros(v334) as i32;
            let v347: i64 = v346 as i64;
            let v348: i64 = i64::wrapping_add(v345, v347);
            let v349: u64 = u64::reverse_bits(v343);
            let v350: i64 = v349 as i64;
            let v351: i64 = i64::wrapping_add(v348, v350);
            let v352: i64 = rt::cpu::Integer::mul_high(v317, v318);
            let v353: i64 = i64::wrapping_add(v351, v352);
            let v354: u32 = v317 as u32;
            let v355: u32 = v318 as u32;
            let v356: u32 = rt::cpu::permute_bytes(v354, v355, v355);
            let v357: i32 = v356 as i32;
            let v358: i64 = v357 as i64;
            let v359: i64 = i64::wrapping_add(v353, v358);
            let v360: bool = (2i64 as u64) < (v321 as u64);
            if !v360 { sound = false; thread.fault(3, 2i64 as u64, v321 as u64); }
            if v360 && sound { array0.store(2i64, v359); }
            let v361: bool = v319 <= v320;
            let v362: i64 = v319 as i64;
            let v363: f32 = v320 as f32;
            let v364: i32 = f32::to_bits(v363) as i32;
            let v365: i64 = v364 as i64;
            let v366: i64 = if v361 { v362 } else { v365 };
            let v367: bool = (3i64 as u64) < (v321 as u64);
            if !v367 { sound = false; thread.fault(4, 3i64 as u64, v321 as u64); }
            if v367 && sound { array0.store(3i64, v366); }
            let v368: f64 = f64::abs(v319);
            let v369: f64 = f64::sqrt(v368);
            let v370: f64 = -(v320);
            let v371: f64 = f64::copysign(v369, v370);
            let v372: f64 = rt::cpu::Float::greatest(v319, v320);
            let v373: f64 = v371 / v372;
            let v374: bool = (0i64 as u64) < (v322 as u64);
            if !v374 { sound = false; thread.fault(5, 0i64 as u64, v322 as u64); }
            if v374 && sound { array1.store(0i64, v373); }
            let v375: f64 = f64::floor(v319);
            let v376: f64 = f64::ceil(v320);
            let v377: f64 = v375 + v376;
            let v378: f64 = f64::trunc(v319);
            let v379: f64 = v377 - v378;
            let v380: bool = (0i64 as u64) < (v323 as u64);
            if !v380 { sound = false; thread.fault(6, 0i64 as u64, v323 as u64); }
            let v381: u16 = if v380 { array2.load::<u16>(0i64) } else { 0u16 };
            let v382: f32 = rt::cpu::from_half(v381);
            let v383: f64 = v382 as f64;
            let v384: f64 = v379 + v383;
            let v385: bool = (1i64 as u64) < (v322 as u64);
            if !v385 { sound = false; thread.fault(7, 1i64 as u64, v322 as u64); }
            if v385 && sound { array1.store(1i64, v384); }
            let v386: f32 = v319 as f32;
            let v387: bool = 1.1754944e-38f32 <= v386;
            let v388: bool = v386 < f32::from_bits(0x7f800000);
            let v389: bool = v387 & v388;
            let v390: bool = !v389;
            let v391: bool = v390;
            let v392: f32 = v386 * 1.8446744e19f32;
            let v393: f32 = if v391 { v392 } else { v386 };
            let v394: u32 = f32::to_bits(v393) as u32;
            let v395: i64 = v394 as i64;
            let v396: i64 = i64::wrapping_add(v395, -1060439283i64);
            let v397: i64 = v396 & -8388608i64;
            let v398: i32 = v397 as i32;
            let v399: i64 = v398 as i64;
            let v400: i64 = i64::wrapping_sub(v395, v399);
            let v401: u32 = v400 as u32;
            let v402: f32 = f32::from_bits(v401 as u32);
            let v403: f32 = v402 - 1.0f32;
            let v404: f32 = v398 as f32;
            let mut v406 = 1.0f64;
            let mut v407 = 2.0f64;
            let mut next11 = 0i64;
            'l11: while next11 < 5i64 {
                let v405: i64 = next11;
                next11 = i64::wrapping_add(next11, 1i64);
                let v409: u32 = v405 as u32;
                let v410: u64 = u64::unbounded_shr(23u64, v409);
                let v411: u64 = v410 & 1u64;
                let v412: bool = v411 != 0u64;
                let v413: f64 = v406 * v407;
                let v414: f64 = if v412 { v413 } else { v406 };
                let v415: f64 = v407 * v407;
                (v406, v407) = (v414, v415);
                continue 'l11;
            }
            let v416: f64 = 1.0f64 / v406;
            let v417: f32 = if v391 { -64.0f32 } else { 0.0f32 };
            let v418: f32 = v416 as f32;
            let v419: f32 = f32::mul_add(v404, v418, v417);
            let v420: f32 = v403 * v403;
            let v421: f32 = f32::mul_add(-0.07621332f32, v403, 0.12907867f32);
            let v422: f32 = f32::mul_add(v421, v403, -0.13244903f32);
            let v423: f32 = f32::mul_add(v422, v403, 0.14181308f32);
            let v424: f32 = f32::mul_add(v423, v403, -0.16608755f32);
            let v425: f32 = f32::mul_add(v424, v403, 0.20001997f32);
            let v426: f32 = f32::mul_add(v425, v403, -0.250016f32);
            let v427: f32 = f32::mul_add(v426, v403, 0.33333325f32);
            let v428: f32 = f32::mul_add(v427, v403, -0.49999988f32);
            let v429: f32 = f32::mul_add(v420, v428, v403);
            let v430: f32 = f32::mul_add(v419, 0.6931472f32, v429);
            let v431: bool = 0.0f32 < v386;
            let v432: f32 = if v388 { v430 } else { v386 };
            let v433: bool = v386 == 0.0f32;
            let v434: f32 = if v433 { f32::from_bits(0xff800000) } else { f32::from_bits(0x7fc00000) };
            let v435: f32 = if v431 { v432 } else { v434 };
            let v436: f32 = if v391 { v435 } else { v430 };
            let v437: f32 = f32::sqrt(v363);
            let v438: f32 = v436 / v437;
            let v439: bool = (2i64 as u64) < (v322 as u64);
            if !v439 { sound = false; thread.fault(8, 2i64 as u64, v322 as u64); }
            let v440: f64 = v438 as f64;
            if v439 && sound { array1.store(2i64, v440); }
            let v441: u16 = rt::cpu::to_half(v320 as f64);
            let v442: bool = (1i64 as u64) < (v323 as u64);
            if !v442 { sound = false; thread.fault(9, 1i64 as u64, v323 as u64); }
            if v442 && sound { array2.store(1i64, v441); }
            break 'l10;
        };
    })
}

pub const CONFIGURATION: rt::Configuration = rt::Configuration {
    name: "", applies: |words| Some(true), grid: |words| None,
    zeroed: &[], key: None, words: 17,
};

pub const SITES: &[rt::Site] = &[
    rt::Site { file: "tests/snapshots.py", line: 30, calls: &[], cause: rt::Cause::Raise { exception: "ZeroDivisionError", message: "integer division or modulo by zero" }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 30, calls: &[], cause: rt::Cause::Index { array: "ints", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 31, calls: &[], cause: rt::Cause::Index { array: "ints", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 32, calls: &[], cause: rt::Cause::Index { array: "ints", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 33, calls: &[], cause: rt::Cause::Index { array: "ints", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 34, calls: &[], cause: rt::Cause::Index { array: "floats", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 35, calls: &[], cause: rt::Cause::Index { array: "halves", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 35, calls: &[], cause: rt::Cause::Index { array: "floats", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 36, calls: &[], cause: rt::Cause::Index { array: "floats", arguments: &[], axis: 0, unsigned: false }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 37, calls: &[], cause: rt::Cause::Index { array: "halves", arguments: &[], axis: 0, unsigned: false }, tile: None },
];
