use ::core::option::Option::*;

pub fn select(words: &[u64], geometry: &rt::Geometry) -> rt::Choice {
    let missed = "";
    let (met0, said0) = (geometry.target == rt::Target::Hopper, "a Hopper GPU");
    let (met1, said1) = (rt::cpu::is_not_negative(&[&[-1, words[3] as i128], &[16, (words[3] as i128 + 0).div_euclid(16) as i128]]), "address(a) % 16 == 0");
    let (met2, said2) = (rt::cpu::is_not_negative(&[&[-1, words[7] as i128], &[16, (words[7] as i128 + 0).div_euclid(16) as i128]]), "address(d) % 16 == 0");
    let (met3, said3) = (rt::cpu::is_not_negative(&[&[1, geometry.shared_bytes as i128], &[-12288]]), "12288 <= shared_bytes");
    let (met4, said4) = (rt::cpu::is_not_negative(&[&[2147483647], &[-1, geometry.grid[0] as i128, geometry.grid[1] as i128, geometry.grid[2] as i128]]), "gridDim.x * gridDim.y * gridDim.z <= 2147483647");
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met2 { said2 } else if !met3 { said3 } else if !met4 { said4 } else { return rt::Choice { version: 0, name: "hopper", missed } };
    let (met5, said5) = (rt::cpu::is_not_negative(&[&[-1, words[7] as i128], &[8, (words[7] as i128 + 0).div_euclid(8) as i128]]), "address(d) % 8 == 0");
    let (met6, said6) = (rt::cpu::is_not_negative(&[&[1, geometry.shared_bytes as i128], &[-7168]]), "7168 <= shared_bytes");
    let missed = if !met0 { said0 } else if !met1 { said1 } else if !met5 { said5 } else if !met6 { said6 } else { return rt::Choice { version: 1, name: "hopper", missed } };
    let (met7, said7) = (rt::cpu::is_not_negative(&[&[1, geometry.shared_bytes as i128], &[-8192]]), "8192 <= shared_bytes");
    let missed = if !met1 { said1 } else if !met5 { said5 } else if !met7 { said7 } else { return rt::Choice { version: 2, name: "aligned", missed } };
    rt::Choice { version: 3, name: "general", missed }
}

pub fn select_for_cpu(words: &[u64], geometry: &rt::Geometry) -> rt::Choice {
    let missed = "";
    rt::Choice { version: 0, name: "general", missed }
}

pub fn derive(words: &mut [u64], geometry: &rt::Geometry) {
    words[10] = geometry.grid[0] as u64;
    words[11] = geometry.grid[1] as u64;
    words[12] = geometry.grid[2] as u64;
}

pub unsafe fn cpu(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let version = [version0][select_for_cpu(words, geometry).version];
    unsafe { version(words, geometry) }
}

