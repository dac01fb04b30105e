//! A stable radix sort.

use chalco::prelude::*;
use chalco::{Result, TempMemory};

use crate::arange;
use crate::histogram::counting_blocks;
use crate::keys::{self, Order};
use crate::layout::scratch;
use crate::number::{Number, with_bits};

// As in sort.py.
const DIGITS: usize = 256;
const THREAD_BYTES: usize = 128;

#[gpu_kernel(file = "src/sort.py", promotion = "weak", K = [u32, u64])]
fn count_digits<K>(keys: &Array<K, 1>, code: (u64, u64, u64), starts: &mut Array<i64, 2>);

#[gpu_kernel(file = "src/sort.py", promotion = "weak", K = [u32, u64])]
fn move_keys<K>(
    keys: (&Array<K, 1>, &mut Array<K, 1>),
    code: (u64, u64, u64),
    place: usize,
    notes: (&[i64], &mut [i64], &mut Array<i64, 2>),
);

#[gpu_kernel(file = "src/sort.py", promotion = "weak", K = [u32, u64], V = [u32, u64])]
fn move_pairs<K, V>(
    keys: (&Array<K, 1>, &mut Array<K, 1>),
    values: (&Array<V, 1>, &mut Array<V, 1>),
    code: (u64, u64, u64),
    place: usize,
    notes: (&[i64], &mut [i64], &mut Array<i64, 2>),
);

/// Sorts `keys` in place. It takes as much temporary memory as they do, and about 7% more.
///
/// -0 is less than +0. NaNs come last in both orders, and keep their bits.
pub fn sort<K: Number>(
    resources: &dyn GpuResources,
    order: Order,
    keys: &mut impl ArrayMut<K, 1>,
) -> Result<()> {
    sort_by_bytes::<K, u32>(resources, order, (None, keys.view_mut()), None)
}

/// Like [`sort`], but leaves `keys` as they are and writes to `out`, which has the same length.
pub fn sort_into<K: Number>(
    resources: &dyn GpuResources,
    order: Order,
    keys: &impl Array<K, 1>,
    out: &mut impl ArrayMut<K, 1>,
) -> Result<()> {
    require_lengths(keys.len(), &[("out", out.len())])?;
    sort_by_bytes::<K, u32>(resources, order, (Some(keys.view()), out.view_mut()), None)
}

/// Like [`sort`], and moves each value with its key. Keys with the same bits stay in their order.
pub fn sort_pairs<K: Number, V: Number>(
    resources: &dyn GpuResources,
    order: Order,
    keys: &mut impl ArrayMut<K, 1>,
    values: &mut impl ArrayMut<V, 1>,
) -> Result<()> {
    require_lengths(keys.len(), &[("values", values.len())])?;
    sort_by_bytes(resources, order, (None, keys.view_mut()), Some((None, values.view_mut())))
}

/// Like [`sort_pairs`], but leaves `keys` and `values` as they are. All four have the same length.
pub fn sort_pairs_into<K: Number, V: Number>(
    resources: &dyn GpuResources,
    order: Order,
    keys: &impl Array<K, 1>,
    values: &impl Array<V, 1>,
    keys_out: &mut impl ArrayMut<K, 1>,
    values_out: &mut impl ArrayMut<V, 1>,
) -> Result<()> {
    let others =
        [("values", values.len()), ("keys_out", keys_out.len()), ("values_out", values_out.len())];
    require_lengths(keys.len(), &others)?;
    let keys = (Some(keys.view()), keys_out.view_mut());
    sort_by_bytes(resources, order, keys, Some((Some(values.view()), values_out.view_mut())))
}

/// The indices of `keys` in the order in which [`sort_pairs`] would leave them.
pub fn argsort<K: Number>(
    resources: &dyn GpuResources,
    order: Order,
    keys: &impl Array<K, 1>,
) -> Result<DeviceBuffer<i64>> {
    let mut indices = arange(resources, keys.device(), 0, keys.len() as i64, 1)?;
    let mut sorted = scratch(resources, keys.device(), keys.shape())?;
    let keys = (Some(keys.view()), sorted.view_mut());
    sort_by_bytes(resources, order, keys, Some((None, indices.view_mut()))).map(|()| indices)
}

fn require_lengths(keys: usize, others: &[(&str, usize)]) -> Result<()> {
    for (name, len) in others {
        require!(*len == keys, "there are {keys} keys, but `{name}` has {len} elements");
    }
    Ok(())
}

/// An input, or `None` if that is in the output, and the output.
type Route<'a, T> = (Option<View<'a, T>>, ViewMut<'a, T>);

fn sort_by_bytes<Key: Number, Value: Number>(
    resources: &dyn GpuResources,
    order: Order,
    keys: Route<'_, Key>,
    values: Option<Route<'_, Value>>,
) -> Result<()> {
    let (device, len, code) = (keys.1.device().clone(), keys.1.len(), keys::code::<Key>(order));
    let (stream, temp) = (resources.default_stream(&device)?, resources.temp_memory(&device)?);
    let item_bytes = size_of::<Key>().max(if values.is_some() { size_of::<Value>() } else { 0 });
    let (places, tiles) = (size_of::<Key>(), len.div_ceil(DIGITS * (THREAD_BYTES / item_bytes)));

    let mut zeros = temp.zeros(&stream, [places + 1 + tiles, DIGITS])?;
    let (mut starts, rest) = zeros.split_at_mut(places)?;
    let (tickets, mut board) = rest.split(0, 1)?;
    let mut tickets = tickets.row(0)?;

    with_bits!(
        Key as K,
        with_bits!(Value as V, {
            let mut keys = Shuttle::<K>::new(&temp, &stream, keys)?;
            let mut values = values.map(|it| Shuttle::<V>::new(&temp, &stream, it)).transpose()?;
            let counting = stream.grid(counting_blocks(&device, len, DIGITS), DIGITS);
            count_digits(counting, &keys.ends(0).0, code, &mut starts)?;
            (0..places).try_for_each(|place| {
                let (launch, (from, mut to)) = (stream.grid(tiles, DIGITS), keys.ends(place));
                let notes =
                    (&starts.view().row(place)?, &mut tickets.slice_mut(place..)?, &mut board);
                match values.as_mut().map(|values| values.ends(place)) {
                    None => move_keys(launch, (&from, &mut to), code, place, notes),
                    Some((old, mut new)) => {
                        move_pairs(launch, (&from, &mut to), (&old, &mut new), code, place, notes)
                    }
                }
            })
        })
    )
}

/// Passes go to a spare array and back. There is an even number of them, so they end in the output.
struct Shuttle<'a, T> {
    input: Option<View<'a, T>>,
    spare: TempBuffer<T>,
    output: ViewMut<'a, T>,
}

impl<'a, T: Element> Shuttle<'a, T> {
    fn new<U: Element>(temp: &TempMemory, stream: &Stream, route: Route<'a, U>) -> Result<Self> {
        let (input, output) = (route.0.map(View::reinterpret).transpose()?, route.1.reinterpret()?);
        Ok(Self { input, spare: temp.unfilled(stream, output.len())?, output })
    }

    /// What a pass reads, and what it writes.
    fn ends(&mut self, pass: usize) -> (View<'_, T>, ViewMut<'_, T>) {
        match self.input {
            Some(input) if pass == 0 => (input, self.spare.view_mut()),
            _ if pass.is_multiple_of(2) => (self.output.view(), self.spare.view_mut()),
            _ => (self.spare.view(), self.output.view_mut()),
        }
    }
}
