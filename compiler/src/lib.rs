//! Compiles a Python kernel to PTX, CUDA C++ and Rust.
//!
//! The modules are the pipeline: `front` turns text into the `ir`, `passes` makes its versions
//! with the help of `analysis`, and `back` prints them for each `target`. A tile kernel goes through
//! `tile` instead of the passes. `cache` keeps the results.
//!
//! This crate serves chalco's macro, and its interface may change in any release.

mod analysis;
mod back;
mod cache;
mod compiled;
mod diagnostic;
mod disk;
mod front;
#[cfg(feature = "inspect")]
pub mod inspect;
#[cfg(feature = "interpreter")]
pub mod interpreter;
mod ir;
mod items;
mod limits;
mod passes;
mod render;
mod request;
mod source;
mod target;
mod tile;
mod types;

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

pub use cache::Cache;
pub use compiled::*;
pub use items::*;
pub use limits::VECTOR_NUMBERS;
pub use request::*;

use chalco_contract::{HEADER_WORDS, MAX_BLOCK_THREADS};

use self::ir::{Kernel, Op, Space};

/// Compiles one instance of a kernel. It never panics: a fault of the compiler is an error too.
pub fn compile(request: &Request) -> Outcome {
    guarded(|| run(request)).unwrap_or_else(|errors| Outcome { errors, ..Outcome::default() })
}

/// Does `work` on a stack that holds the deepest kernel, and makes an error of a panic.
fn guarded<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Vec<Message>> {
    thread_local!(static HAS_STACK: Cell<bool> = const { Cell::new(false) });
    let finished = if HAS_STACK.get() {
        Ok(panic::catch_unwind(AssertUnwindSafe(work)))
    } else {
        let thread = std::thread::Builder::new().stack_size(limits::STACK_BYTES);
        let work = || {
            HAS_STACK.set(true);
            work()
        };
        std::thread::scope(|scope| Ok(thread.spawn_scoped(scope, work)?.join()))
    };
    let problem = match finished {
        Ok(Ok(result)) => return Ok(result),
        Ok(Err(panic)) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let cause = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            format!("internal error in chalco's compiler; please report it: {cause}")
        }
        Err::<_, std::io::Error>(error) => {
            format!("the compiler's thread could not start: {error}")
        }
    };
    Err(vec![Message { full: problem, inline: None }])
}

fn run(request: &Request) -> Outcome {
    // Gradients have a translation of their own, so that they can't change the kernel itself.
    let options = Options { differentiable: None, ..request.options.clone() };
    let (translated, outcome) = front::translate(&Request { options, ..request.clone() });
    let kernels = translated.into_iter().map(|it| optimise(it, &request.options));
    let printed = kernels.collect::<Result<Vec<_>, _>>().and_then(|kernels| {
        let mut all = Vec::from_iter(kernels.iter().map(|it| print(it, request.options.print_ir)));
        add_derivatives(request, &kernels, &mut all).map(|()| all)
    });
    match printed {
        Ok(mut all) => {
            let others = all.split_off(all.len().min(1));
            Outcome { kernel: all.pop().map(|first| Compiled { others, ..first }), ..outcome }
        }
        Err(errors) => Outcome { errors, ..outcome },
    }
}

/// `kernels` are the request's configurations.
fn add_derivatives(
    request: &Request,
    kernels: &[Kernel],
    printed: &mut [Compiled],
) -> Result<(), Vec<Message>> {
    let options = &request.options;
    let Some(capacity) = options.differentiable.filter(|_| !kernels.is_empty()) else {
        return Ok(());
    };
    let (translated, Outcome { errors, .. }) = front::translate(request);
    for ((translated, kernel), printed) in translated.into_iter().zip(kernels).zip(printed) {
        let (sources, derivatives) = match translated {
            front::Translated::Threads(module) => (
                module.interface.sources.clone(),
                passes::gradient::differentiate(
                    module,
                    kernel.interface.shape,
                    capacity,
                    options.mirror,
                ),
            ),
            front::Translated::Tiles(..) => (
                kernel.interface.sources.clone(),
                Err(diagnostic::Diagnostic::in_declaration(
                    "a tile kernel can't be `differentiable`",
                )),
            ),
        };
        let derivatives = derivatives.map_err(|error| vec![error.render(&sources, false)])?;
        printed.rust += &back::cpu::print_derivatives(&derivatives);
        printed.derived =
            derivatives.kernels.iter().map(|it| print(it, options.print_ir)).collect();
        printed.is_differentiable = true;
    }
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

fn optimise(mut translated: front::Translated, options: &Options) -> Result<Kernel, Vec<Message>> {
    let sources = translated.interface().sources.clone();
    match translated {
        front::Translated::Threads(module) => passes::optimise(module, options),
        front::Translated::Tiles(tiled, _) => {
            tile::compile(tiled, options).map_err(|error| vec![error.render(&sources, false)])
        }
    }
}

/// Only a map's own code reaches its arrays, and that stays within them.
fn leaves_gaps(Kernel { interface, versions, .. }: &Kernel) -> bool {
    let can_fail = |inst: &ir::Inst| match inst.op {
        Op::Check(site) => !interface.sites[site as usize].cause.is_of_argument(),
        _ => false,
    };
    interface.has_padded_result
        || versions.iter().any(|version| ir::any_inst(&version.body.statements, can_fail))
}

fn print(kernel: &Kernel, with_ir: bool) -> Compiled {
    let Kernel { interface, versions, .. } = kernel;
    let syncs_grid = |version: &ir::Version| {
        ir::any_inst(&version.body.statements, |inst| inst.op == Op::GridBarrier)
    };
    let first_surplus = HEADER_WORDS + interface.shape.first_surplus as usize;
    Compiled {
        entry: interface.entry(),
        versions: versions.iter().map(|version| back::ptx::print(kernel, version)).collect(),
        cuda: if interface.is_tiled {
            "// A tile kernel has no CUDA C++ form.\n".into()
        } else {
            back::cuda::print(kernel)
        },
        rust: back::cpu::print(kernel),
        bytecode: back::bytecode::print(kernel),
        ir: if with_ir { kernel.text() } else { String::new() },
        static_shared_bytes: kernel.shared_bytes,
        max_threads: interface
            .max_threads
            .map_or(MAX_BLOCK_THREADS, |most| most.min(MAX_BLOCK_THREADS)),
        cooperative: versions.iter().chain(&kernel.cpu_versions).any(syncs_grid),
        leaves_gaps: interface.is_map && leaves_gaps(kernel),
        has_dynamic_shared: !interface.is_tiled
            && interface.arrays.iter().any(|it| it.space == Space::DynamicShared),
        axes: interface.shape.least_axes..=interface.shape.most_axes,
        surplus_words: first_surplus..first_surplus + interface.shape.exact_axes().len(),
        words: HEADER_WORDS + interface.words.len(),
        arguments: interface.arguments.clone(),
        is_tiled: interface.is_tiled,
        configuration: interface.launcher.name.clone(),
        is_differentiable: false,
        derived: Vec::new(),
        others: Vec::new(),
    }
}
