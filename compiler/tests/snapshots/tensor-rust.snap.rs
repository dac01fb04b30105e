use ::core::option::Option::*;

pub fn select(words: &[u64], geometry: &rt::Geometry) -> rt::Choice {
    let missed = "";
    let (met0, said0) = (rt::cpu::is_small(&words[4..6], &words[6..8], 1, 2130706432), "small(a)");
    let (met1, said1) = (rt::cpu::is_small(&words[9..10], &words[10..10], 1, 2130706432), "small(c)");
    let (met2, said2) = (words[7] as i64 == 1, "stride(a, 1) == 1");
    let (met3, said3) = (rt::cpu::is_not_negative(&[&[-1, words[3] as i128], &[16, (words[3] as i128 + 0).div_euclid(16) as i128]]), "address(a) % 16 == 0");
    let (met4, said4) = (rt::cpu::is_not_negative(&[&[-1, words[5] as i64 as i128], &[8, (words[5] as i64 as i128 + 0).div_euclid(8) as i128]]), "a.shape[1] % 8 == 0");
    let (met5, said5) = (rt::cpu::is_not_negative(&[&[-1, words[6] as i64 as i128], &[8, (words[6] as i64 as i128 + 0).div_euclid(8) as i128]]), "stride(a, 0) % 8 == 0");
    let (met6, said6) = (rt::cpu::is_not_negative(&[&[-1, words[8] as i128], &[16, (words[8] as i128 + 0).div_euclid(16) as i128]]), "address(c) % 16 == 0");
    let (met7, said7) = (rt::cpu::is_not_negative(&[&[-1, words[9] as i64 as i128], &[4, (words[9] as i64 as i128 + 0).div_euclid(4) as i128]]), "len(c) % 4 == 0");
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met2 { said2 } else if !met3 { said3 } else if !met4 { said4 } else if !met5 { said5 } else if !met6 { said6 } else if !met7 { said7 } else { return rt::Choice { version: 0, name: "aligned", missed } };
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met2 { said2 } else { return rt::Choice { version: 1, name: "proved", missed } };
    let missed = if !met0 { said0 } else if !met1 { said1 } else { return rt::Choice { version: 2, name: "strided", missed } };
    rt::Choice { version: 3, name: "general", missed }
}

pub fn select_for_cpu(words: &[u64], geometry: &rt::Geometry) -> rt::Choice {
    let missed = "";
    rt::Choice { version: 0, name: "general", missed }
}

pub fn derive(words: &mut [u64], geometry: &rt::Geometry) {
}

