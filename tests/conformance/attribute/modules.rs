//! What the kernels of a `#[gpu_module]` see, and its types as elements.

#![allow(clippy::float_cmp, reason = "the values are exact")]

use chalco::prelude::*;
use chalco::{Result, bytemuck};

use super::run_on;
use crate::harness::{also_sanitized, on_each_device};

#[gpu_module]
#[allow(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "casts are tested")]
mod constants {
    use std::f32::consts::PI;

    use chalco::{Array, gpu_fn, gpu_kernel};

    #[cfg(not(test))]
    type Real = u8;
    #[cfg(test)]
    type Real = f32;
    type Pair = (Real, i32);

    const SIDE: usize = 1 << (LOG - 1);
    const LOG: u32 = 9u32.ilog2();
    const RANK: usize = WEIGHTS.len() - 1;
    pub const THIRD: Real = 1.0 / 3.0;
    pub const TURN: f64 = (2.0 * PI) as f64 + core::f64::consts::E;
    pub const MASK: u8 = !0x0f ^ (-3i32 as u8) >> 1;
    const ROUNDED: i32 = -7 / 2 + -7 % 2 + 2.9 as i32 + if IS_ON { 100 } else { 0 };
    const IS_ON: bool = Real::EPSILON < 1.0 && SIDE != 0;
    const MODE: &str = "edge";
    const WEIGHTS: [Real; 3] = [0.25, 0.5, THIRD];
    const GRID: [[i16; 2]; 2] = [[i16::MIN, 2], [3; 2]];
    const LIMITS: Pair = (Real::INFINITY, i32::MAX);
    const USUAL: Settings = Settings { gain: 2.0, ..QUIET };
    const QUIET: Settings = Settings { gain: 0.0, taps: [5, 6], level: Level::High };
    /// No kernel names it, so the macro needn't understand it.
    pub const PAUSE: std::time::Duration = std::time::Duration::from_secs(1);

    #[derive(Clone, Copy)]
    enum Level {
        Low = -1,
        None,
        High = 300,
    }

    #[repr(C)]
    #[derive(Clone, Copy)]
    struct Settings {
        gain: Real,
        #[cfg(not(test))]
        label: String,
        taps: [u8; RANK],
        level: Level,
    }

    #[gpu_fn]
    fn side() -> usize {
        py! { return SIDE }
    }

    #[gpu_kernel]
    pub fn read(x: &mut [f64]) {
        py! {
            if cuda.grid(1) == 0:
                x[0], x[1], x[2], x[3], x[4] = THIRD * 5, TURN, MASK, ROUNDED, MODE == "edge"
                x[5], x[6], x[7] = WEIGHTS[len(x) % 3], GRID[0, 0] + GRID[1][1], LIMITS[1]
                x[8], x[9] = USUAL.gain * USUAL.taps[1], USUAL.level == Level.High
                x[10] = Level.Low + Level.None_ + len(cuda.local.array(SIDE, Real))
        }
    }

    #[gpu_kernel(SIDE = [7], consts(WIDTH = LOG), launch_bounds = SIDE)]
    #[allow(non_upper_case_globals)]
    pub fn shadow<const SIDE: usize>(pair: Pair, x: &mut Array<Real, RANK>) {
        py! { x[0, 0], x[0, 1], x[0, 2] = SIDE, side(), WIDTH + pair[0] * pair[1] }
    }
}

#[test]
fn constants_have_rusts_values_and_types() -> Result<()> {
    use constants::{MASK, THIRD, TURN};
    let (thirds, mask, most) = ((THIRD * 5.0).into(), MASK.into(), i32::MAX.into());
    let expected = [thirds, TURN, mask, 98.0, 1.0, THIRD.into(), -32765.0, most, 12.0, 1.0, 3.0];
    assert_eq!(run_on(&[0.0; 11], constants::read)?, expected);
    assert_eq!(constants::PAUSE.as_secs(), 1);
    Ok(())
}

