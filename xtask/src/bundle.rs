//! Packs stripped programs, their files and a script that runs them into `bundle/`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::cargo::{self, Artifact};
use crate::workspace;

const MIB: u64 = 1 << 20;
const MAX_BYTES: u64 = 50 * MIB;
/// Every debug build names all of these, so that their dependencies' features, and builds, agree.
const PACKAGES: &str = "-p chalco -p chalco-tests -p chalco-kernels -p chalco-bench -p xtask";
const EXTRAS: &str = "--features library,chalco/nccl,chalco/ndarray,chalco/npy";
const TESTS_THAT_NEED_THE_CHECKOUT: [&str; 4] = ["ui", "sources", "layers", "rebuild"];

#[derive(Clone, Copy)]
pub enum Part {
    Tests,
    Cust,
    Profiling,
    Mpi,
    Candle,
    Python,
    Examples,
    Gpt2,
    Doctor,
    Benchmarks,
    Library,
    Host,
}

impl FromStr for Part {
    type Err = String;

    fn from_str(name: &str) -> Result<Part, String> {
        match name {
            "tests" => Ok(Part::Tests),
            "cust" => Ok(Part::Cust),
            "profiling" => Ok(Part::Profiling),
            "mpi" => Ok(Part::Mpi),
            "candle" => Ok(Part::Candle),
            "python" => Ok(Part::Python),
            "gpt2" => Ok(Part::Gpt2),
            "examples" => Ok(Part::Examples),
            "doctor" => Ok(Part::Doctor),
            "benchmarks" => Ok(Part::Benchmarks),
            "library" => Ok(Part::Library),
            "host" => Ok(Part::Host),
            _ => Err(format!("no part is called `{name}`")),
        }
    }
}

/// Replaces the bundle with one of these parts or, given none, of all that can be built.
pub fn pack(parts: Vec<Part>) -> Result<()> {
    let parts = if parts.is_empty() { buildable_parts() } else { parts };
    let bundle = Bundle::empty(workspace().join("bundle"))?;
    parts.into_iter().try_for_each(|part| bundle.add(part))?;
    if size(&bundle.folder)? >= MAX_BYTES {
        bundle.compress()?;
    }
    bundle.copy(&workspace().join("xtask/run"), "")?;

    let bytes = size(&bundle.folder)?;
    let summary = format!("{} holds {:.1} MiB", bundle.folder.display(), bytes as f64 / MIB as f64);
    ensure!(
        bytes < MAX_BYTES,
        "{summary}, but must stay under {}: name fewer parts",
        MAX_BYTES / MIB
    );
    println!("{summary}");
    Ok(())
}

fn buildable_parts() -> Vec<Part> {
    let mut parts = vec![
        Part::Tests,
        Part::Python,
        Part::Examples,
        Part::Gpt2,
        Part::Doctor,
        Part::Benchmarks,
        Part::Library,
        Part::Host,
    ];
    let has_toolkit = ["/usr/local/cuda", "/opt/cuda"].iter().any(|path| Path::new(path).is_dir());
    if has_toolkit || env::var_os("CUDA_LIBRARY_PATH").is_some() {
        parts.push(Part::Cust);
    } else {
        eprintln!("Leaving out `cust`: there is no CUDA toolkit, and CUDA_LIBRARY_PATH isn't set.");
    }
    if has_toolkit {
        parts.push(Part::Candle);
    } else {
        eprintln!("Leaving out `candle`: there is no CUDA toolkit.");
    }
    let has_clang = Command::new("clang").arg("--version").output().is_ok();
    if has_clang || env::var_os("LIBCLANG_PATH").is_some() {
        parts.push(Part::Profiling);
        if Command::new("mpicc").arg("--version").output().is_ok() {
            parts.push(Part::Mpi);
        } else {
            eprintln!("Leaving out `mpi`: there is no mpicc.");
        }
    } else {
        eprintln!(
            "Leaving out `profiling` and `mpi`: there is no clang, and LIBCLANG_PATH isn't set."
        );
    }
    parts
}

struct Bundle {
    folder: PathBuf,
}

impl Bundle {
    fn empty(folder: PathBuf) -> Result<Bundle> {
        if folder.exists() {
            fs::remove_dir_all(&folder).context("can't remove the last bundle")?;
        }
        Ok(Bundle { folder })
    }

