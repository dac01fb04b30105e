//! Launch conditions as a kernel's author would write them.

use crate::ir::{Condition, HEADER_WORDS, Interface, Space, Term, Uniform};

pub(super) fn describe(interface: &Interface, conditions: &[Condition]) -> Vec<String> {
    let spoken = with_python_names(interface);
    let (mut compact, mut texts) = (Vec::new(), Vec::new());
    for condition in conditions {
        match (condition, multiple(condition)) {
            (Condition::Compact { array, .. }, _) => compact.push(&*interface.array(*array).name),
            (_, Some((word, divisor))) => {
                texts.push(format!("{} % {divisor} == 0", spoken.words[word as usize].name));
            }
            _ => texts.push(
                (condition.text(&spoken))
                    .replace("block_dim.", "blockDim.")
                    .replace("grid_dim.", "gridDim."),
            ),
        }
    }
    let compact = (!compact.is_empty()).then(|| format!("compact({})", compact.join(", ")));
    compact.into_iter().chain(texts).collect()
}

/// The word and the divisor, if the condition is `word <= divisor * (word // divisor)`.
fn multiple(condition: &Condition) -> Option<(u32, u32)> {
    let Condition::AnyOf(sums) = condition else { return None };
    let [sum] = &sums[..] else { return None };
    let quotient = sum.iter().find_map(|term| match term.factors[..] {
        [Uniform::Quotient { word, addend: 0, divisor }] if term.coefficient == divisor.into() => {
            Some((word, divisor))
        }
        _ => None,
    });
    let whole = |word| Term { coefficient: -1, factors: vec![Uniform::Word(word)] };
    quotient.filter(|&(word, _)| sum.len() == 2 && sum.contains(&whole(word)))
}

fn with_python_names(interface: &Interface) -> Interface {
    let mut spoken = interface.clone();
    for array in &interface.arrays {
        let Space::Global { rank, .. } = array.space else { continue };
        let (name, words) = (&array.name, array.words());
        let mut rename = |word: usize, name| spoken.words[word - HEADER_WORDS].name = name;
        rename(words.address, format!("address({name})"));
        for (axis, word) in words.extents().enumerate() {
            rename(
                word,
                if rank == 1 { format!("len({name})") } else { format!("{name}.shape[{axis}]") },
            );
        }
        for (axis, word) in words.strides().enumerate() {
            rename(word, format!("stride({name}, {axis})"));
        }
    }
    spoken
}
