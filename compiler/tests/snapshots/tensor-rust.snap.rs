pub fn select(words: &[u64], geometry: &rt::Geometry) -> usize {
    if rt::cpu::is_compact(&words[4..6], &words[6..8], 1, 2130706432)
        && rt::cpu::is_compact(&words[9..10], &words[10..10], 1, 2130706432)
        && rt::cpu::is_not_negative(&[&[-1, words[3] as i128], &[16, (words[3] as i128 + 0).div_euclid(16) as i128]])
        && rt::cpu::is_not_negative(&[&[-1, words[5] as i64 as i128], &[8, (words[5] as i64 as i128 + 0).div_euclid(8) as i128]])
        && rt::cpu::is_not_negative(&[&[-1, words[6] as i64 as i128], &[8, (words[6] as i64 as i128 + 0).div_euclid(8) as i128]])
        && rt::cpu::is_not_negative(&[&[-1, words[8] as i128], &[16, (words[8] as i128 + 0).div_euclid(16) as i128]])
        && rt::cpu::is_not_negative(&[&[-1, words[9] as i64 as i128], &[4, (words[9] as i64 as i128 + 0).div_euclid(4) as i128]])
    {
        return 0;
    }
    if rt::cpu::is_compact(&words[4..6], &words[6..8], 1, 2130706432)
        && rt::cpu::is_compact(&words[9..10], &words[10..10], 1, 2130706432)
    {
        return 1;
    }
    2
}

pub unsafe fn cpu(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    unsafe { version0(words, geometry) }
}

