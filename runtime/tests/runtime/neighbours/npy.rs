//! `.npy` files, written out here as NumPy's description of the format has them.

use std::fs;
use std::io::ErrorKind;

use chalco::interop::Numeric;
use chalco::prelude::*;
use chalco::{Error, Result};
use tempfile::{NamedTempFile, tempdir};

use crate::{assert_fails, devices};

fn npy(descr: &str, is_fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let text = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}  \n");
    [b"\x93NUMPY\x01\x00", &(text.len() as u16).to_le_bytes()[..], text.as_bytes(), data].concat()
}

fn load<T: Numeric, const N: usize>(device: &Device, bytes: &[u8]) -> Result<DeviceBuffer<T, N>> {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    device.load_npy(&file)
}

#[test]
fn either_order_of_axes_and_bytes_gives_the_same_values() -> Result<()> {
    // Element [i, j, k] is 100 i + 10 j + k.
    let rows = Vec::from_iter((0..24).map(|n: i16| n / 12 * 100 + n / 4 % 3 * 10 + n % 4));
    let columns = Vec::from_iter((0..24).map(|n: i16| n % 2 * 100 + n / 2 % 3 * 10 + n / 6));
    let orders = [("'<i2'", i16::to_le_bytes as fn(_) -> _), ("'>i2'", i16::to_be_bytes)];
    for device in devices() {
        for (descr, bytes_of) in orders {
            for (is_fortran, values) in [(false, &rows), (true, &columns)] {
                let data = Vec::from_iter(values.iter().copied().flat_map(bytes_of));
                let file = npy(descr, is_fortran, "(2, 3, 4)", &data);
                let cube = load::<i16, 3>(&device, &file)?;
                assert!(cube.shape() == [2, 3, 4] && cube.is_contiguous());
                assert_eq!(cube.to_vec()?, rows);
                assert_eq!(load::<[i16; 4], 2>(&device, &file)?.to_vec()?.concat(), rows);
                let matrices = load::<[[i16; 4]; 3], 1>(&device, &file)?.to_vec()?;
                assert_eq!(matrices.concat().concat(), rows);
            }
        }
        let data = [1.5f32.to_be_bytes(), (-2.0f32).to_be_bytes()].concat();
        let number = load::<Complex<f32>, 0>(&device, &npy("'>c8'", false, "()", &data))?;
        assert_eq!(number.get([])?, Complex::new(1.5, -2.0));
        let flags = load::<bool, 1>(&device, &npy("'|b1'", false, "(3L,)", &[0, 1, 7]))?;
        assert_eq!(flags.to_vec()?, [false, true, true]);
        assert_eq!(load::<f64, 2>(&device, &npy("'<f8'", true, "(0, 5)", &[]))?.shape(), [0, 5]);
    }
    Ok(())
}