pub unsafe fn cpu(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let version = [version0][select_for_cpu(words, geometry).version];
    unsafe { version(words, geometry) }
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
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 512, local_bytes: 0, work: 235 });
    grid.run_tasks(&move |thread, seat| rt::cpu::task(#[inline(always)] async move { unsafe {
        let array2 = thread.shared.skip(0);
        let mut sound = true;
        let (mut iterations, mut counted) = (0u32, 0u32);
        let v280: i32 = shape.block[0] as i32;
        let v281: i32 = shape.block[1] as i32;
        let v282: i32 = i32::wrapping_mul(v280, v281);
        let v283: i32 = shape.block[2] as i32;
        let v284: i32 = i32::wrapping_mul(v282, v283);
        let v285: i32 = v284 & 31i32;
        let v286: bool = v285 != 0i32;
        'l9: {
            if v286 {
                if !false { sound = false; thread.fault(0, 0i64 as u64, 0i64 as u64); }
                break 'l9;
            }
            let v287: i64 = word1;
            let v288: i64 = word2;
            let v289: i64 = word3;
            let v290: i64 = word4;
            let v291: i64 = word6;
            let v292: i32 = thread.lane as i32;
            let v293: i64 = v292 as i64;
            let mut next10 = 0i64;
            'l10: while next10 < 1i64 {
                let v294: i64 = next10;
                next10 = i64::wrapping_add(next10, 1i64);
                let v295: i64 = i64::wrapping_mul(v294, 16i64);
                let v296: i64 = v293 & 1i64;
                let v297: i64 = v293 >> 1u32;
                let v298: i64 = i64::wrapping_mul(v296, 8i64);
                let mut next11 = 0i64;
                'l11: while next11 < 8i64 {
                    let v299: i64 = next11;
                    next11 = i64::wrapping_add(next11, 1i64);
                    let v300: i64 = i64::wrapping_mul(v297, 16i64);
                    let v301: i64 = i64::wrapping_add(v298, v300);
                    let v302: i64 = i64::wrapping_mul(v294, 256i64);
                    let v303: i64 = i64::wrapping_add(v299, v302);
                    let v304: i64 = i64::wrapping_add(v301, v303);
                    let v305: i64 = i64::wrapping_sub(v287, v297);
                    let v306: bool = v295 < v305;
                    let v307: i64 = i64::wrapping_sub(v288, v298);
                    let v308: bool = v299 < v307;
                    let v309: bool = v306 & v308;
                    let v310: i64 = i64::wrapping_mul(v289, v297);
                    let v311: i64 = i64::wrapping_mul(v290, v298);
                    let v312: i64 = i64::wrapping_add(v310, v311);
                    let v313: i64 = i64::wrapping_mul(v289, v295);
                    let v314: i64 = i64::wrapping_mul(v290, v299);
                    let v315: i64 = i64::wrapping_add(v313, v314);
                    let v316: i64 = i64::wrapping_add(v312, v315);
                    let v317: u16 = if v309 { array0.load::<u16>(v316) } else { 0u16 };
                    array2.store(v304, v317);
                    continue 'l11;
                }
                continue 'l10;
            }
            seat.warp_barrier(4294967295u32).await;
            let v318: i64 = v293 >> 3u32;
            let v319: i64 = v293 & 7i64;
            let v320: i64 = v318 & 1i64;
            let v321: i64 = v318 >> 1u32;
            let v322: i64 = i64::wrapping_mul(v320, 8i64);
            let v323: i64 = i64::wrapping_mul(v321, 8i64);
            let v324: i64 = i64::wrapping_add(v319, v322);
            let v325: i64 = i64::wrapping_mul(v324, 16i64);
            let v326: i64 = i64::wrapping_add(v323, v325);
            let v327: u16 = array2.load::<u16>(v326);
            let v328: u16 = array2.load::<u16>(i64::wrapping_add(v326, 1));
            let v329: u16 = array2.load::<u16>(i64::wrapping_add(v326, 2));
            let v330: u16 = array2.load::<u16>(i64::wrapping_add(v326, 3));
            let v331: u16 = array2.load::<u16>(i64::wrapping_add(v326, 4));
            let v332: u16 = array2.load::<u16>(i64::wrapping_add(v326, 5));
            let v333: u16 = array2.load::<u16>(i64::wrapping_add(v326, 6));
            let v334: u16 = array2.load::<u16>(i64::wrapping_add(v326, 7));
            let (v335, v336, v337, v338): (u32, u32, u32, u32) = seat.distribute(thread.lane, false, [v327, v328, v329, v330, v331, v332, v333, v334]).await.into();
            let v339: i64 = i64::wrapping_mul(v293, 8i64);
            let v340: i64 = i64::wrapping_sub(v291, v339);
            let v341: i64 = if v340 > 0i64 { v340 } else { 0i64 };
            let (v342, v343, v344, v345): (f32, f32, f32, f32) = seat.half_product(rt::cpu::Half::F16, thread.lane, [v335, v336, v337, v338], [v335, v336], [0.0f32, 0.0f32, 0.0f32, 0.0f32]).await.into();
            let (v346, v347, v348, v349): (f32, f32, f32, f32) = seat.half_product(rt::cpu::Half::F16, thread.lane, [v335, v336, v337, v338], [v337, v338], [0.0f32, 0.0f32, 0.0f32, 0.0f32]).await.into();
            let v350: bool = 0i64 < v341;
            if v350 && sound { array1.store(v339, v342); }
            let v351: bool = 1i64 < v341;
            if v351 && sound { array1.store(i64::wrapping_add(v339, 1), v343); }
            let v352: bool = 2i64 < v341;
            if v352 && sound { array1.store(i64::wrapping_add(v339, 2), v344); }
            let v353: bool = 3i64 < v341;
            if v353 && sound { array1.store(i64::wrapping_add(v339, 3), v345); }
            let v354: bool = 4i64 < v341;
            if v354 && sound { array1.store(i64::wrapping_add(v339, 4), v346); }
            let v355: bool = 5i64 < v341;
            if v355 && sound { array1.store(i64::wrapping_add(v339, 5), v347); }
            let v356: bool = 6i64 < v341;
            if v356 && sound { array1.store(i64::wrapping_add(v339, 6), v348); }
            let v357: bool = 7i64 < v341;
            if v357 && sound { array1.store(i64::wrapping_add(v339, 7), v349); }
            break 'l9;
        };
    }}))
}

pub const CONFIGURATION: rt::Configuration = rt::Configuration {
    name: "", applies: |words| Some(true), grid: |words| None,
    zeroed: &[], key: None, words: 10,
};

pub const SITES: &[rt::Site] = &[
    rt::Site { file: "tests/snapshots.py", line: 95, calls: &[], cause: rt::Cause::Raise { exception: "ValueError", message: "`cuda.mma` needs a block of whole warps" }, tile: None },
    rt::Site { file: "tests/snapshots.py", line: 91, calls: &[], cause: rt::Cause::Raise { exception: "ValueError", message: "`thread` must be from 0 to `threads - 1`" }, tile: None },
];
