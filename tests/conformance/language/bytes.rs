//! `byte_perm`, against the definition in NVIDIA's libdevice guide.

use chalco::prelude::*;

use crate::harness::on_each_device;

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
