//! Declares each kernel of a file once, for each of its builds and the bridge.

macro_rules! kernels {
    ($(#[$doc:meta])* mod $module:ident = $file:tt { $(fn $name:ident($($param:tt)*);)* }) => {
        $(#[$doc])*
        pub mod $module {
            use chalco::prelude::*;

            $(
                #[doc = concat!("`", stringify!($name), "`, with its checks.")]
                #[gpu_kernel(file = $file)]
                pub fn $name($($param)*);
            )*

            #[cfg(feature = "gpu")]
            mod unchecked {
                use chalco::prelude::*;

                $(
                    #[gpu_kernel(file = $file, unchecked)]
                    pub(super) unsafe fn $name($($param)*);
                )*
            }

            #[cfg(feature = "gpu")]
            mod unproved {
                use chalco::prelude::*;

                $(
                    #[gpu_kernel(file = $file, __keep_checks)]
                    pub(super) fn $name($($param)*);
                )*
            }

            /// Runs the batch, if its kernel is in this module, and gives the seconds that it took.
            ///
            /// # Safety
            /// An `unchecked` kernel must not fault.
            #[cfg(feature = "gpu")]
            pub(crate) unsafe fn run(batch: &mut crate::bridge::Batch) -> Option<anyhow::Result<f64>> {
                $(if batch.kernel == stringify!($name) {
                    let mut run = || crate::declare::bind!(batch, $name() $($param)*);
                    return Some(run());
                })*
                None
            }
        }
    };
}
pub(crate) use kernels;

/// Takes one argument from the batch for each parameter, then runs the kernel on them.
#[cfg(feature = "gpu")]
macro_rules! bind {
    ($batch:ident, $kernel:ident($($bound:tt)*) $name:ident: &mut $_:ty $(, $($rest:tt)*)?) => {{
        let mut $name = $batch.array()?;
        crate::declare::bind!($batch, $kernel($($bound)* &mut $name,) $($($rest)*)?)
    }};
    ($batch:ident, $kernel:ident($($bound:tt)*) $name:ident: &$_:ty $(, $($rest:tt)*)?) => {{
        let $name = $batch.array()?;
        crate::declare::bind!($batch, $kernel($($bound)* &$name,) $($($rest)*)?)
    }};
    ($batch:ident, $kernel:ident($($bound:tt)*) $name:ident: $_:ty $(, $($rest:tt)*)?) => {{
        let $name = $batch.scalar()?;
        crate::declare::bind!($batch, $kernel($($bound)* $name,) $($($rest)*)?)
    }};
    ($batch:ident, tile_kernel($($bound:tt)*)) => {
        $batch.time_programs(|launch| tile_kernel(launch, $($bound)*))
    };
    ($batch:ident, $kernel:ident($($bound:tt)*)) => {
        match $batch.build {
            crate::bridge::Build::Usual => $batch.time(|launch| $kernel(launch, $($bound)*)),
            crate::bridge::Build::Unproved => $batch.time(|launch| unproved::$kernel(launch, $($bound)*)),
            crate::bridge::Build::Unchecked => {
                // SAFETY: the caller of `run` promises that it doesn't fault.
                $batch.time(|launch| unsafe { unchecked::$kernel(launch, $($bound)*) })
            }
        }
    };
}
#[cfg(feature = "gpu")]
pub(crate) use bind;