unsafe fn version0(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let word1 = words[4] as i64;
    let word2 = words[5] as i64;
    let word3 = words[6] as i64;
    let word4 = words[7] as i64;
    let word6 = words[9] as i64;
    let shape = *geometry;
    let array0 = rt::cpu::ReadOnly::new(words[3]);
    let array1 = rt::cpu::Writable::new(words[8]);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 512, local_bytes: 0, work: 234 });
    grid.run_tasks(&move |thread, seat| rt::cpu::task(#[inline(always)] async move { unsafe {
        let array2 = thread.shared.skip(0);
        let mut sound = true;
        let mut turns = 0u32;
        let v278: i32 = shape.block[0] as i32;
        let v279: i32 = shape.block[1] as i32;
        let v280: i32 = i32::wrapping_mul(v278, v279);
        let v281: i32 = shape.block[2] as i32;
        let v282: i32 = i32::wrapping_mul(v280, v281);
        let v283: i32 = v282 & 31i32;
        let v284: bool = v283 != 0i32;
        'l9: {
            if v284 {
                if !false { sound = false; thread.fault(1, 0i64 as u64, 0i64 as u64); }
                break 'l9;
            }
            let v285: i64 = word1;
            let v286: i64 = word2;
            let v287: i64 = word3;
            let v288: i64 = word4;
            let v289: i64 = word6;
            let v290: i32 = thread.lane as i32;
            let v291: i64 = v290 as i64;
            let mut next10 = 0i64;
            'l10: while next10 < 1i64 {
                let v292: i64 = next10;
                next10 = i64::wrapping_add(next10, 1i64);
                let v293: i64 = i64::wrapping_mul(v292, 16i64);
                let v294: i64 = v291 & 1i64;
                let v295: i64 = v291 >> 1u32;
                let v296: i64 = i64::wrapping_mul(v294, 8i64);
                let mut next11 = 0i64;
                'l11: while next11 < 8i64 {
                    let v297: i64 = next11;
                    next11 = i64::wrapping_add(next11, 1i64);
                    let v298: i64 = i64::wrapping_sub(v285, v295);
                    let v299: bool = v293 < v298;
                    let v300: i64 = i64::wrapping_sub(v286, v296);
                    let v301: bool = v297 < v300;
                    let v302: bool = v299 & v301;
                    let v303: i64 = i64::wrapping_mul(v287, v295);
                    let v304: i64 = i64::wrapping_mul(v288, v296);
                    let v305: i64 = i64::wrapping_add(v303, v304);
                    let v306: i64 = i64::wrapping_mul(v287, v293);
                    let v307: i64 = i64::wrapping_mul(v288, v297);
                    let v308: i64 = i64::wrapping_add(v306, v307);
                    let v309: i64 = i64::wrapping_add(v305, v308);
                    let v310: u16 = if v302 { array0.load::<u16>(v309) } else { 0u16 };
                    let v311: i64 = i64::wrapping_mul(v295, 16i64);
                    let v312: i64 = i64::wrapping_add(v296, v311);
                    let v313: i64 = i64::wrapping_mul(v292, 256i64);
                    let v314: i64 = i64::wrapping_add(v297, v313);
                    let v315: i64 = i64::wrapping_add(v312, v314);
                    array2.store(v315, v310);
                    continue 'l11;
                }
                continue 'l10;
            }
            seat.warp_barrier(4294967295u32).await;
            let v316: i64 = v291 >> 3u32;
            let v317: i64 = v291 & 7i64;
            let v318: i64 = v316 & 1i64;
            let v319: i64 = i64::wrapping_mul(v318, 8i64);
            let v320: i64 = v316 >> 1u32;
            let v321: i64 = i64::wrapping_mul(v320, 8i64);
            let v322: i64 = i64::wrapping_add(v317, v319);
            let v323: i64 = i64::wrapping_mul(v322, 16i64);
            let v324: i64 = i64::wrapping_add(v321, v323);
            let v325: u16 = array2.load::<u16>(v324);
            let v326: u16 = array2.load::<u16>(i64::wrapping_add(v324, 1));
            let v327: u16 = array2.load::<u16>(i64::wrapping_add(v324, 2));
            let v328: u16 = array2.load::<u16>(i64::wrapping_add(v324, 3));
            let v329: u16 = array2.load::<u16>(i64::wrapping_add(v324, 4));
            let v330: u16 = array2.load::<u16>(i64::wrapping_add(v324, 5));
            let v331: u16 = array2.load::<u16>(i64::wrapping_add(v324, 6));
            let v332: u16 = array2.load::<u16>(i64::wrapping_add(v324, 7));
            let (v333, v334, v335, v336): (u32, u32, u32, u32) = seat.distribute(thread.lane, false, [v325, v326, v327, v328, v329, v330, v331, v332]).await.into();
            let v337: i64 = i64::wrapping_mul(v291, 8i64);
            let v338: i64 = i64::wrapping_sub(v289, v337);
            let v339: i64 = if v338 > 0i64 { v338 } else { 0i64 };
            let (v340, v341, v342, v343, v344, v345, v346, v347): (f32, f32, f32, f32, f32, f32, f32, f32) = seat.matrix_product(thread.lane, [v333, v334, v335, v336], [v333, v334, v335, v336], [0.0f32, 0.0f32, 0.0f32, 0.0f32, 0.0f32, 0.0f32, 0.0f32, 0.0f32]).await.into();
            let v348: bool = 0i64 < v339;
            if v348 && sound { array1.store(v337, v340); }
            let v349: bool = 1i64 < v339;
            if v349 && sound { array1.store(i64::wrapping_add(v337, 1), v341); }
            let v350: bool = 2i64 < v339;
            if v350 && sound { array1.store(i64::wrapping_add(v337, 2), v342); }
            let v351: bool = 3i64 < v339;
            if v351 && sound { array1.store(i64::wrapping_add(v337, 3), v343); }
            let v352: bool = 4i64 < v339;
            if v352 && sound { array1.store(i64::wrapping_add(v337, 4), v344); }
            let v353: bool = 5i64 < v339;
            if v353 && sound { array1.store(i64::wrapping_add(v337, 5), v345); }
            let v354: bool = 6i64 < v339;
            if v354 && sound { array1.store(i64::wrapping_add(v337, 6), v346); }
            let v355: bool = 7i64 < v339;
            if v355 && sound { array1.store(i64::wrapping_add(v337, 7), v347); }
            break 'l9;
        };
    }}))
}

pub const SITES: &[rt::Site] = &[
    rt::Site { file: "tests/snapshots.py", line: 82, cause: rt::Cause::Raise { exception: "ValueError", message: "`thread` must be from 0 to `threads - 1`" } },
    rt::Site { file: "tests/snapshots.py", line: 86, cause: rt::Cause::Raise { exception: "ValueError", message: "`cuda.mma` needs a block of whole warps" } },
];
