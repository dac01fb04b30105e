//! Arithmetic, conversions and atomics in 16 bits, alone and in pairs, against exact integers.

use chalco::prelude::*;

use super::exceptions::outcome;
use crate::harness::also_sanitized;

const NAN: u16 = 0x7FFF;

/// A kind of 16-bit float.
#[derive(Clone, Copy)]
struct Format {
    digits: i32,
    /// The exponent of the least subnormal.
    least: i32,
    value: fn(u16) -> f64,
    /// For a number that it holds, or that is too large.
    bits: fn(f64) -> u16,
}

const F16: Format = Format {
    digits: 11,
    least: -24,
    value: |bits| f16::from_bits(bits).to_f64(),
    bits: |value| f16::from_f64(value).to_bits(),
};
const BF16: Format = Format {
    digits: 8,
    least: -133,
    value: |bits| bf16::from_bits(bits).to_f64(),
    bits: |value| bf16::from_f64(value).to_bits(),
};

impl Format {
    fn encode(self, value: f64) -> u16 {
        if value.is_nan() { NAN } else { (self.bits)(value) }
    }

    /// The nearest to `whole * 2^exponent`.
    fn nearest(self, whole: i128, exponent: i32) -> u16 {
        let size = whole.unsigned_abs();
        let length = 128 - size.leading_zeros() as i32;
        let shift = (length - self.digits).max(self.least - exponent).clamp(0, 126);
        let (kept, twice_rest) = (size >> shift, 2 * (size % (1 << shift)));
        let rounded = kept + u128::from(twice_rest + kept % 2 > 1 << shift);
        self.encode((rounded as f64 * 2f64.powi(exponent + shift)).copysign(whole as f64))
    }

    fn fma(self, a: f64, b: f64, c: f64) -> u16 {
        let rough = a * b + c;
        if !rough.is_finite() || rough == 0.0 {
            return self.encode(rough);
        }
        let mut terms = [a * b, c].map(|term| {
            let exponent = (term.abs().to_bits() >> 52) as i32 - 1023 - 24;
            (exponent, if term == 0.0 { 0 } else { (term / 2f64.powi(exponent)) as i128 })
        });
        terms.sort();
        // A term that is this much less matters only by its sign.
        let [(low, small), (high, large)] = terms;
        let gap = (high - low).min(64);
        self.nearest((large << gap) + small, high - gap)
    }

    /// The sum, difference, product, fused sum, minimum and maximum.
    fn results(self, operands: [u16; 3]) -> [u16; 6] {
        let [a, b, c] = operands.map(self.value);
        let numbers = || [a, b].into_iter().filter(|it| !it.is_nan());
        let [least, greatest] =
            [numbers().min_by(f64::total_cmp), numbers().max_by(f64::total_cmp)]
                .map(|it| it.map_or(NAN, self.bits));
        [
            self.fma(a, 1.0, b),
            self.fma(a, 1.0, -b),
            self.fma(a, b, -0.0),
            self.fma(a, b, c),
            least,
            greatest,
        ]
    }

    /// All triples of special numbers, ties that a tiny term breaks, and any bits.
    fn operands(self) -> Vec<[u16; 3]> {
        let [one, infinity] = [1.0, f64::INFINITY].map(self.bits);
        let special =
            [0, 0x8000, 1, 0x8003, one, one | 0x8000, infinity - 1, infinity, infinity + 1, 0xFFFF];
        let triples = (0..1000).map(|at| [1, 10, 100].map(|place| special[at / place % 10]));
        let ties = (0..128).map(|at| [(self.bits)(1.5), one + at / 2, 1 | (at % 2) << 15]);
        let any = words().take(3000).map(|word| [0, 16, 32].map(|shift| (word >> shift) as u16));
        triples.chain(ties).chain(any).collect()
    }
}

fn words() -> impl Iterator<Item = u64> {
    std::iter::successors(Some(0x9E37_79B9_7F4A_7C15_u64), |word| {
        Some((word ^ word >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9))
    })
}

