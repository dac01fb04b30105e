//! Checks many random kernels, or shows one.

use std::ops::Range;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use chalco_fuzz::gradients::Versions;
use chalco_fuzz::{Tally, Target, campaign, check_seed, generate, gradients, tiles};

const USAGE: &str = "\
usage: chalco-fuzz check FIRST_SEED SECONDS       compare the versions in the interpreter
       chalco-fuzz gpu FIRST_SEED SECONDS         and on the GPU too (needs feature `gpu`)
       chalco-fuzz python|ir|ptx SEED             show one kernel
       chalco-fuzz gradients check FIRST_SEED COUNT   hold both modes against differences
       chalco-fuzz gradients gpu FIRST_SEED COUNT     likewise their PTX, on the GPU
       chalco-fuzz gradients gpu fastest FIRST_SEED COUNT   only the version that a launch takes
       chalco-fuzz gradients gpu shrink SEED          cut down a kernel that fails that
       chalco-fuzz gradients python|shrink SEED       show one such kernel, or cut down one that fails
       chalco-fuzz tiles check FIRST_SEED COUNT   hold tile kernels against a plain interpreter
       chalco-fuzz tiles gpu FIRST_SEED COUNT     likewise their PTX, on the GPU
       chalco-fuzz tiles python|ir|ptx SEED       show one tile kernel
       chalco-fuzz tiles shrink SEED              cut down one that fails `check`
       chalco-fuzz tiles write [FIRST_SEED COUNT] rewrite the kernels of the test `compiled`";

/// The tile kernels that the repository keeps for that test.
const COMPILED: Range<u64> = 0..6;

fn main() -> ExitCode {
    run(&std::env::args().skip(1).collect::<Vec<_>>()).map_or_else(
        |problem| {
            eprintln!("{problem}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(args: &[String]) -> Result<(), String> {
    let (words, numbers) =
        args.split_at(args.iter().take_while(|it| it.parse::<u64>().is_err()).count());
    let numbers: Vec<u64> =
        numbers.iter().map(|arg| arg.parse().map_err(|_| USAGE)).collect::<Result<_, _>>()?;
    match (words.join(" ").as_str(), &numbers[..]) {
        ("check", &[first, seconds]) => return check(first, seconds, Target::Interpreter),
        #[cfg(feature = "gpu")]
        ("gpu", &[first, seconds]) => return check(first, seconds, Target::Gpu),
        ("python", &[seed]) => println!("{}", generate(seed)),
        ("ir", &[seed]) => println!("{}", generate(seed).build()?.print().ir),
        ("ptx", &[seed]) => println!("{}", generate(seed).build()?.print().ptx().join("\n")),
        ("gradients check", &[first, count]) => {
            return check_gradients(first, count, Versions::All(Target::Interpreter));
        }
        #[cfg(feature = "gpu")]
        ("gradients gpu", &[first, count]) => {
            return check_gradients(first, count, Versions::All(Target::Gpu));
        }
        #[cfg(feature = "gpu")]
        ("gradients gpu fastest", &[first, count]) => {
            return check_gradients(first, count, Versions::Fastest(Target::Gpu));
        }
        ("gradients shrink", &[seed]) => {
            println!("{}", gradients::shrink(seed, Versions::All(Target::Interpreter)))
        }
        #[cfg(feature = "gpu")]
        ("gradients gpu shrink", &[seed]) => {
            println!("{}", gradients::shrink(seed, Versions::Fastest(Target::Gpu)))
        }
        ("gradients python", &[seed]) => print!("{}", gradients::generate(seed).program),
        ("tiles check", &[first, count]) => return check_tiles(first, count, Target::Interpreter),
        #[cfg(feature = "gpu")]
        ("tiles gpu", &[first, count]) => return check_tiles(first, count, Target::Gpu),
        ("tiles python", &[seed]) => print!("{}", tiles::generate(seed)),
        ("tiles ir", &[seed]) => println!("{}", tiles::generate(seed).build()?.print().ir),
        ("tiles ptx", &[seed]) => {
            let versions = tiles::generate(seed).build()?.print().versions;
            versions.iter().flat_map(|it| &it.modules).for_each(|(_, ptx)| println!("{ptx}"));
        }
        ("tiles shrink", &[seed]) => return shrink(seed),
        ("tiles write", []) => return write(COMPILED),
        ("tiles write", &[first, count]) => return write(first..first.saturating_add(count)),
        _ => return Err(USAGE.into()),
    }
    Ok(())
}

fn check(first: u64, seconds: u64, target: Target) -> Result<(), String> {
    let start = Instant::now();
    let seeds = (first..u64::MAX).take_while(|_| start.elapsed().as_secs() < seconds);
    report(campaign(seeds, |seed| check_seed(seed, target)))
}

fn check_tiles(first: u64, count: u64, target: Target) -> Result<(), String> {
    let seeds = first..first.saturating_add(count);
    report(campaign(seeds, |seed| tiles::check(&tiles::generate(seed), seed, target)))
}

fn check_gradients(first: u64, count: u64, versions: Versions) -> Result<(), String> {
    report(campaign(first..first.saturating_add(count), |seed| gradients::check(seed, versions)))
}

fn report((tally, failures): (Tally, Vec<(u64, String)>)) -> Result<(), String> {
    failures.iter().for_each(|(seed, failure)| println!("seed {seed}: {failure}\n"));
    print!("{tally}");
    if failures.is_empty() { Ok(()) } else { Err(format!("{} kernels failed", failures.len())) }
}

fn write(seeds: Range<u64>) -> Result<(), String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/compiled");
    let mut files = ["kernels.py", "kernels.rs"].into_iter().zip(tiles::sources(seeds));
    files
        .try_for_each(|(name, text)| std::fs::write(folder.join(name), text))
        .map_err(|error| error.to_string())
}

fn shrink(seed: u64) -> Result<(), String> {
    let failure = |kernel: &tiles::Kernel| tiles::check(kernel, seed, Target::Interpreter).err();
    // Two failures are of one kind if they start with the same words.
    let kind = |failure: String| {
        String::from_iter(failure.chars().filter(char::is_ascii_alphabetic).take(28))
    };
    let first = kind(failure(&tiles::generate(seed)).ok_or("the kernel passes")?);
    std::panic::set_hook(Box::new(|_| {}));
    let kernel =
        tiles::shrink(tiles::generate(seed), |it| failure(it).is_some_and(|it| kind(it) == first));
    println!("{kernel}\n{}", failure(&kernel).unwrap_or_default());
    Ok(())
}
