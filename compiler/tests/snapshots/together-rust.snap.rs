pub fn select(words: &[u64], geometry: &rt::Geometry) -> usize {
    if rt::cpu::is_compact(&words[4..5], &words[5..5], 1, 2130706432)
        && rt::cpu::is_compact(&words[6..7], &words[7..7], 1, 2130706432)
        && rt::cpu::is_not_negative(&[&[2147483648], &[-1, geometry.block[0] as i128, geometry.grid[0] as i128]])
        && rt::cpu::is_not_negative(&[&[1, words[4] as i64 as i128], &[-1, geometry.block[0] as i128, geometry.grid[0] as i128]])
        && rt::cpu::is_not_negative(&[&[-128], &[1, geometry.shared_bytes as i128]])
        && rt::cpu::is_not_negative(&[&[-1], &[1, words[4] as i64 as i128]])
        && rt::cpu::is_not_negative(&[&[-3], &[1, words[6] as i64 as i128]])
    {
        return 0;
    }
    if rt::cpu::is_compact(&words[4..5], &words[5..5], 1, 2130706432)
        && rt::cpu::is_compact(&words[6..7], &words[7..7], 1, 2130706432)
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
    let word3 = words[6] as i64;
    let shape = *geometry;
    let array0 = rt::cpu::Writable::new(words[3]);
    let array1 = rt::cpu::Writable::new(words[5]);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 128, local_bytes: 0, work: 2628 });
    grid.run_cooperative(&move |thread, seat| rt::cpu::task(#[inline(always)] async move { unsafe {
        let array2 = thread.shared.skip(0);
        let array3 = thread.shared.skip(128);
        let mut sound = true;
        let mut turns = 0u32;
        let v132: i64 = word1;
        let v133: i64 = word3;
        let v134: i32 = shape.shared_bytes as i32;
        let v135: i64 = v134 as i64;
        let v136: i64 = v135 >> 2u32;
        let v137: i32 = thread.lane as i32;
        let v138: i32 = thread.block[0] as i32;
        let v139: i64 = v138 as i64;
        let v140: i32 = thread.index[0] as i32;
        let v141: i64 = v140 as i64;
        let v142: i32 = shape.block[0] as i32;
        let v143: i64 = v142 as i64;
        let v144: i64 = i64::wrapping_mul(v139, v143);
        let v145: i64 = i64::wrapping_add(v141, v144);
        let v146: bool = (v145 as u64) < (v132 as u64);
        if !v146 { sound = false; thread.fault(0, v145 as u64, v132 as u64); }
        let v147: f32 = if v146 { array0.load::<f32>(v145) } else { 0.0f32 };
        let v148: i64 = v137 as i64;
        array2.store(v148, v147);
        let v149: i64 = v148 & 1i64;
        let v150: bool = v149 != 0i64;
        let v151: i32 = seat.barrier(v150).await as i32;
        let v152: bool = (v148 as u64) < (v136 as u64);
        if !v152 { sound = false; thread.fault(2, v148 as u64, v136 as u64); }
        if v152 { array3.store(v148, v151); }
        seat.barrier(false).await;
        let v153: i64 = i64::wrapping_sub(31i64, v148);
        let v154: f32 = array2.load::<f32>(v153);
        let v155: u32 = f32::to_bits(v154) as u32;
        let v156: u32 = seat.shuffle(4294967295u32, v155, thread.lane ^ (1u32 & 31)).await;
        let v157: f32 = f32::from_bits(v156 as u32);
        seat.warp_barrier(4294967295u32).await;
        let v158: u32 = seat.active_mask(1).await;
        let v159: bool = 0.0f32 < v157;
        let v160: u32 = seat.ballot(v158, v159).await;
        let v161: i32 = v160 as i32;
        let v162: bool = (0i64 as u64) < (v136 as u64);
        if !v162 { sound = false; thread.fault(4, 0i64 as u64, v136 as u64); }
        let v163: i32 = if v162 { array3.load::<i32>(0i64) } else { 0i32 };
        let v164: u32 = v163 as u32;
        let v165: u32 = seat.matching(4294967295u32, v164 as u64).await;
        let v166: i32 = v165 as i32;
        let v167: i64 = v161 as i64;
        let v168: i64 = v166 as i64;
        let v169: i64 = v167 & v168;
        let v170: bool = (0i64 as u64) < (v132 as u64);
        if !v170 { sound = false; thread.fault(5, 0i64 as u64, v132 as u64); }
        let v171: f32 = if v170 && sound { array0.update(0i64, move |old: f32| rt::cpu::flushed_sum(old, v157)) } else { 0.0f32 };
        'l7: {
            'l8: loop {
                turns = u32::wrapping_add(turns, 1);
                if turns % 64 == 0 { seat.pause().await; }
                if turns % 1024 == 0 && thread.grid.has_faulted() { return; }
                let v172: bool = (0i64 as u64) < (v133 as u64);
                if !v172 { sound = false; thread.fault(6, 0i64 as u64, v133 as u64); }
                let v173: u32 = if v172 && sound { array1.update(0i64, move |old: u32| if old == 0u32 { 1u32 } else { old }) } else { 0u32 };
                let v174: i64 = v173 as i64;
                let v175: bool = v174 == 0i64;
                if v175 {
                    break 'l7;
                }
                ::core::hint::spin_loop();
                continue 'l8;
            }
        };
        let v176: bool = (1i64 as u64) < (v133 as u64);
        if !v176 { sound = false; thread.fault(7, 1i64 as u64, v133 as u64); }
        let v177: u32 = if v176 { array1.load::<u32>(1i64) } else { 0u32 };
        let v178: u32 = v169 as u32;
        let v179: u64 = v177 as u64;
        let v180: u64 = v178 as u64;
        let v181: u64 = u64::wrapping_add(v179, v180);
        let v182: u32 = v181 as u32;
        if v176 && sound { array1.store(1i64, v182); }
        rt::cpu::fence();
        let v183: bool = (0i64 as u64) < (v133 as u64);
        if !v183 { sound = false; thread.fault(8, 0i64 as u64, v133 as u64); }
        let v184: u32 = if v183 && sound { array1.update(0i64, move |old: u32| 0u32) } else { 0u32 };
        seat.grid_barrier().await;
        if thread.grid.has_faulted() { return; }
        let v185: i32 = shape.grid[0] as i32;
        let v186: bool = (2i64 as u64) < (v133 as u64);
        if !v186 { sound = false; thread.fault(9, 2i64 as u64, v133 as u64); }
        let v187: u32 = v185 as u32;
        let v188: u32 = if v186 && sound { array1.update(2i64, move |old: u32| if old >= v187 { 0 } else { old + 1 }) } else { 0u32 };
    }}))
}

pub const SITES: &[rt::Site] = &[
    rt::Site { file: "tests/snapshots.py", line: 61, cause: rt::Cause::Index { array: "x", axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 61, cause: rt::Cause::Index { array: "tile", axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 62, cause: rt::Cause::Index { array: "spare", axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 64, cause: rt::Cause::Index { array: "tile", axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 66, cause: rt::Cause::Index { array: "spare", axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 67, cause: rt::Cause::Index { array: "x", axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 68, cause: rt::Cause::Index { array: "counts", axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 70, cause: rt::Cause::Index { array: "counts", axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 72, cause: rt::Cause::Index { array: "counts", axis: 0, unsigned: false } },
    rt::Site { file: "tests/snapshots.py", line: 74, cause: rt::Cause::Index { array: "counts", axis: 0, unsigned: false } },
];