unsafe fn version0(words: &[u64], geometry: &rt::Geometry) -> ::core::option::Option<rt::RawFault> {
    let word1 = words[4] as i64;
    let word3 = words[6] as i64;
    let word5 = words[8] as i64;
    let word6 = words[9] as i32;
    let shape = *geometry;
    let array0 = rt::cpu::ReadOnly::new(words[3]);
    let array1 = rt::cpu::Writable::new(words[5]);
    let array2 = rt::cpu::Writable::new(words[7]);
    let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs { shared_bytes: 0, local_bytes: 20224, work: 45402460 });
    grid.run(#[inline(always)] move |thread| unsafe {
        let mut local4 = [0u128; 32];
        let array4 = rt::cpu::Exclusive::new(&raw mut local4 as *mut u8);
        let mut local5 = [0u128; 256];
        let array5 = rt::cpu::Exclusive::new(&raw mut local5 as *mut u8);
        let mut local6 = [0u128; 128];
        let array6 = rt::cpu::Exclusive::new(&raw mut local6 as *mut u8);
        let mut local7 = [0u128; 256];
        let array7 = rt::cpu::Exclusive::new(&raw mut local7 as *mut u8);
        let mut local8 = [0u128; 64];
        let array8 = rt::cpu::Exclusive::new(&raw mut local8 as *mut u8);
        let mut local9 = [0u128; 256];
        let array9 = rt::cpu::Exclusive::new(&raw mut local9 as *mut u8);
        let local10 = rt::cpu::Bytes::zeroed(4096);
        let array10 = local10.array();
        let mut local11 = [0u128; 16];
        let array11 = rt::cpu::Exclusive::new(&raw mut local11 as *mut u8);
        let mut sound = true;
        let (mut iterations, mut counted) = (0u32, 0u32);
        'l0: {
            let v0: i32 = word6;
            let v10: i64 = word1;
            let v11: u64 = v10 as u64;
            let mut v2 = 256i32;
            let mut next1 = 0i32;
            'l1: while next1 < 16i32 {
                let v1: i32 = next1;
                next1 = i32::wrapping_add(next1, 1i32);
                let v5: i32 = i32::wrapping_mul(v1, 16i32);
                let v6: i64 = v5 as i64;
                let v13: i32 = v1 << 4u32;
                let mut v4 = v2;
                let mut next3 = 0i32;
                'l3: while next3 < 16i32 {
                    let v3: i32 = next3;
                    next3 = i32::wrapping_add(next3, 1i32);
                    let v7: i64 = v3 as i64;
                    let v8: i64 = i64::wrapping_add(v6, v7);
                    let v9: u64 = v8 as u64;
                    let v12: bool = v9 < v11;
                    let v14: i32 = i32::wrapping_add(v3, v13);
                    let v15: i32 = if v12 { 256i32 } else { v14 };
                    let v16: i32 = if v4 < v15 { v4 } else { v15 };
                    v4 = v16;
                    continue 'l3;
                }
                v2 = v4;
                continue 'l1;
            }
            let v17: bool = v2 < 256i32;
            let v30: bool = v17;
            if v30 {
                let v18: i32 = v2 & 240i32;
                let v19: i32 = v18 >> 4u32;
                let v20: i32 = i32::wrapping_mul(v19, 16i32);
                let v21: i64 = v20 as i64;
                let v22: i32 = v2 & 15i32;
                let v23: i64 = v22 as i64;
                let v24: i64 = i64::wrapping_add(v21, v23);
                let v25: u64 = v2 as u64;
                let v26: u64 = v25 << 44u32;
                let v27: u64 = if v11 < 17592186044415u64 { v11 } else { 17592186044415u64 };
                let v28: u64 = v26 | v27;
                let v29: i64 = v28 as i64;
                if !false { sound = false; thread.fault(0, v24 as u64, v29 as u64); }
                break 'l0;
            }
            let mut next5 = 0i32;
            'l5: while next5 < 16i32 {
                let v31: i32 = next5;
                next5 = i32::wrapping_add(next5, 1i32);
                let v33: i32 = i32::wrapping_mul(v31, 16i32);
                let v34: i64 = v33 as i64;
                let v38: i32 = v31 << 4u32;
                let mut next7 = 0i32;
                'l7: while next7 < 16i32 {
                    let v32: i32 = next7;
                    next7 = i32::wrapping_add(next7, 1i32);
                    let v35: i64 = v32 as i64;
                    let v36: i64 = i64::wrapping_add(v34, v35);
                    let v37: u16 = array0.load::<u16>(v36);
                    let v39: i32 = i32::wrapping_add(v32, v38);
                    array4.store(v39 as i64, v37);
                    continue 'l7;
                }
                continue 'l5;
            }
            let v40: bool = 0i32 < v0;
            let v41: u32 = v0 as u32;
            let v42: u32 = u32::wrapping_sub(v41, 1u32);
            let v43: u32 = u32::wrapping_add(v42, 1u32);
            let v44: u32 = if v40 { v43 } else { 0u32 };
            let mut next9 = 0i32;
            'l9: while next9 < 64i32 {
                let v45: i32 = next9;
                next9 = i32::wrapping_add(next9, 1i32);
                let v47: i32 = v45 << 4u32;
                let mut next11 = 0i32;
                'l11: while next11 < 16i32 {
                    let v46: i32 = next11;
                    next11 = i32::wrapping_add(next11, 1i32);
                    let v48: i32 = i32::wrapping_add(v46, v47);
                    array5.store(v48 as i64, 0.0f32);
                    continue 'l11;
                }
                continue 'l9;
            }
            let mut next13 = 0u32;
            'l13: while next13 < v44 {
                let v49: u32 = next13;
                next13 = u32::wrapping_add(next13, 1u32);
                let v50: i32 = v49 as i32;
                let v51: i32 = i32::wrapping_mul(v50, 1024i32);
                let v52: i64 = v51 as i64;
                let mut v54 = 1024i32;
                let mut next15 = 0i32;
                'l15: while next15 < 64i32 {
                    let v53: i32 = next15;
                    next15 = i32::wrapping_add(next15, 1i32);
                    let v57: i32 = i32::wrapping_mul(v53, 16i32);
                    let v58: i64 = v57 as i64;
                    let v64: i32 = v53 << 4u32;
                    let mut v56 = v54;
                    let mut next17 = 0i32;
                    'l17: while next17 < 16i32 {
                        let v55: i32 = next17;
                        next17 = i32::wrapping_add(next17, 1i32);
                        let v59: i64 = v55 as i64;
                        let v60: i64 = i64::wrapping_add(v58, v59);
                        let v61: i64 = i64::wrapping_add(v52, v60);
                        let v62: u64 = v61 as u64;
                        let v63: bool = v62 < v11;
                        let v65: i32 = i32::wrapping_add(v55, v64);
                        let v66: i32 = if v63 { 1024i32 } else { v65 };
                        let v67: i32 = if v56 < v66 { v56 } else { v66 };
                        v56 = v67;
                        continue 'l17;
                    }
                    v54 = v56;
                    continue 'l15;
                }
                let v68: bool = v54 < 1024i32;
                let v82: bool = v68;
                if v82 {
                    let v69: i32 = v54 & 1008i32;
                    let v70: i32 = v69 >> 4u32;
                    let v71: i32 = i32::wrapping_mul(v70, 16i32);
                    let v72: i64 = v71 as i64;
                    let v73: i32 = v54 & 15i32;
                    let v74: i64 = v73 as i64;
                    let v75: i64 = i64::wrapping_add(v72, v74);
                    let v76: i64 = i64::wrapping_add(v52, v75);
                    let v77: u64 = v54 as u64;
                    let v78: u64 = v77 << 44u32;
                    let v79: u64 = if v11 < 17592186044415u64 { v11 } else { 17592186044415u64 };
                    let v80: u64 = v78 | v79;
                    let v81: i64 = v80 as i64;
                    if !false { sound = false; thread.fault(1, v76 as u64, v81 as u64); }
                    break 'l0;
                }
                let mut next19 = 0i32;
                'l19: while next19 < 64i32 {
                    let v83: i32 = next19;
                    next19 = i32::wrapping_add(next19, 1i32);
                    let v85: i32 = i32::wrapping_mul(v83, 16i32);
                    let v86: i64 = v85 as i64;
                    let v91: i32 = v83 << 4u32;
                    let mut next21 = 0i32;
                    'l21: while next21 < 16i32 {
                        let v84: i32 = next21;
                        next21 = i32::wrapping_add(next21, 1i32);
                        let v87: i64 = v84 as i64;
                        let v88: i64 = i64::wrapping_add(v86, v87);
                        let v89: i64 = i64::wrapping_add(v52, v88);
                        let v90: u16 = array0.load::<u16>(v89);
                        let v92: i32 = i32::wrapping_add(v84, v91);
                        array6.store(v92 as i64, v90);
                        continue 'l21;
                    }
                    continue 'l19;
                }
                let mut next23 = 0i32;
                'l23: while next23 < 64i32 {
                    let v93: i32 = next23;
                    next23 = i32::wrapping_add(next23, 1i32);
                    let v95: i32 = v93 << 4u32;
                    let mut next25 = 0i32;
                    'l25: while next25 < 16i32 {
                        let v94: i32 = next25;
                        next25 = i32::wrapping_add(next25, 1i32);
                        let v96: i32 = i32::wrapping_add(v94, v95);
                        let v97: u16 = array6.load::<u16>(v96 as i64);
                        let v98: f32 = rt::cpu::from_half(v97);
                        array7.store(v96 as i64, v98);
                        continue 'l25;
                    }
                    continue 'l23;
                }
                let mut next27 = 0i32;
                'l27: while next27 < 16i32 {
                    let v99: i32 = next27;
                    next27 = i32::wrapping_add(next27, 1i32);
                    let v101: i32 = v99 << 4u32;
                    let mut next29 = 0i32;
                    'l29: while next29 < 16i32 {
                        let v100: i32 = next29;
                        next29 = i32::wrapping_add(next29, 1i32);
                        let v102: i32 = i32::wrapping_add(v100, v101);
                        let v103: u16 = array4.load::<u16>(v102 as i64);
                        let v104: f32 = rt::cpu::from_half(v103);
                        array8.store(v102 as i64, v104);
                        continue 'l29;
                    }
                    continue 'l27;
                }
                let mut next31 = 0i32;
                'l31: while next31 < 64i32 {
                    let v105: i32 = next31;
                    next31 = i32::wrapping_add(next31, 1i32);
                    let v107: i32 = v105 << 4u32;
                    let mut next33 = 0i32;
                    'l33: while next33 < 16i32 {
                        let v106: i32 = next33;
                        next33 = i32::wrapping_add(next33, 1i32);
                        let v108: i32 = i32::wrapping_add(v106, v107);
                        let v109: f32 = array5.load::<f32>(v108 as i64);
                        array9.store(v108 as i64, v109);
                        continue 'l33;
                    }
                    continue 'l31;
                }
                let mut next35 = 0i32;
                'l35: while next35 < 64i32 {
                    let v110: i32 = next35;
                    next35 = i32::wrapping_add(next35, 1i32);
                    let v112: i32 = v110 << 4u32;
                    let v114: i32 = v110 >> 6u32;
                    let v116: i32 = v114 << 4u32;
                    let mut next37 = 0i32;
                    'l37: while next37 < 16i32 {
                        let v111: i32 = next37;
                        next37 = i32::wrapping_add(next37, 1i32);
                        let v113: i32 = i32::wrapping_add(v111, v112);
                        let v115: f32 = array7.load::<f32>(v113 as i64);
                        let v117: i32 = i32::wrapping_add(v111, v116);
                        let v119: i32 = v117 << 4u32;
                        let mut next39 = 0i32;
                        'l39: while next39 < 16i32 {
                            let v118: i32 = next39;
                            next39 = i32::wrapping_add(next39, 1i32);
                            let v120: i32 = i32::wrapping_add(v118, v119);
                            let v121: i32 = i32::wrapping_add(v112, v118);
                            let v122: f32 = array8.load::<f32>(v120 as i64);
                            let v123: f32 = array9.load::<f32>(v121 as i64);
                            let v124: f32 = f32::mul_add(v115, v122, v123);
                            array9.store(v121 as i64, v124);
                            continue 'l39;
                        }
                        continue 'l37;
                    }
                    continue 'l35;
                }
                let mut next41 = 0i32;
                'l41: while next41 < 64i32 {
                    let v125: i32 = next41;
                    next41 = i32::wrapping_add(next41, 1i32);
                    let v127: i32 = v125 << 4u32;
                    let mut next43 = 0i32;
                    'l43: while next43 < 16i32 {
                        let v126: i32 = next43;
                        next43 = i32::wrapping_add(next43, 1i32);
                        let v128: i32 = i32::wrapping_add(v126, v127);
                        let v129: f32 = array9.load::<f32>(v128 as i64);
                        array5.store(v128 as i64, v129);
                        continue 'l43;
                    }
                    continue 'l41;
                }
                continue 'l13;
            }
            let mut next45 = 0i32;
            'l45: while next45 < 64i32 {
                let v130: i32 = next45;
                next45 = i32::wrapping_add(next45, 1i32);
                let v132: i32 = v130 << 4u32;
                let mut next47 = 0i32;
                'l47: while next47 < 16i32 {
                    let v131: i32 = next47;
                    next47 = i32::wrapping_add(next47, 1i32);
                    let v133: i32 = i32::wrapping_add(v131, v132);
                    let v134: f32 = array5.load::<f32>(v133 as i64);
                    array10.store(v133 as i64, v134);
                    continue 'l47;
                }
                continue 'l45;
            }
            let mut next49 = 0i32;
            'l49: while next49 < 64i32 {
                let v135: i32 = next49;
                next49 = i32::wrapping_add(next49, 1i32);
                let v140: i32 = v135 << 4u32;
                let mut next51 = 0i32;
                'l51: while next51 < 4i32 {
                    let v136: i32 = next51;
                    next51 = i32::wrapping_add(next51, 1i32);
                    let v137: u32 = v136 as u32;
                    let v138: i32 = i32::unbounded_shr(8i32, v137);
                    let mut next53 = 0i32;
                    'l53: while next53 < v138 {
                        let v139: i32 = next53;
                        next53 = i32::wrapping_add(next53, 1i32);
                        let v141: i32 = i32::wrapping_add(v139, v140);
                        let v142: i32 = i32::wrapping_add(v138, v141);
                        let v143: f32 = array10.load::<f32>(v141 as i64);
                        let v144: f32 = array10.load::<f32>(v142 as i64);
                        let v145: f32 = rt::cpu::Float::greatest(v143, v144);
                        array10.store(v141 as i64, v145);
                        continue 'l53;
                    }
                    continue 'l51;
                }
                continue 'l49;
            }
            let mut next55 = 0i32;
            'l55: while next55 < 64i32 {
                let v146: i32 = next55;
                next55 = i32::wrapping_add(next55, 1i32);
                let v147: i32 = v146 << 4u32;
                let v148: f32 = array10.load::<f32>(v147 as i64);
                array11.store(v146 as i64, v148);
                continue 'l55;
            }
            let v153: i64 = word3;
            let v154: u64 = v153 as u64;
            let mut v150 = 64i32;
            let mut next57 = 0i32;
            'l57: while next57 < 64i32 {
                let v149: i32 = next57;
                next57 = i32::wrapping_add(next57, 1i32);
                let v151: i64 = v149 as i64;
                let v152: u64 = v151 as u64;
                let v155: bool = v152 < v154;
                let v156: i32 = if v155 { 64i32 } else { v149 };
                let v157: i32 = if v150 < v156 { v150 } else { v156 };
                v150 = v157;
                continue 'l57;
            }
            let v158: bool = v150 < 64i32;
            let v166: bool = v158;
            if v166 {
                let v159: i32 = v150 & 63i32;
                let v160: i64 = v159 as i64;
                let v161: u64 = v150 as u64;
                let v162: u64 = v161 << 44u32;
                let v163: u64 = if v154 < 17592186044415u64 { v154 } else { 17592186044415u64 };
                let v164: u64 = v162 | v163;
                let v165: i64 = v164 as i64;
                if !false { sound = false; thread.fault(2, v160 as u64, v165 as u64); }
                break 'l0;
            }
            let mut next59 = 0i32;
            'l59: while next59 < 64i32 {
                let v167: i32 = next59;
                next59 = i32::wrapping_add(next59, 1i32);
                let v168: i64 = v167 as i64;
                let v169: f32 = array11.load::<f32>(v167 as i64);
                let v170: f32 = v169 * 1.442695f32;
                let v171: f32 = f32::exp2(v170);
                if sound { array1.store(v168, v171); }
                continue 'l59;
            }
            let v181: i64 = word5;
            let v182: u64 = v181 as u64;
            let mut v173 = 1024i32;
            let mut next61 = 0i32;
            'l61: while next61 < 64i32 {
                let v172: i32 = next61;
                next61 = i32::wrapping_add(next61, 1i32);
                let v176: i32 = i32::wrapping_mul(v172, 16i32);
                let v177: i64 = v176 as i64;
                let v184: i32 = v172 << 4u32;
                let mut v175 = v173;
                let mut next63 = 0i32;
                'l63: while next63 < 16i32 {
                    let v174: i32 = next63;
                    next63 = i32::wrapping_add(next63, 1i32);
                    let v178: i64 = v174 as i64;
                    let v179: i64 = i64::wrapping_add(v177, v178);
                    let v180: u64 = v179 as u64;
                    let v183: bool = v180 < v182;
                    let v185: i32 = i32::wrapping_add(v174, v184);
                    let v186: i32 = if v183 { 1024i32 } else { v185 };
                    let v187: i32 = if v175 < v186 { v175 } else { v186 };
                    v175 = v187;
                    continue 'l63;
                }
                v173 = v175;
                continue 'l61;
            }
            let v188: bool = v173 < 1024i32;
            let v201: bool = v188;
            if v201 {
                let v189: i32 = v173 & 1008i32;
                let v190: i32 = v189 >> 4u32;
                let v191: i32 = i32::wrapping_mul(v190, 16i32);
                let v192: i64 = v191 as i64;
                let v193: i32 = v173 & 15i32;
                let v194: i64 = v193 as i64;
                let v195: i64 = i64::wrapping_add(v192, v194);
                let v196: u64 = v173 as u64;
                let v197: u64 = v196 << 44u32;
                let v198: u64 = if v182 < 17592186044415u64 { v182 } else { 17592186044415u64 };
                let v199: u64 = v197 | v198;
                let v200: i64 = v199 as i64;
                if !false { sound = false; thread.fault(3, v195 as u64, v200 as u64); }
                break 'l0;
            }
            let mut next65 = 0i32;
            'l65: while next65 < 64i32 {
                let v202: i32 = next65;
                next65 = i32::wrapping_add(next65, 1i32);
                let v204: i32 = i32::wrapping_mul(v202, 16i32);
                let v205: i64 = v204 as i64;
                let v208: i32 = v202 << 4u32;
                let mut next67 = 0i32;
                'l67: while next67 < 16i32 {
                    let v203: i32 = next67;
                    next67 = i32::wrapping_add(next67, 1i32);
                    let v206: i64 = v203 as i64;
                    let v207: i64 = i64::wrapping_add(v205, v206);
                    let v209: i32 = i32::wrapping_add(v203, v208);
                    let v210: f32 = array5.load::<f32>(v209 as i64);
                    if sound { array2.store(v207, v210); }
                    continue 'l67;
                }
                continue 'l65;
            }
            break 'l0;
        };
    })
}

pub const CONFIGURATION: rt::Configuration = rt::Configuration {
    name: "", applies: |words| Some(true), grid: |words| None,
    zeroed: &[], key: None, words: 13,
};

pub const SITES: &[rt::Site] = &[
    rt::Site { file: "tests/snapshots.py", line: 138, calls: &[], cause: rt::Cause::Offset { array: "a" }, tile: Some(&[16, 16]) },
    rt::Site { file: "tests/snapshots.py", line: 140, calls: &[], cause: rt::Cause::Offset { array: "a" }, tile: Some(&[64, 16]) },
    rt::Site { file: "tests/snapshots.py", line: 141, calls: &[], cause: rt::Cause::Offset { array: "c" }, tile: Some(&[64]) },
    rt::Site { file: "tests/snapshots.py", line: 142, calls: &[], cause: rt::Cause::Offset { array: "d" }, tile: Some(&[64, 16]) },
];