#[test]
fn a_generic_hides_a_constant_from_its_kernel_alone() {
    on_each_device(|device| {
        let mut x = device.zeros([1, 3])?;
        constants::shadow::<7>(device.grid(1, 1), (0.5, 4), &mut x)?;
        assert_eq!(x.to_vec()?, [7.0, 4.0, 5.0]);
        Ok(())
    });
}

#[gpu_module]
mod cells {
    use chalco::prelude::*;

    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Phase {
        Solid,
        Liquid,
        Gas = 7,
    }

    /// It has padding in the middle and at the end.
    #[repr(C)]
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Site {
        pub phase: Phase,
        pub heat: f64,
        pub walls: [bool; 3],
    }

    #[repr(C)]
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Cell {
        pub age: u16,
        pub sites: [Site; 2],
    }

    /// Its author has made it an element already.
    #[repr(C)]
    #[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
    pub struct Dose {
        pub heat: f32,
    }

    /// Neither stops the module from building, though no buffer can hold them.
    #[repr(C)]
    #[derive(Debug)]
    pub struct Named(pub String);
    #[repr(C)]
    #[derive(Debug)]
    pub struct Labelled {
        pub label: String,
    }

    #[gpu_fn]
    pub fn warmed(site: Site, dose: Dose) -> Site {
        py! {
            site = site.copy()
            site.heat += dose.heat
            if site.heat > 100:
                site.phase = Phase.Gas
            return site
        }
    }

    #[gpu_kernel]
    pub fn warm(dose: Dose, start: Phase, cells: &mut [Cell]) {
        r#"
        cell = cells[cuda.grid(1)]
        cell.age += 1
        for k in range(2):
            if cell.sites[k].phase == start:
                cell.sites[k] = warmed(cell.sites[k], dose)
                cell.sites[k].walls[k] = 5
        "#
    }

    #[gpu_kernel]
    pub fn spoil(cells: &mut [Cell]) {
        py! { cells[0].sites[1].phase = 2 }
    }

    #[gpu_map]
    pub fn phase_at(heat: f32) -> Phase {
        py! { return Phase.Liquid if heat > 0 else Phase.Solid }
    }
}

fn cell() -> cells::Cell {
    let site = |phase, heat| cells::Site { phase, heat, walls: [false, false, true] };
    cells::Cell {
        age: 4,
        sites: [site(cells::Phase::Solid, -5.0), site(cells::Phase::Liquid, 99.0)],
    }
}

#[test]
fn structs_with_padding_bools_and_enums_are_elements() {
    use cells::{Dose, Phase, Site};
    also_sanitized(|device| {
        let mut all = device.upload(&[cell(); 3])?;
        all.slice_mut(2..)?.fill(cells::Cell { age: 9, ..cell() })?;
        cells::warm(device.threads(3), Dose { heat: 2.0 }, Phase::Liquid, &mut all)?;
        let sites =
            [cell().sites[0], Site { phase: Phase::Gas, heat: 101.0, walls: [false, true, true] }];
        assert_eq!(all.to_vec()?, [5, 5, 10].map(|age| cells::Cell { age, sites }));
        assert_eq!(device.zeros::<Site>(1)?.get(0)?.phase, Phase::Solid);
        let phases = cells::phase_at(&device.upload(&[-1.0, 1.0])?)?;
        assert_eq!(phases.to_vec()?, [Phase::Solid, Phase::Liquid]);
        Ok(())
    });
    let labelled = cells::Labelled { label: cells::Named("a".into()).0 };
    assert_eq!((labelled.label.len(), size_of::<Phase>()), (1, 1));
}

#[test]
fn an_invalid_enum_never_reaches_the_host() {
    on_each_device(|device| {
        let mut all = device.upload(&[cell(); 2])?;
        cells::spoil(device.threads(1), &mut all)?;
        let mut found = [cell(); 2];
        let error = all.copy_to(&mut found).unwrap_err().to_string();
        assert!(error.contains("bytes that are no") && error.contains("Cell"), "{error}");
        assert_eq!(found, [bytemuck::Zeroable::zeroed(), cell()]);
        Ok(())
    });
}