/// Each row of `x` is an operand. `out[0]` gets the results of pairs, and `out[1]` of single numbers.
#[gpu_kernel(T = [f16, bf16])]
fn arithmetic<T>(x: &Array<T, 2>, out: &mut Array<u16, 3>, fixed: &mut [f32]) {
    py! {
        h = cuda.fp16 if T is float16 else cuda.bf16
        unpack = h.half22float2 if T is float16 else h.bfloat1622float2

        def in_pairs(a, b, c):
            return h.hadd2(a, b), h.hsub2(a, b), h.hmul2(a, b), h.hfma2(a, b, c), h.hmin2(a, b), h.hmax2(a, b)

        i = cuda.grid(1)
        a, b, c = x[:, i]
        out[1].view(T)[:, i] = a + b, h.hsub(a, b), a * b, h.hfma(a, b, c), h.hmin(a, b), h.hmax(a, b)
        if i % 2 == 0:
            a, b, c = x.view(uint32)[:, i >> 1]
            out[0].view(uint32)[:, i >> 1] = in_pairs(a, b, c)
        if i == 0:
            pairs = in_pairs((3, -0.5), (2, 8), (1, 1)) + (h.hneg2((3, -0.5)), h.habs2((3, -0.5)))
            for at, pair in enumerate(pairs):
                fixed[2 * at:2 * at + 2] = unpack(pair)
    }
}

