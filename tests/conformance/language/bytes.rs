//! `byte_perm` and `dp4a`, against NVIDIA's definitions.

use chalco::prelude::*;

use crate::harness::{also_sanitized, on_each_device};

#[test]
fn byte_perm_reads_three_bits_of_each_of_four_nibbles() {
    #[gpu_kernel]
    fn permute(x: u32, y: i32, selectors: &[u32], out: &mut [i64], fixed: &mut [i64]) {
        py! {
            i, byte_perm = cuda.grid(1), cuda.libdevice.byte_perm
            out[i] = byte_perm(x, y, selectors[i])
            if i == 0:
                fixed[0] = byte_perm(x, y, 0x1F8D2)
                fixed[1] = byte_perm(0xB3221180, 0xF766D544, 0x1F8D2)
                fixed[2] = byte_perm(int64(x) - 2**32, y, -1)
        }
    }
    let bytes = [0x80, 0x11, 0x22, 0xB3, 0x44, 0xD5, 0x66, 0xF7];
    let (x, y) = (0xB322_1180, 0xF766_D544_u32.cast_signed());
    // Every selector of 16 bits, under upper bits that must not matter.
    let selectors: Vec<_> = (0..1 << 16).map(|low: u32| low * 0x1_0001).collect();
    let permuted = |&selector: &u32| {
        let picked = [1, 0x10, 0x100, 0x1000].map(|place| bytes[(selector / place % 8) as usize]);
        i64::from(i32::from_le_bytes(picked))
    };
    on_each_device(|device| {
        let (mut out, mut fixed) = (device.zeros(selectors.len())?, device.zeros(3)?);
        permute(device.grid(256, 256), x, y, &device.upload(&selectors)?, &mut out, &mut fixed)?;
        for (selector, found) in selectors.iter().zip(out.to_vec()?) {
            assert_eq!(found, permuted(selector), "selector {selector:#x}");
        }
        let expected = [0xF780_D522_u32, 0xF780_D522, 0xF7F7_F7F7];
        assert_eq!(fixed.to_vec()?, expected.map(|bits| i64::from(bits.cast_signed())));
        Ok(())
    });
}

#[test]
fn dp4a_takes_the_sign_of_the_bytes_from_each_word() {
    #[gpu_kernel]
    fn dots(x: &[u32], out: &mut Array<i64, 2>) {
        py! {
            def each(a, b, c):
                signed = cuda.dp4a(int32(a), int32(b), c), cuda.dp4a(int32(a), b, c), cuda.dp4a(a, int32(b), c)
                return signed + (cuda.dp4a(a, b, c), cuda.dp4a(int32(a), 0x01010101, -1))

            i = cuda.grid(1)
            rest, first = divmod(i, 6)
            third, second = divmod(rest, 6)
            out[i, :] = each(x[first], x[second], x[third])
            if i == 0:
                out[216, :] = each(uint32(0x80FF017F), uint32(0xFE0381C4), 0x7FFFFFFF)
        }
    }
    let words = [0, 0x8080_8080, u32::MAX, 0x7FFF_FFFF, 0x80FF_017F, 0xFE03_81C4];
    let triples = (0..216).map(|at| [1, 6, 36].map(|place| words[at / place % 6]));
    let expected =
        Vec::from_iter(triples.chain([[words[4], words[5], words[3]]]).flat_map(|[a, b, c]| {
            let unsigned = |word: u32| word.to_le_bytes().map(i64::from);
            let signed = |word: u32| word.to_le_bytes().map(|byte| i64::from(byte.cast_signed()));
            let dot = |a: [i64; 4], b: [i64; 4]| {
                (0..4).map(|at| a[at] * b[at]).sum::<i64>() + i64::from(c)
            };
            let [both, first, second] =
                [(signed(a), signed(b)), (signed(a), unsigned(b)), (unsigned(a), signed(b))]
                    .map(|(a, b)| i64::from(dot(a, b) as i32));
            let neither = i64::from(dot(unsigned(a), unsigned(b)) as u32);
            [both, first, second, neither, signed(a).iter().sum::<i64>() - 1]
        }));
    also_sanitized(|device| {
        let mut out = device.zeros([217, 5])?;
        dots(device.threads(216), &device.upload(&words)?, &mut out)?;
        assert_eq!(out.to_vec()?, expected);
        Ok(())
    });
}
