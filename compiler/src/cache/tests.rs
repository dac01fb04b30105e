use std::fs;

use tempfile::TempDir;

use super::*;
use crate::{Body, Dtype, Element, Field, Literal, Options, Param, ParamType, Record, compile};

const KERNEL: &str = "
from numba import cuda
from sizes import N
try:
    from tuned import N
except ImportError:
    pass

def k(x, r):
    x[0] = x[1] * 0.1 + N
";

struct Project {
    folder: TempDir,
    cache: Cache,
    request: Request,
}

impl Project {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let ty = ParamType::Slice { element: Element::Number(Dtype::F32), mutable: true };
        let field =
            Field { name: "z".into(), element: Element::Number(Dtype::C64), shape: vec![2] };
        let record = Element::Record(Record { name: "R".into(), fields: vec![field] });
        let params = [("x", ty), ("r", ParamType::Value(record))];
        let request = Request {
            name: "k".into(),
            params: params.map(|(name, ty)| Param { name: name.into(), ty }).into(),
            body: Body::File { path: "src/k.py".into(), name: "k".into() },
            root: folder.path().into(),
            consts: Vec::new(),
            generics: Vec::new(),
            same: Vec::new(),
            options: Options::default(),
        };
        let project = Self { cache: Cache::new(folder.path().join("cache"), "a"), folder, request };
        project.write("src/k.py", KERNEL);
        project.write("src/sizes.py", "N = 1");
        project.write("src/tuned.py", "N = 2");
        project
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Asserts whether the next compilation is a hit, and that it gives what a fresh one does.
    #[track_caller]
    fn compile(&self, is_hit: bool) -> Outcome {
        assert_eq!(self.cache.load(&self.request).is_some(), is_hit);
        let outcome = self.cache.compile(&self.request);
        assert_eq!(format!("{outcome:?}"), format!("{:?}", compile(&self.request)));
        outcome
    }

    fn entry(&self) -> PathBuf {
        self.cache.path(&self.cache.key(&self.request))
    }
}

#[test]
fn a_hit_has_the_code_the_warnings_and_the_paths_to_watch() {
    let project = Project::new();
    project.compile(false);
    project.write("src/unrelated.py", "N = 3");
    project.write("src/k.py", KERNEL);
    let Outcome { kernel, warnings, files, absent, .. } = project.compile(true);
    assert!(kernel.is_some() && !warnings.is_empty() && files.len() == 3 && !absent.is_empty());
}

#[test]
fn any_change_to_what_was_read_or_missed_is_a_miss() {
    let project = Project::new();
    project.compile(false);
    for (name, text) in [
        ("src/tuned.py", "N = 3"),
        ("src/k.py", &format!("\n{KERNEL}")),
        ("src/tuned/__init__.py", "N = 4"),
        ("src/__init__.py", ""),
    ] {
        project.write(name, text);
        assert!(project.compile(false).kernel.is_some(), "{name}");
        assert!(project.cache.load(&project.request).is_some(), "{name}");
    }
    fs::remove_file(project.folder.path().join("src/k.py")).unwrap();
    assert!(!project.compile(false).errors.is_empty());
}

#[cfg(unix)]
#[test]
fn a_link_that_leads_elsewhere_is_a_miss() {
    let project = Project::new();
    let link = project.folder.path().join("src/tuned.py");
    for (target, text) in [("a.py", "N = 5"), ("b.py", "N = 6")] {
        project.write(&format!("src/{target}"), text);
        fs::remove_file(&link).unwrap();
        std::os::unix::fs::symlink(target, &link).unwrap();
        project.compile(false);
    }
}

#[test]
fn another_request_or_compiler_is_a_miss() {
    let mut project = Project::new();
    let mut entry = None;
    for (compiler, value) in [("a", 0.0), ("a", -0.0), ("b", -0.0)] {
        project.cache.compiler = compiler;
        project.request.consts = vec![("N".into(), Literal::Float(value))];
        // Even if the names of their entries collide.
        if let Some(earlier) = entry.replace(project.entry()) {
            fs::copy(earlier, project.entry()).unwrap();
        }
        project.compile(false);
    }
}

#[test]
fn a_damaged_or_unusable_cache_is_a_miss() {
    let project = Project::new();
    project.compile(false);
    let good = fs::read(project.entry()).unwrap();
    for at in (0..good.len()).step_by(good.len() / 20).chain([good.len() - 1]) {
        let mut flipped = good.clone();
        flipped[at] ^= 1;
        for bytes in [&flipped, &good[..at]] {
            fs::write(project.entry(), bytes).unwrap();
            assert!(project.cache.load(&project.request).is_none(), "{at}");
        }
    }
    project.compile(false);
    project.compile(true);

    fs::remove_file(project.entry()).unwrap();
    fs::create_dir(project.entry()).unwrap();
    project.compile(false);
    assert_eq!(fs::read_dir(&project.cache.folder).unwrap().count(), 1);
    fs::remove_dir_all(&project.cache.folder).unwrap();
    project.write("cache", "not a folder");
    project.compile(false);
}

#[test]
fn writers_may_race() {
    let project = Project::new();
    let expected = format!("{:?}", compile(&project.request));
    let build = || {
        let cache = Cache::new(project.cache.folder.clone(), "a");
        assert_eq!(format!("{:?}", cache.compile(&project.request)), expected);
    };
    std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(build)));
    project.compile(true);
}

#[test]
fn entries_that_are_not_used_make_room() {
    let mut project = Project::new();
    project.compile(false);
    project.write("cache/notes.txt", "");
    project.cache.capacity = 16 * fs::metadata(project.entry()).unwrap().len();
    for number in 0..64 {
        let (key, outcome) = (number.to_string().repeat(4000), Outcome::default());
        project.cache.store(&Entry { key, observations: Vec::new(), outcome }).unwrap();
        assert!(project.cache.load(&project.request).is_some());
        let files = fs::read_dir(&project.cache.folder).unwrap();
        let bytes: u64 = files.map(|it| it.unwrap().metadata().unwrap().len()).sum();
        assert!(bytes <= project.cache.capacity);
    }
    assert!(fs::read_dir(&project.cache.folder).unwrap().count() < 64);
    assert!(project.cache.folder.join("notes.txt").exists());
}

/// An input that went around `disk` would make a hit stale.
#[test]
fn the_compiler_has_no_other_inputs() {
    let reads = "fs:: env:: SystemTime .exists() .is_file() .is_dir() .is_symlink() .metadata() \
                 .canonicalize() .read_dir() .read_link() .try_exists()";
    let mut paths = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("src")];
    while let Some(path) = paths.pop() {
        if ["src/disk.rs", "src/cache", "tests", "tests.rs"].iter().any(|it| path.ends_with(it)) {
            continue;
        }
        match fs::read_dir(&path) {
            Ok(entries) => paths.extend(entries.map(|it| it.unwrap().path())),
            Err(_) => {
                let text = fs::read_to_string(&path).unwrap();
                let found = reads.split(' ').find(|it| text.contains(it));
                assert_eq!(found, None, "{}", path.display());
            }
        }
    }
}