fn check_arithmetic<T: Element>(format: Format, from_bits: fn(u16) -> T)
where
    arithmetic<T>: chalco::Instance,
{
    let operands = format.operands();
    let count = operands.len();
    let rows = Vec::from_iter((0..3 * count).map(|at| from_bits(operands[at % count][at / count])));
    also_sanitized(|device| {
        let x = device.upload(&rows)?.reshape([3, count])?;
        let (mut out, mut fixed) = (device.zeros([2, 6, count])?, device.zeros(16)?);
        arithmetic::<T>(device.threads(count), &x, &mut out, &mut fixed)?;
        let out = out.to_vec()?;
        for (at, &operands) in operands.iter().enumerate() {
            let found = Vec::from_iter(out[at..].iter().step_by(count).copied());
            assert_eq!(found, format.results(operands).repeat(2), "{operands:04x?}");
        }
        let expected = [5., 7.5, 1., -8.5, 6., -4., 7., -3., 2., -0.5, 3., 8., -3., 0.5, 3., 0.5];
        assert_eq!(fixed.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn each_result_is_the_nearest_to_the_exact_one() {
    assert!(arithmetic::<f16>::PTX.contains("fma.rn.f16x2"));
    assert!(arithmetic::<bf16>::PTX.contains("fma.rn.bf16x2"));
    check_arithmetic(F16, f16::from_bits);
    check_arithmetic(BF16, bf16::from_bits);
}

#[test]
fn integers_round_once_without_float64() {
    #[gpu_kernel]
    fn convert(x: &[i64], out: &mut Array<u32, 2>) {
        py! {
            i = cuda.grid(1)
            for row, n in enumerate((x[i], uint64(x[i]), int32(x[i]), uint32(x[i]), int16(x[i]))):
                out[i, row] = cuda.fp16.floats2half2_rn(n, 0) | cuda.bf16.floats2bfloat162_rn(0, n)
        }
    }
    assert!(!convert::PTX.contains(".f64"));
    // Ties of each type at every size, and their neighbours.
    let ties = [257, 259, 511, 2049, 2051, 4095]
        .into_iter()
        .flat_map(|tie: i64| (0..56).map(move |by| tie << by));
    let near = ties.flat_map(|tie| [tie - 1, tie, tie + 1]).flat_map(|it| [it, it.wrapping_neg()]);
    let numbers = Vec::from_iter(near.chain([0, i64::MIN, i64::MAX]));
    also_sanitized(|device| {
        let mut out = device.zeros([numbers.len(), 5])?;
        convert(device.threads(numbers.len()), &device.upload(&numbers)?, &mut out)?;
        for (&n, found) in numbers.iter().zip(out.to_vec()?.chunks(5)) {
            let wholes = [
                n.into(),
                (n as u64).into(),
                (n as i32).into(),
                (n as u32).into(),
                (n as i16).into(),
            ];
            let pair =
                |whole| u32::from(F16.nearest(whole, 0)) | u32::from(BF16.nearest(whole, 0)) << 16;
            assert_eq!(found, wholes.map(pair), "{n}");
        }
        Ok(())
    });
}

/// The threads contend for `y` and its copy in shared memory, whose elements are neighbours in words.
#[gpu_kernel(T = [f16, bf16])]
fn contend<T>(y: &mut [T], tickets: &mut [T]) {
    py! {
        h, t = cuda.fp16 if T is float16 else cuda.bf16, cuda.threadIdx.x
        shared = cuda.shared.array(12, T)
        if t < 12:
            cuda.atomic.store(shared, t, cuda.atomic.load(y, t))
        cuda.syncthreads()
        for x in (y, shared):
            tickets[t] = cuda.atomic.add(x, 0, 1)
            cuda.atomic.sub(x, 1, 0.5)
            h.atomic_add2(x.view(uint32), 1, (2, -1))
            cuda.atomic.min(x, 4, 9 - t)
            cuda.atomic.max(x, 5, t)
            cuda.atomic.nanmin(x, 6, t + 3)
            cuda.atomic.max(x, 7, t)
            cuda.atomic.add(x, 8, uint16(1).view(T))
            cuda.atomic.add(x, 9, 1)
            cuda.atomic.add(x, 10, cuda.atomic.exch(x, 11, 2))
        cuda.syncthreads()
        if t < 12:
            y[12 + t] = shared[t]
    }
}

fn check_atomics<T: Element>(format: Format, from_bits: fn(u16) -> T, to_bits: fn(T) -> u16)
where
    contend<T>: chalco::Instance,
{
    // A sum that is rounded each time stays at `stuck`.
    let (tiny, stuck) = (2f64.powi(format.least), 2f64.powi(format.digits));
    let mut start = [0., 0., 1., 1., 0., 0., 0., 0., 0., stuck, 0., 4.].map(format.bits);
    start[6..8].fill(0xFFC1);
    let end = [96., -48., 193., -95., -86., 95., 3., f64::NAN, 96. * tiny, stuck, 194., 2.];
    also_sanitized(|device| {
        let (mut y, mut tickets) =
            (device.upload(&start.map(from_bits).repeat(2))?, device.zeros(96)?);
        contend::<T>(device.grid(1, 96), &mut y, &mut tickets)?;
        let values =
            |items: Vec<T>| Vec::from_iter(items.into_iter().map(to_bits).map(format.value));
        assert_eq!(format!("{:?}", values(y.to_vec()?)), format!("{:?}", end.repeat(2)));
        let mut tickets = values(tickets.to_vec()?);
        tickets.sort_by(f64::total_cmp);
        assert_eq!(tickets, Vec::from_iter((0..96).map(f64::from)));
        Ok(())
    });
}

#[test]
fn floats_have_atomics() {
    assert!(contend::<f16>::PTX.contains("add.noftz.f16x2"));
    assert!(contend::<bf16>::PTX.contains("add.noftz.bf16x2"));
    check_atomics(F16, f16::from_bits, f16::to_bits);
    check_atomics(BF16, bf16::from_bits, bf16::to_bits);
}

#[test]
fn integers_have_atomics() {
    #[gpu_kernel]
    fn update(x: &mut [i16], last: usize) {
        py! {
            t = cuda.grid(1)
            cuda.atomic.add(x, 0, 1000)
            cuda.atomic.sub(x, 1, t)
            cuda.atomic.min(x, 2, -t)
            cuda.atomic.max(x.view(uint16), 3, -t)
            cuda.atomic.and_(x, 4, ~(1 << t % 8))
            cuda.atomic.or_(x, 5, 1 << t % 15)
            cuda.atomic.xor(x, 6, t + 1)
            if cuda.atomic.cas(x, 7, -2, -9) == -2:
                cuda.atomic.add(x, 8, 1)
            cuda.atomic.add(x.view(bfloat16), last, 2)
            cuda.atomic.exch(x, last + 1, 5)
        }
    }
    also_sanitized(|device| {
        let mut x = device.upload(&[0, 0, 0, 7, -1, 0, 0, -2, 0, 0, 0])?;
        update(device.grid(2, 64), &mut x, 9)?;
        let (wrapped, sum) = (128_000_u32 as i16, bf16::from_f32(256.0).to_bits() as i16);
        assert_eq!(x.to_vec()?, [wrapped, -8128, -127, -1, -256, 0x7FFF, 128, -9, 1, sum, 5]);
        update(device.grid(2, 64), &mut x, 11)?;
        assert!(outcome(device).starts_with("IndexError"));
        assert_eq!(x.to_vec()?[9..], [sum, 5]);
        Ok(())
    });
}
