//! Reads `.fvecs`, `.bvecs` and `.npy` files a range of vectors at a time, so that they may be of any size.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use chalco::f16;
use npyz::{DType, NpyHeader, Order};

pub struct Vectors {
    pub path: PathBuf,
    pub len: usize,
    pub dimension: usize,
    file: File,
    format: Format,
}

#[derive(Clone, Copy)]
enum Format {
    /// Each vector is its dimension as an `i32`, then that many numbers, all little-endian.
    Vecs(Number),
    Npy {
        start: u64,
        number: Number,
        order: Order,
    },
}

/// A float, or in one byte an unsigned integer.
#[derive(Clone, Copy)]
struct Number {
    bytes: usize,
    big_endian: bool,
}

impl Vectors {
    pub fn open(path: &Path) -> Result<Vectors> {
        let opened = || -> Result<_> {
            ensure!(path.metadata()?.is_file(), "it is not a plain file");
            let mut file = File::open(path)?;
            let (format, len, dimension) = describe(&mut file, path)?;
            Ok(Vectors { path: path.to_owned(), len, dimension, file, format })
        };
        opened().with_context(|| format!("can't read {}", path.display()))
    }

    /// These vectors, one after another.
    pub fn read(&self, rows: Range<usize>) -> Result<Vec<f32>> {
        let values = match self.format {
            Format::Vecs(number) => self.read_vecs(rows, number),
            Format::Npy { start, number, order } => self.read_npy(rows, start, number, order),
        };
        values.with_context(|| format!("can't read {}", self.path.display()))
    }

    fn read_vecs(&self, rows: Range<usize>, number: Number) -> Result<Vec<f32>> {
        let Vectors { dimension, .. } = *self;
        let record = 4 + number.bytes * dimension;
        let bytes = self.bytes((rows.start * record) as u64, rows.len() * record)?;
        let mut values = Vec::with_capacity(rows.len() * dimension);
        for (row, record) in rows.zip(bytes.chunks_exact(record)) {
            let own = i32::from_le_bytes(record.as_chunks().0[0]);
            ensure!(
                own == dimension as i32,
                "vector {row} has dimension {own}, but the first has {dimension}"
            );
            values.extend(number.decode(&record[4..])?);
        }
        Ok(values)
    }

    fn read_npy(
        &self,
        rows: Range<usize>,
        start: u64,
        number: Number,
        order: Order,
    ) -> Result<Vec<f32>> {
        let run = |first: usize, count: usize| {
            number.decode(&self.bytes(start + (first * number.bytes) as u64, count * number.bytes)?)
        };
        if order == Order::C {
            return run(rows.start * self.dimension, rows.len() * self.dimension);
        }
        let mut values = vec![0.0; rows.len() * self.dimension];
        for column in 0..self.dimension {
            let numbers = run(column * self.len + rows.start, rows.len())?;
            for (vector, number) in values.chunks_exact_mut(self.dimension).zip(numbers) {
                vector[column] = number;
            }
        }
        Ok(values)
    }

    fn bytes(&self, start: u64, count: usize) -> Result<Vec<u8>> {
        let (mut file, mut bytes) = (&self.file, vec![0; count]);
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

impl Number {
    fn of(dtype: &DType) -> Result<Number> {
        let name = dtype.descr();
        let (bytes, big_endian) = match name.trim_matches('\'').as_bytes() {
            [_, b'u', b'1'] => (1, false),
            &[order @ (b'<' | b'>'), b'f', digit @ (b'2' | b'4' | b'8')] => {
                (usize::from(digit - b'0'), order == b'>')
            }
            _ => bail!("its dtype is {name}, and must be uint8, float16, float32 or float64"),
        };
        Ok(Number { bytes, big_endian })
    }

    fn decode(self, bytes: &[u8]) -> Result<Vec<f32>> {
        let narrow = |wide: f64| {
            let fits = (wide as f32).is_finite() || !wide.is_finite();
            ensure!(fits, "it holds {wide:e}, which is too large for the search's float32");
            Ok(wide as f32)
        };
        match self.bytes {
            1 => Ok(bytes.iter().copied().map(f32::from).collect()),
            2 => Ok(self.little_endian(bytes).map(f16::from_le_bytes).map(f32::from).collect()),
            4 => Ok(self.little_endian(bytes).map(f32::from_le_bytes).collect()),
            _ => self.little_endian(bytes).map(f64::from_le_bytes).map(narrow).collect(),
        }
    }

    fn little_endian<const N: usize>(self, bytes: &[u8]) -> impl Iterator<Item = [u8; N]> {
        bytes.as_chunks().0.iter().copied().map(move |mut number| {
            if self.big_endian {
                number.reverse();
            }
            number
        })
    }
}

/// A file's format, its number of vectors, and their dimension. Only `.npy` has a signature.
fn describe(file: &mut File, path: &Path) -> Result<(Format, usize, usize)> {
    let (size, mut start) = (file.metadata()?.len(), Vec::new());
    file.take(6).read_to_end(&mut start)?;
    file.rewind()?;
    let extension = path.extension().unwrap_or_default();
    let vecs =
        [("fvecs", 4), ("bvecs", 1)].into_iter().find(|it| extension.eq_ignore_ascii_case(it.0));
    match (&*start, vecs) {
        ([], _) => bail!("it is empty"),
        (b"\x93NUMPY", _) => describe_npy(file, size),
        ([b'P', b'K', 3, 4, ..], _) => {
            bail!("it is an archive: save one of its arrays with `np.save`")
        }
        (&[a, b, c, d, ..], Some(kind)) => {
            describe_vecs(kind, i32::from_le_bytes([a, b, c, d]), size)
        }
        (_, Some(_)) => bail!("it ends within its first vector"),
        _ => bail!(
            "it doesn't start as a .npy file does, and its name doesn't end in .fvecs or .bvecs"
        ),
    }
}

fn describe_vecs(
    (name, bytes): (&str, usize),
    dimension: i32,
    size: u64,
) -> Result<(Format, usize, usize)> {
    ensure!(dimension > 0, "its first vector has dimension {dimension}");
    let record = 4 + bytes as u64 * dimension as u64;
    ensure!(
        size.is_multiple_of(record),
        "its {size} bytes are not whole vectors of dimension {dimension}, which is the first one's: \
         it is cut short, or is no .{name} file"
    );
    let format = Format::Vecs(Number { bytes, big_endian: false });
    Ok((format, usize::try_from(size / record)?, dimension as usize))
}

fn describe_npy(file: &mut File, size: u64) -> Result<(Format, usize, usize)> {
    let header = match NpyHeader::from_reader(&mut *file) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
            bail!("it ends within its header")
        }
        header => header.context("its header is damaged")?,
    };
    let (number, shape) = (Number::of(&header.dtype())?, header.shape());
    let (len, dimension) = match *shape {
        [dimension] => (1, dimension),
        [len, dimension] => (len, dimension),
        _ => bail!("its shape is {shape:?}, and must be [vectors, dimension]"),
    };
    ensure!(dimension > 0, "its vectors have dimension 0");
    let start = file.stream_position()?;
    let needed = (u128::from(len) * u128::from(dimension)).saturating_mul(number.bytes as u128);
    let held = size - start;
    ensure!(
        needed == u128::from(held),
        "shape {shape:?} needs {needed} bytes of data, but it has {held}"
    );
    let format = Format::Npy { start, number, order: header.order() };
    Ok((format, usize::try_from(len)?, usize::try_from(dimension)?))
}
