//! How large a kernel may be. Past a limit the build fails and names it.

/// Bytes in one Python file.
pub(crate) const SOURCE_BYTES: usize = 4 << 20;
/// Levels of nested expressions and statements.
pub(crate) const NESTING: usize = 1000;
/// Syntax errors reported for one file.
pub(crate) const SYNTAX_ERRORS: usize = 100;
/// Levels of helpers calling helpers.
pub(crate) const CALL_DEPTH: usize = 64;
/// Calls of a run-time recursion that are open at once. One more is a fault.
pub(crate) const RECURSION_DEPTH: usize = 128;
/// Levels of blocks, branches and loops once helpers are inlined, which rustc's stack must hold. An
/// `if` or a loop takes two.
pub(crate) const CONTROL_NESTING: usize = 400;
/// Expressions translated for one kernel, once helpers are inlined and tuple loops unrolled.
pub(crate) const EXPRESSIONS: usize = 500_000;
/// Steps of build-time evaluation for one module-level statement.
pub(crate) const EVALUATION_STEPS: usize = 1_000_000;
/// Steps of effect analysis for one kernel's modules.
pub(crate) const ANALYSIS_STEPS: usize = 2_000_000;
/// Times that a module is evaluated again, because it is unknown which import of it is the first.
pub(crate) const REIMPORTS: usize = 4;
/// Entries of the folders that are searched for a module whose name or place is unknown.
pub(crate) const SEARCHED_FILES: usize = 10_000;
/// Bytes of statically sized shared arrays, which is CUDA's limit.
pub(crate) const SHARED_BYTES: u64 = chalco_contract::MAX_STATIC_SHARED_BYTES as u64;
/// Bytes of a thread's local arrays. CUDA allows 512 KiB, spills included.
pub(crate) const LOCAL_BYTES: u64 = 256 << 10;
/// Numbers of a vector or a matrix that a kernel makes.
pub const VECTOR_NUMBERS: usize = 256;
/// Bytes of constant tables.
pub(crate) const TABLE_BYTES: u64 = 4 << 20;
/// Elements of an array that is worked out at build time.
pub(crate) const TABLE_ELEMENTS: usize = 1 << 20;
/// Bytes of compiled kernels in one cache.
pub(crate) const CACHE_BYTES: u64 = 256 << 20;
/// The stack of the thread that compiles, which holds [`NESTING`] levels at [`CALL_DEPTH`].
pub(crate) const STACK_BYTES: usize = 1 << 30;
/// Elements of a tile, which is Triton's limit.
pub(crate) const TILE_ELEMENTS: u64 = 1 << 20;
/// Elements of a tile for each thread of a program. A thread has 255 registers.
pub(crate) const ELEMENTS_PER_THREAD: u64 = 2048;
/// Operations of a tile kernel, once helpers are inlined and static loops unrolled.
pub(crate) const TILE_OPERATIONS: usize = 100_000;
/// Instructions of one thread of a tile kernel.
pub(crate) const TILE_INSTRUCTIONS: usize = 1_000_000;
/// Configurations of one instance of a kernel.
pub(crate) const CONFIGURATIONS: usize = 256;