    fn add(&self, part: Part) -> Result<()> {
        let on_gpu = format!("{PACKAGES} {EXTRAS} --features gpu");
        let programs = format!("{on_gpu} --lib --examples");
        match part {
            Part::Tests => self.add_tests("gpu"),
            Part::Cust => self.add_tests("cust"),
            Part::Profiling => {
                let program =
                    find("-p chalco -p xtask --features gpu,nvtx --test runtime", "runtime")?;
                strip(&program, &self.subfolder("profiling")?.join("runtime"))
            }
            Part::Mpi => {
                let arguments = format!("{on_gpu} --features mpi --test library");
                strip(&find(&arguments, "library")?, &self.subfolder("mpi")?.join("library"))
            }
            Part::Candle => {
                let arguments = "-p chalco -p xtask --features gpu,candle,candle-core/cuda";
                let tests = find(&format!("{arguments} --test runtime"), "runtime")?;
                strip(&tests, &self.subfolder("candle")?.join("runtime"))?;
                let example = format!("{arguments} --example transformer");
                self.add_program(&example, "transformer", "candle")
            }
            // With the stable ABI it loads into the GPU host's Python, whichever that is.
            Part::Python => {
                let arguments =
                    "-p chalco -p xtask --features gpu,pyo3,pyo3/abi3-py310 --example extension";
                self.add_program(arguments, "extension", "python")?;
                self.copy(&workspace().join("runtime/examples/extension/tests.py"), "python")
            }
            Part::Gpt2 => {
                let arguments = format!("{on_gpu} --features gpt2 --example gpt2");
                self.add_program(&arguments, "gpt2", "examples")
            }
            Part::Examples => ["edges", "fit", "heat", "nbody", "fluid", "knn"]
                .iter()
                .try_for_each(|name| self.add_program(&programs, name, "examples")),
            Part::Doctor => {
                self.add_program(&format!("{on_gpu} -p chalco-cli --bin chalco"), "chalco", "bin")
            }
            // The GPU hides the host's time for each launch, so a debug build will do.
            Part::Benchmarks => {
                self.add_program(&programs, "chalco_bench", "bench")?;
                self.add_benchmark_scripts()
            }
            Part::Library => {
                self.add_program(&format!("{programs} --bin library"), "library", "bench")?;
                self.add_cub_peer()?;
                self.add_benchmark_scripts()
            }
            // These time the host's work too. A tape waits for its launches, so the GPU can't hide that.
            Part::Host => {
                for name in ["gradients", "host"] {
                    let arguments =
                        format!("-p chalco-bench --features gpu --release --bin {name}");
                    self.add_program(&arguments, name, "bench")?;
                }
                self.add_benchmark_scripts()
            }
        }
    }

    fn add_tests(&self, feature: &str) -> Result<()> {
        let built = cargo::build(&format!("{PACKAGES} {EXTRAS} --features {feature} --tests"))?;
        let is_packed =
            |test: &&Artifact| test.is_test && !TESTS_THAT_NEED_THE_CHECKOUT.contains(&&*test.name);
        for test in built.iter().filter(is_packed) {
            strip(&test.path, &self.subfolder(&format!("tests/{feature}"))?.join(&test.name))?;
        }
        Ok(())
    }

    fn add_program(&self, arguments: &str, name: &str, subfolder: &str) -> Result<()> {
        let path = find(arguments, name)?;
        strip(&path, &self.place_for(&path, subfolder)?)
    }

    /// Without the nvcc that `.ci/run` installs, the GPU host builds it.
    fn add_cub_peer(&self) -> Result<()> {
        let toolkit = workspace().join(".tools/nvidia/cu13");
        if !toolkit.is_dir() {
            return Ok(());
        }
        run(Command::new(toolkit.join("bin/nvcc"))
            .args(["-O2", "-arch", &cargo::gpu(), "-Xlinker=-s", "-L"])
            .args([toolkit.join("lib"), workspace().join("bench/library_cub.cu")])
            .arg("-o")
            .arg(self.subfolder("bench")?.join("library_cub")))
    }

    fn add_benchmark_scripts(&self) -> Result<()> {
        for entry in fs::read_dir(workspace().join("bench"))? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "py" || extension == "cu") {
                self.copy(&path, "bench")?;
            }
        }
        Ok(())
    }

    /// The programs share much of their code, which a large dictionary finds. The script unpacks them.
    fn compress(&self) -> Result<()> {
        let entries = fs::read_dir(&self.folder)?.map(|entry| Ok(entry?.file_name()));
        let folders: Vec<_> = entries.collect::<Result<_>>()?;
        run(Command::new("tar")
            .args(["--create", "--remove-files", "--sort=name", "--file=parts.tar.xz"])
            .arg("--use-compress-program=xz --threads=1 --lzma2=preset=1,dict=192MiB")
            .args(folders)
            .current_dir(&self.folder))
    }

    fn copy(&self, file: &Path, subfolder: &str) -> Result<()> {
        let copied = fs::copy(file, self.place_for(file, subfolder)?);
        copied.map(drop).with_context(|| format!("can't copy {}", file.display()))
    }

    fn place_for(&self, file: &Path, subfolder: &str) -> Result<PathBuf> {
        Ok(self.subfolder(subfolder)?.join(file.file_name().context("a file has no name")?))
    }

    fn subfolder(&self, name: &str) -> Result<PathBuf> {
        let path = self.folder.join(name);
        fs::create_dir_all(&path).with_context(|| format!("can't make {}", path.display()))?;
        Ok(path)
    }
}

/// Builds with these arguments, and gives the path of the target called `name`.
fn find(arguments: &str, name: &str) -> Result<PathBuf> {
    let built = cargo::build(arguments)?.into_iter().find(|artifact| artifact.name == name);
    Ok(built.with_context(|| format!("cargo built nothing called `{name}`"))?.path)
}

fn strip(program: &Path, copy: &Path) -> Result<()> {
    run(Command::new("strip").arg(program).arg("-o").arg(copy))
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("can't start {command:?}"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}

fn size(path: &Path) -> Result<u64> {
    if path.is_dir() {
        fs::read_dir(path)?.map(|entry| size(&entry?.path())).sum()
    } else {
        Ok(path.metadata()?.len())
    }
}
