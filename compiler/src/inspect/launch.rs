//! A launch that the user describes, held against a kernel's conditions.

use chalco_contract::{Geometry, MAX_BLOCK_THREADS, MAX_EXTENT};

use crate::ir::*;

/// The shapes and the integers of a launch.
pub struct Launch<'a> {
    /// Its grid, given the largest block that the kernel accepts.
    pub geometry: &'a (dyn Fn(u32) -> Result<Geometry, String> + Sync),
    /// Whether it is one of `programs`.
    pub is_tiled: bool,
    /// Every array, and each integer that a condition reads. Arrays are taken to be aligned.
    pub arguments: &'a [Argument],
}

/// An integer, or an array's extents.
#[derive(Clone, Debug)]
pub struct Argument {
    /// As the kernel calls it.
    pub name: String,
    /// The integer, or the extents.
    pub numbers: Vec<i128>,
    /// An array's strides, unless it is contiguous.
    pub strides: Option<Vec<i128>>,
}

impl Launch<'_> {
    /// For each version, the texts of the conditions that the launch doesn't meet.
    pub(super) fn misses(
        &self,
        interface: &Interface,
        versions: &[Version],
    ) -> Result<Vec<Vec<String>>, String> {
        if self.is_tiled != interface.is_tiled {
            return Err(if interface.is_tiled {
                "this is a tile kernel, so describe its launch with --programs"
            } else {
                "this is no tile kernel, so describe its launch with --threads or --grid"
            }
            .into());
        }
        let mut words = vec![None; interface.words.len()];
        self.arguments.iter().try_for_each(|argument| argument.write(interface, &mut words))?;
        let conditions = versions.iter().flat_map(|version| &version.conditions);
        let mut read = conditions.flat_map(|condition| words_of(interface, condition));
        if let Some(word) = read.find(|&word| words[word as usize].is_none()) {
            return Err(match interface.array_of(word) {
                Some((array, _)) => format!("the launch needs the shape of `{}`", array.name),
                None => format!(
                    "the launch needs the value of `{}`",
                    interface.words[word as usize].name
                ),
            });
        }
        let geometry = (self.geometry)(interface.max_threads.unwrap_or(MAX_BLOCK_THREADS))?;
        let words = Vec::from_iter(words.into_iter().map(Option::unwrap_or_default));
        let launch = ConcreteLaunch { interface, geometry, words: &words };
        let misses = |version: &Version| {
            let missed = version.conditions.iter().filter(|condition| !launch.meets(condition));
            missed.map(|condition| condition.text(interface)).collect()
        };
        Ok(versions.iter().map(misses).collect())
    }
}

/// A word of each argument that the condition is about.
fn words_of(interface: &Interface, condition: &Condition) -> Vec<u32> {
    let word = |factor: &Uniform| match *factor {
        Uniform::Word(word) | Uniform::Quotient { word, .. } => Some(word),
        Uniform::BlockDim(_) | Uniform::GridDim(_) | Uniform::SharedBytes => None,
    };
    match condition {
        Condition::Small(array) => {
            vec![(interface.array(*array).words().address - HEADER_WORDS) as u32]
        }
        Condition::Hopper => Vec::new(),
        Condition::UnitStride(word) => vec![*word],
        Condition::AnyOf(sums) => {
            sums.iter().flatten().flat_map(|term| &term.factors).filter_map(word).collect()
        }
    }
}

impl Argument {
    fn write(&self, interface: &Interface, words: &mut [Option<u64>]) -> Result<(), String> {
        let Self { name, numbers, strides } = self;
        let is_it =
            |array: &&Array| array.name == *name && matches!(array.space, Space::Global { .. });
        let Some(array) = interface.arrays.iter().find(is_it).map(Array::words) else {
            return self.write_integer(interface, words);
        };
        let row_major = (1..=numbers.len())
            .map(|next| numbers[next..].iter().fold(1, |a: i128, &b| a.saturating_mul(b)));
        let strides = strides.clone().unwrap_or_else(|| row_major.collect());
        if numbers.len() != array.rank || strides.len() != array.rank {
            return Err(format!(
                "`{name}` needs {} numbers for its shape, and for any strides",
                array.rank
            ));
        }
        if !array.strided && strides != [1] {
            return Err(format!("`{name}` is a slice, whose stride is 1"));
        }
        let most = i128::from(MAX_EXTENT);
        if numbers.iter().any(|extent| !(0..=most).contains(extent))
            || strides.iter().any(|it| !(-most..=most).contains(it))
        {
            return Err(format!("no array has such a shape, or such strides, as `{name}`"));
        }
        let values = [0].iter().chain(numbers).chain(&strides);
        for (word, &value) in (array.address..array.strides().end).zip(values) {
            words[word - HEADER_WORDS] = Some(value as u64);
        }
        if let Some(flag) =
            interface.words.iter().position(|it| it.name == format!("{name}_is_some"))
        {
            words[flag].get_or_insert(1);
        }
        Ok(())
    }

    fn write_integer(
        &self,
        interface: &Interface,
        words: &mut [Option<u64>],
    ) -> Result<(), String> {
        let name = &self.name;
        let integer = |(at, word): (usize, &Word)| match word.kind {
            WordKind::Scalar(ty) if !ty.is_float() && word.name == *name => Some((at, ty)),
            _ => None,
        };
        let found = interface.words.iter().enumerate().find_map(integer);
        let (at, ty) =
            found.ok_or(format!("the kernel has no array or integer called `{name}`"))?;
        match (&self.numbers[..], &self.strides, ty.bounds()) {
            (&[value], None, (least, most)) if (least..=most).contains(&value) => {
                words[at] = Some(value as u64);
                Ok(())
            }
            _ => Err(format!("`{name}` needs one number, which fits `{}`", ty.name())),
        }
    }
}