#[test]
fn a_bool_in_a_struct_is_checked() {
    let mut bytes = [0u8; size_of::<cells::Site>()];
    assert!(bytemuck::checked::try_pod_read_unaligned::<cells::Site>(&bytes).is_ok());
    bytes[std::mem::offset_of!(cells::Site, walls) + 2] = 2;
    assert!(bytemuck::checked::try_pod_read_unaligned::<cells::Site>(&bytes).is_err());
}

#[test]
fn padding_reaches_a_device_as_zeros() -> Result<()> {
    let mut site = std::mem::MaybeUninit::<cells::Site>::uninit();
    let place = site.as_mut_ptr();
    // SAFETY: every field is written, over bytes that stand for whatever padding holds.
    let site = unsafe {
        place.write_bytes(0xff, 1);
        ((*place).phase, (*place).heat, (*place).walls) = (cells::Phase::Gas, 0.0, [true; 3]);
        site.assume_init_ref()
    };
    let mut pinned = Device::cpu().pinned(1)?;
    pinned.copy_from(std::slice::from_ref(site))?;
    // SAFETY: the buffer is host memory of this size, which the upload has initialised.
    let bytes = unsafe { pinned.as_ptr()?.cast::<[u64; 3]>().read() };
    assert_eq!(bytes, [7, 0, 0x01_0101]);
    assert_eq!(pinned.as_slice()?, [*site]);
    assert!(pinned.as_mut_slice().unwrap_err().to_string().contains("has padding"));
    Ok(())
}

/// A library whose kernels are private.
mod library {
    use chalco::prelude::*;

    pub use self::kernels::{Body, Real};

    #[gpu_module(Real: Into<f64> = [f32, f64])]
    mod kernels {
        use chalco::prelude::*;

        type Vector<T> = [T; 2];

        #[repr(C)]
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct Body<T> {
            pub at: Vector<T>,
            pub is_fixed: bool,
        }

        #[gpu_fn]
        pub(super) fn third<T: Real>(x: T) -> T {
            py! { return x / 3 }
        }

        #[gpu_kernel(STEPS = [1, 2])]
        pub(super) fn push<T: Real, const STEPS: usize>(by: T, bodies: &mut [Body<T>]) {
            py! {
                i = cuda.grid(1)
                if not bodies[i].is_fixed:
                    bodies[i] = Body(bodies[i].at + STEPS * Vector(third(by), third(1)), True)
            }
        }

        #[gpu_map]
        pub(super) fn shrunk<T: Real>(x: T) -> T {
            py! { return third(x) }
        }
    }

    pub fn run<T: Real>(device: &Device, by: T) -> chalco::Result<(Vec<Body<T>>, f64)> {
        let body = |is_fixed| Body { at: [T::default(); 2], is_fixed };
        let mut bodies = device.upload(&[body(false), body(true)])?;
        kernels::push::<T, 2>(
            device.threads(2),
            kernels::third(by * T::from_f64(3.0))?,
            &mut bodies,
        )?;
        Ok((
            bodies.to_vec()?,
            kernels::shrunk(&device.upload(&[by / T::from_f64(3.0)])?)?.get(0)?.into(),
        ))
    }
}

#[test]
fn a_generic_library_names_no_kernel() {
    use library::{Body, run};
    on_each_device(|device| {
        let (bodies, third) = run(device, 6f32)?;
        let fixed = |at| Body { at, is_fixed: true };
        assert_eq!(bodies, [fixed([4.0, 2.0 / 3.0]), fixed([0.0; 2])]);
        assert_eq!(third, f64::from(2f32 / 3.0));
        assert_eq!(run(device, 6f64)?.1, 2.0 / 3.0);
        Ok(())
    });
}

#[test]
fn a_macro_can_declare_a_module() -> Result<()> {
    macro_rules! doubled {
        ($name:ident, $ty:ty, $value:expr) => {
            #[gpu_module]
            mod $name {
                pub const TWICE: $ty = $value * 2;

                #[chalco::gpu_fn]
                pub fn twice() -> $ty {
                    py! { return TWICE }
                }
            }
        };
    }
    doubled!(sum, i16, 1 + 2);
    assert_eq!((sum::TWICE, sum::twice()?), (6, 6));
    Ok(())
}
