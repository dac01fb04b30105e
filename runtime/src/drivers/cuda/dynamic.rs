//! Tables of functions from NVIDIA's libraries, which are opened at run time.

/// Declares `Functions`, and `Functions::open`, which takes the library's file name.
macro_rules! functions {
    ($($name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        #[allow(non_snake_case)]
        pub(super) struct Functions {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> $result,)*
            _library: libloading::Library,
        }

        impl Functions {
            fn open(file: &str) -> Result<Functions, libloading::Error> {
                // SAFETY: this loads NVIDIA's library, which is kept beside its functions.
                unsafe {
                    let library = libloading::Library::new(file)?;
                    Ok(Functions { $($name: *library.get(stringify!($name))?,)* _library: library })
                }
            }
        }
    };
}

pub(crate) use functions;
