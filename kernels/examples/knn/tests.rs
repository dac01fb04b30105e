//! Runs the example from files to files, on each device.

use std::fs;

use anyhow::Result;
use chalco::{Device, f16};
use clap::Parser;
use npyz::{Deserialize, NpyFile};
use tempfile::TempDir;

use crate::{Options, Ranks, run};

const DIMENSION: usize = 7;

/// Small whole numbers, so that every distance is exact and many are tied.
fn vectors(count: usize, seed: usize) -> Vec<[f32; DIMENSION]> {
    let number = |at: usize| ((at + seed).pow(3) % 1009 % 7) as f32 - 3.0;
    (0..count).map(|row| std::array::from_fn(|column| number(row * DIMENSION + column))).collect()
}

fn fvecs(vectors: &[[f32; DIMENSION]]) -> Vec<u8> {
    let record = |vector: &[f32; DIMENSION]| {
        [(DIMENSION as i32).to_le_bytes()].into_iter().chain(vector.map(f32::to_le_bytes))
    };
    vectors.iter().flat_map(record).flatten().collect()
}

/// Bytes on both sides of 128.
fn raised(vectors: &[[f32; DIMENSION]]) -> Vec<[f32; DIMENSION]> {
    vectors.iter().map(|vector| vector.map(|number| number + 128.0)).collect()
}

fn bvecs(vectors: &[[f32; DIMENSION]]) -> Vec<u8> {
    let record = |vector: &[f32; DIMENSION]| {
        (DIMENSION as i32).to_le_bytes().into_iter().chain(vector.map(|number| number as u8))
    };
    vectors.iter().flat_map(record).collect()
}

fn header(dtype: &str, fortran: bool, shape: &str) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let text = format!("{{'descr': '{dtype}', 'fortran_order': {order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(text.len() as u16).to_le_bytes()[..], text.as_bytes()].concat()
}

fn npy(vectors: &[[f32; DIMENSION]], dtype: &str, fortran: bool) -> Vec<u8> {
    let columns = (0..DIMENSION).flat_map(|column| vectors.iter().map(move |it| it[column]));
    let numbers = if fortran { columns.collect() } else { vectors.concat() };
    let bytes = numbers.into_iter().flat_map(|number| match dtype {
        "|u1" => vec![number as u8],
        "<f2" => f16::from_f32(number).to_le_bytes().to_vec(),
        ">f2" => f16::from_f32(number).to_be_bytes().to_vec(),
        "<f4" => number.to_le_bytes().to_vec(),
        ">f4" => number.to_be_bytes().to_vec(),
        "<f8" => f64::from(number).to_le_bytes().to_vec(),
        _ => f64::from(number).to_be_bytes().to_vec(),
    });
    let shape = format!("({}, {DIMENSION})", vectors.len());
    header(dtype, fortran, &shape).into_iter().chain(bytes).collect()
}

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &[u8])]) -> Folder {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
        Folder(folder)
    }

    /// Words with a dot are files in the folder.
    fn run(&self, device: &Device, command: &str) -> Result<()> {
        let place =
            |word: &str| if word.contains('.') { self.0.path().join(word) } else { word.into() };
        let options = Options::try_parse_from(command.split(' ').map(place))?;
        run(device, &Ranks::ALONE, &options).map(drop)
    }

    fn table<T: Deserialize>(&self, name: &str, shape: [u64; 2]) -> Vec<T> {
        let file = NpyFile::new(fs::File::open(self.0.path().join(name)).unwrap()).unwrap();
        assert_eq!(file.shape(), shape);
        file.into_vec().unwrap()
    }
}

#[test]
fn every_format_gives_the_plain_answer() -> Result<()> {
    let (base, queries) = (vectors(90, 1), vectors(40, 5000));
    let nearest = |cost: fn(f32, f32) -> f32| -> Vec<(i32, i64)> {
        let of_query = |query: &[f32; DIMENSION]| {
            let cost =
                |it: &[f32; DIMENSION]| it.iter().zip(query).map(|(a, b)| cost(*a, *b)).sum();
            let mut all: Vec<_> = base.iter().map(cost).map(|it: f32| it as i32).zip(0..).collect();
            all.sort_unstable();
            all.into_iter().take(3)
        };
        queries.iter().flat_map(of_query).collect()
    };
    let cases = [
        ("b.fvecs", fvecs(&base), npy(&queries, "<f4", false), "l2"),
        ("b.npy", npy(&base, "<f8", true), npy(&queries, ">f4", true), "l2"),
        ("b.npy", npy(&base, "<f4", true), npy(&queries, ">f8", false), "ip"),
        ("b.npy", npy(&base, "<f2", false), npy(&queries, ">f2", true), "ip"),
        // To move all vectors alike changes no distance.
        ("b.bvecs", bvecs(&raised(&base)), npy(&raised(&queries), "|u1", false), "l2"),
        ("b.npy", npy(&raised(&base), "|u1", true), npy(&raised(&queries), "<f4", false), "l2"),
    ];
    let devices = [
        Device::cpu(),
        #[cfg(feature = "gpu")]
        Device::cuda(0)?,
    ];
    for device in devices {
        for (name, base, queries, metric) in &cases {
            let folder = Folder::with(&[(name, base), ("q.npy", queries)]);
            folder.run(&device, &format!("knn {name} q.npy -k 3 -m {metric} -o i.npy -d d.npy"))?;
            let (sign, expected) = match *metric {
                "l2" => (1.0, nearest(|a, b| (a - b).powi(2))),
                _ => (-1.0, nearest(|a, b| -a * b)),
            };
            let costs =
                folder.table("d.npy", [40, 3]).into_iter().map(|it: f32| (sign * it) as i32);
            assert_eq!(costs.zip(folder.table("i.npy", [40, 3])).collect::<Vec<_>>(), expected);
        }
    }
    Ok(())
}