#[test]
fn a_file_that_does_not_suit_says_why() {
    let floats = |shape, bytes| npy("'<f4'", false, shape, &vec![0; bytes]);
    let cases = [
        (npy("'<f8'", false, "(1, 1)", &[0; 8]), "holds float64, but `f32` needs float32"),
        (npy("'<i4'", false, "(1, 1)", &[0; 4]), "holds int32"),
        (npy("'|O'", false, "(1, 1)", &[0; 8]), "holds Python objects"),
        (npy("'<U3'", false, "(1, 1)", &[0; 12]), "holds the dtype '<U3'"),
        (npy("[('x', '<f4')]", false, "(1, 1)", &[0; 4]), "holds records of [('x', '<f4')"),
        (floats("(6,)", 24), "has shape [6], but a 2-dimensional array of `f32` needs [_, _]"),
        (floats("(2, 3)", 23), "cut short: shape [2, 3] needs 24 bytes of data, and it has 23"),
        (floats("(2, 3)", 25), "damaged, or holds more than one array"),
        (floats("(1000000, 1000000)", 4), "cut short"),
        (floats("(4294967296, 4294967296)", 0), "(4294967296, 4294967296) is too large"),
        (floats("(-1, 3)", 0), "header is damaged"),
        (floats("(2, 3", 24), "header is damaged"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff{".to_vec(), "claims 4294967295 bytes"),
        (b"PK\x03\x04".to_vec(), "archive"),
        (b"\x1f\x8b\x08".to_vec(), "gzip"),
        (b"1.0 2.0\n".to_vec(), "doesn't start as a .npy file does"),
        (vec![], "it is empty"),
    ];
    for device in devices() {
        for (file, expected) in &cases {
            assert_fails(load::<f32, 2>(&device, file), expected);
        }
        let whole = floats("(1, 2)", 8);
        (1..whole.len())
            .for_each(|len| assert_fails(load::<f32, 2>(&device, &whole[..len]), "cut"));
        assert_fails(load::<[f32; 3], 1>(&device, &whole), "needs [_, 3]");
        let missing = device.load_npy::<f32, 1>("no such file.npy").unwrap_err();
        assert!(missing.to_string().starts_with("cannot load no such file.npy: "), "{missing}");
        assert!(matches!(missing, Error::File { kind: ErrorKind::NotFound, .. }));
    }
}

#[test]
fn what_is_saved_is_in_numpys_format_and_loads_again() -> Result<()> {
    let folder = tempdir().unwrap();
    let path = folder.path().join("array.npy");
    for device in devices() {
        device.upload(&[1u8, 2, 3, 4, 5, 6])?.reshape([2, 3])?.transpose().save_npy(&path)?;
        let bytes = fs::read(&path).unwrap();
        let text = String::from_utf8_lossy(&bytes).replace(' ', "");
        assert!(text.contains("{'descr':'|u1','fortran_order':False,'shape':(3,2"), "{text}");
        assert!(bytes.ends_with(b"\n\x01\x04\x02\x05\x03\x06"));

        device.upload(&[[0.5f32, 1.0, 2.0]; 2])?.save_npy(&path)?;
        assert_eq!(device.load_npy::<f32, 2>(&path)?.row(1)?.to_vec()?, [0.5, 1.0, 2.0]);

        // More than is copied at a time, in elements that don't divide that.
        let mut large = device.zeros::<[u64; 3]>(700_000)?;
        large.slice_mut(699_050..)?.fill([1, 2, 3])?;
        large.save_npy(&path)?;
        let loaded = device.load_npy::<[u64; 3], 1>(&path)?;
        assert_eq!(loaded.slice(699_000..)?.to_vec()?, large.slice(699_000..)?.to_vec()?);
    }
    Ok(())
}

#[gpu_kernel]
fn overrun(x: &mut [i32]) {
    py! { x[len(x)] = 1 }
}

#[test]
fn a_failed_save_loses_nothing() -> Result<()> {
    let folder = tempdir().unwrap();
    let path = folder.path().join("array.npy");
    for device in devices() {
        device.upload(&[1, 2])?.save_npy(&path)?;
        let mut x = device.upload(&[3, 4])?;
        overrun(device.threads(1), &mut x)?;
        assert_fails(x.save_npy(&path), "IndexError");
        assert_fails(device.upload(&[bf16::ONE])?.save_npy(&path), "NumPy has no type for");
        assert_fails(x.save_npy(folder.path()), "cannot save");
        assert_fails(x.save_npy(folder.path().join("missing/array.npy")), "there is no folder");
        assert_eq!(device.load_npy::<i32, 1>(&path)?.to_vec()?, [1, 2]);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_save_keeps_links_permissions_and_pipes() -> Result<()> {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let (folder, device) = (tempdir().unwrap(), Device::cpu());
    let [path, link, pipe] = ["array.npy", "link", "pipe"].map(|name| folder.path().join(name));
    symlink("array.npy", &link).unwrap();
    device.upload(&[1])?.save_npy(&link)?;
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    device.upload(&[2])?.save_npy(&link)?;
    assert!(link.is_symlink() && path.metadata().unwrap().permissions().mode() & 0o777 == 0o640);
    assert_eq!(device.load_npy::<i32, 1>(&path)?.to_vec()?, [2]);

    crate::output(std::process::Command::new("mkfifo").arg(&pipe));
    std::thread::scope(|scope| {
        scope.spawn(|| device.upload(&[3, 4])?.save_npy(&pipe));
        assert_eq!(device.load_npy::<i32, 1>(&pipe)?.to_vec()?, [3, 4]);
        Ok(())
    })
}
