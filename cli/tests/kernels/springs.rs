#[gpu_module(Real = [f32, f64])]
mod springs {
    use chalco::prelude::*;

    #[cfg(feature = "stiff")]
    const STIFFNESS: f32 = 100.0;
    #[cfg(not(feature = "stiff"))]
    const STIFFNESS: f32 = 4.0;

    #[repr(C)]
    #[derive(Clone, Copy)]
    pub struct Spring {
        rest: f32,
        ends: [[f32; 2]; 2],
    }

    #[gpu_fn]
    fn tension(spring: Spring) -> f32 {
        py! {
            length = np.linalg.norm(spring.ends[1] - spring.ends[0])
            return STIFFNESS * (length - spring.rest)
        }
    }

    #[gpu_kernel]
    fn measure(springs: &[Spring], out: &mut [f32], weights: Option<&[f32]>) {
        py! {
            i = cuda.grid(1)
            if i < len(out):
                out[i] = tension(springs[i]) * (1 if weights is None else weights[i])
        }
    }

    #[gpu_map]
    fn force<T: Real>(stretch: T) -> T {
        py! { return -STIFFNESS * stretch }
    }
}