#[test]
fn few_vectors_or_none_give_a_table_of_the_right_shape() -> Result<()> {
    let (one, none) = (fvecs(&vectors(1, 0)), npy(&[], "<f4", false));
    let flat = [header("<f4", false, "(7,)"), one[4..].to_vec()].concat();
    let folder = Folder::with(&[("one.fvecs", &one), ("none.npy", &none), ("flat.npy", &flat)]);
    for (files, expected) in [
        ("one.fvecs flat.npy", &[0, -1][..]),
        ("none.npy flat.npy", &[-1, -1]),
        ("flat.npy none.npy", &[]),
    ] {
        folder.run(&Device::cpu(), &format!("knn {files} -k 2 -o i.npy"))?;
        assert_eq!(folder.table::<i64>("i.npy", [expected.len() as u64 / 2, 2]), expected);
    }
    Ok(())
}

#[test]
fn a_bad_file_is_explained_and_the_old_results_stay() {
    let (good, records) = (npy(&vectors(3, 0), "<f4", false), fvecs(&vectors(3, 0)));
    let ragged = [&records[..32], &[6], &records[33..]].concat();
    let huge = [header("<f8", false, "(7,)"), 1e300f64.to_le_bytes().repeat(7)].concat();
    let cases: [(&str, &[u8], &str); 16] = [
        ("b.npy", b"", "it is empty"),
        ("b.npy", b"1,2,3\n", "doesn't start as a .npy file"),
        ("b.ivecs", &records, "doesn't end in .fvecs"),
        ("b.npz", b"PK\x03\x04..", "it is an archive"),
        ("b.npy", &good[..30], "ends within its header"),
        ("b.npy", &header("<f4", false, "(3 7)"), "its header is damaged"),
        ("b.npy", &good[..good.len() - 1], "shape [3, 7] needs 84 bytes of data, but it has 83"),
        ("b.npy", &header("<f4", false, "(4611686018427387904, 4)"), "but it has 0"),
        ("b.npy", &header("<i8", false, "(0, 7)"), "dtype is '<i8', and must be uint8, float16"),
        ("b.npy", &header("<f4", false, "(0, 7, 7)"), "its shape is [0, 7, 7]"),
        ("b.npy", &header("<f4", false, "(0, 8)"), "have dimension 8, but those of"),
        ("b.npy", &huge, "it holds 1e300"),
        ("b.fvecs", &records[..90], "90 bytes are not whole vectors of dimension 7"),
        ("b.fvecs", &ragged, "vector 1 has dimension 6, but the first has 7"),
        ("b.bvecs", &records, "cut short, or is no .bvecs file"),
        ("b.fvecs", &[0xFF; 8], "has dimension -1"),
    ];
    for (name, bytes, expected) in cases {
        let folder = Folder::with(&[(name, bytes), ("q.npy", &good), ("i.npy", b"old")]);
        let error = folder.run(&Device::cpu(), &format!("knn {name} q.npy -k 1 -o i.npy"));
        let message = format!("{:#}", error.unwrap_err());
        assert!(message.contains(name) && message.contains(expected), "{message}");
        assert_eq!(fs::read(folder.0.path().join("i.npy")).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 3);
    }
}

#[test]
fn bad_options_are_refused_and_overwrite_nothing() {
    let good = npy(&vectors(3, 0), "<f4", false);
    let folder = Folder::with(&[("v.npy", &good), ("kept.npy", &good)]);
    let kept = folder.0.path().join("kept.npy");
    let mut permissions = kept.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&kept, permissions).unwrap();
    for (options, expected) in [
        ("-o ./v.npy", "would be overwritten"),
        ("-o i.npy -d i.npy", "would be overwritten"),
        ("-o missing/i.npy", "can't write"),
        ("-o kept.npy", "it is read-only"),
        ("-o i.npy -d kept.npy", "it is read-only"),
        ("-o i.txt", "is a .npy file"),
        ("-k 0", "1..=2048"),
        ("-k 2049", "1..=2048"),
    ] {
        let error = folder.run(&Device::cpu(), &format!("knn v.npy v.npy {options}")).unwrap_err();
        assert!(format!("{error:#}").contains(expected), "{error:#}");
    }
    assert_eq!(fs::read(folder.0.path().join("v.npy")).unwrap(), good);
    assert_eq!(fs::read(kept).unwrap(), good);
}
