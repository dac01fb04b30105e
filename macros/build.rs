//! Names this build of the compiler for the cache, by a hash of its machine code.
//!
//! A version would not do: a path or git dependency changes without it, and so may a library that
//! the compiler computes with. Cargo links and runs this script again whenever any of them does.

use std::hash::{DefaultHasher, Hasher};
use std::{env, fs, hint, io};

fn main() -> io::Result<()> {
    // Keeps the linker from dropping the compiler.
    hint::black_box(chalco_compiler::Cache::compile as fn(_, _) -> _);
    let mut hasher = DefaultHasher::new();
    hasher.write(&fs::read(env::current_exe()?)?);
    println!("cargo::rustc-env=CHALCO_COMPILER={:016x}", hasher.finish());
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
