//! NumPy's `.npy` files, a few megabytes at a time.

mod header;

use std::any::type_name;
use std::fs::{self, File};
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use self::header::Header;
use super::array::Parts;
use super::{Layout, Numeric, scalars};
use crate::base::require;
use crate::{Array, ArrayMut, Device, DeviceBuffer, Element, Error, Result, View, ViewMut};

const CHUNK_BYTES: usize = 16 << 20;

/// Why a file wasn't loaded or saved, before the message names it.
enum Failure {
    Io(io::Error),
    Ours(Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        Failure::Io(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Ours(error)
    }
}

impl Failure {
    fn of_file(self, action: &'static str, path: &Path) -> Error {
        let (kind, reason) = match self {
            Failure::Io(error) => (error.kind(), error.to_string()),
            Failure::Ours(Error::Invalid { reason }) => (ErrorKind::InvalidData, reason),
            Failure::Ours(error) => return error,
        };
        Error::File { action, path: path.to_owned(), kind, reason }
    }
}

impl Device {
    /// A contiguous buffer with the array of a `.npy` file, in either order of axes and of bytes.
    ///
    /// Another element type or number of axes is an error, which says what the file holds.
    pub fn load_npy<T: Numeric, const N: usize>(
        &self,
        path: impl AsRef<Path>,
    ) -> Result<DeviceBuffer<T, N>> {
        load(self, path.as_ref()).map_err(|failure| failure.of_file("load", path.as_ref()))
    }
}

fn load<T: Numeric, const N: usize>(
    device: &Device,
    path: &Path,
) -> Result<DeviceBuffer<T, N>, Failure> {
    let file = File::open(path)?;
    let (metadata, mut file) = (file.metadata()?, BufReader::new(file));
    let header = Header::read(&mut file)?;
    header.require_kind(scalars::kind::<T>(), type_name::<T>())?;
    let shape = scalars::group::<T, N>("it", &header.shape)?;
    // A pipe's length is known only at its end.
    if metadata.is_file() {
        header.require_data(metadata.len().saturating_sub(header.bytes))?;
    }

    let mut buffer = DeviceBuffer::<T, N>::unfilled(device, shape)?;
    let (total, mut chunk) = (buffer.len() * size_of::<T>(), Vec::new());
    for start in (0..total).step_by(CHUNK_BYTES) {
        let len = CHUNK_BYTES.min(total - start);
        chunk.clear();
        if file.by_ref().take(len as u64).read_to_end(&mut chunk)? < len {
            header.require_data((start + chunk.len()) as u64)?;
        }
        header.make_native(&mut chunk);
        part::<u8, 1, T, N>(&mut buffer, start, [len], [1]).copy_from(&chunk)?;
    }
    header.require_data(total as u64 + io::copy(&mut file, &mut io::sink())?)?;
    let is_turned = header.is_fortran && header.shape.len() > 1 && total > 0;
    Ok(if is_turned { from_fortran_order(buffer)? } else { buffer })
}

/// Some of a buffer's bytes as `U`s, from the `U` with this number. They must lie within it.
fn part<U: Element, const M: usize, T, const N: usize>(
    buffer: &mut DeviceBuffer<T, N>,
    first: usize,
    shape: [usize; M],
    strides: [isize; M],
) -> ViewMut<'_, U, M>
where
    T: Element,
{
    let ((allocation, whole), element_bytes) = (Parts::parts(buffer), size_of::<U>());
    let address = whole.address + (first * element_bytes) as u64;
    ViewMut::new(allocation, Layout { address, element_bytes, shape, strides })
}

/// The axes of a vector are the slowest in such a file, so each of its lanes is an array there.
fn from_fortran_order<T: Numeric, const N: usize>(
    mut stored: DeviceBuffer<T, N>,
) -> Result<DeviceBuffer<T, N>> {
    let (shape, len, inner) = (stored.shape(), stored.len(), scalars::shape_of::<T>(&[]));
    let lanes: usize = inner.iter().product();
    let mut turned = DeviceBuffer::<T, N>::unfilled(stored.device(), shape)?;
    let from_strides = std::array::from_fn(|axis| shape[..axis].iter().product::<usize>() as isize);
    let to_strides = turned.strides().map(|stride| stride * lanes as isize);
    for lane in 0..lanes {
        let reverse = |(rest, plane), extent| (rest / extent, plane * extent + rest % extent);
        let (_, plane) = inner.iter().rev().fold((lane, 0), reverse);
        let from = part::<T::Scalar, N, T, N>(&mut stored, plane * len, shape, from_strides);
        part(&mut turned, lane, shape, to_strides).copy_from(&from)?;
    }
    Ok(turned)
}

pub(super) fn save<T: Numeric, const N: usize>(array: View<'_, T, N>, path: &Path) -> Result<()> {
    let saved = header::describe::<T>(&array.shape())
        .map_err(Failure::from)
        .and_then(|header| replace(path, |file| write(array, &header, file)));
    saved.map_err(|failure| failure.of_file("save", path))
}

fn write<T: Element, const N: usize>(
    array: View<'_, T, N>,
    header: &[u8],
    file: &mut File,
) -> Result<(), Failure> {
    let copy = (!array.is_contiguous()).then(|| array.try_clone()).transpose()?;
    let flat = copy.as_ref().map_or(array, Array::view).reshape(array.len())?;
    file.write_all(header)?;
    let step = CHUNK_BYTES.div_ceil(size_of::<T>());
    for start in (0..flat.len()).step_by(step) {
        let chunk = flat.slice(start..flat.len().min(start + step))?.to_vec()?;
        file.write_all(&crate::memory::element::bytes_of(&chunk))?;
    }
    Ok(())
}

/// Writes a file beside `path`, which takes its place only once it is whole and on the disk.
fn replace(
    path: &Path,
    write: impl FnOnce(&mut File) -> Result<(), Failure>,
) -> Result<(), Failure> {
    // A rename would overrule the old file's permissions, and would replace a pipe or a device.
    let permissions = match File::options().write(true).open(path) {
        Ok(mut old) if !old.metadata()?.is_file() => return write(&mut old),
        Ok(old) => Some(old.metadata()?.permissions()),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error.into()),
    };
    let path = behind_links(path)?;
    let mut new =
        tempfile::Builder::new().make_in(folder_of(&path)?, |name| File::create_new(name))?;
    permissions.map(|permissions| new.as_file().set_permissions(permissions)).transpose()?;
    write(new.as_file_mut())?;
    new.as_file().sync_all()?;
    new.persist(path).map_err(io::Error::from)?;
    Ok(())
}

/// Where a chain of links ends, even if nothing is there yet. It has been opened, so has no loop.
fn behind_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    while let Ok(target) = fs::read_link(&path) {
        path.pop();
        path.push(target);
    }
    Ok(path)
}

fn folder_of(path: &Path) -> Result<&Path> {
    let folder = path.parent().unwrap_or(path);
    require!(folder.is_dir(), "there is no folder {}", folder.display());
    Ok(folder)
}
