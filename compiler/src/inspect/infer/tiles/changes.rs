//! What to change after an error, and whether that helped.

use super::{Failure, Guess, Search, Trial, constants, names};
use crate::diagnostic::Category;
use crate::front::consteval::Evaluator;
use crate::request::Dtype::*;
use crate::request::Literal;
use crate::source::Span;

impl Search<'_> {
    /// The guesses that might get past a failure, the likeliest first.
    pub(super) fn changes(
        &self,
        evaluator: &Evaluator,
        old: &[Guess],
        failure: &Failure,
    ) -> Vec<Vec<Guess>> {
        let (Failure { error, blamed, progress }, params) =
            (failure, &self.entry.function.def.params);
        let with = |at: usize, guess: Guess| [&old[..at], &[guess], &old[at + 1..]].concat();
        let places = || error.span.into_iter().chain(error.notes.iter().map(|note| note.0));
        let named = places().find_map(|span: Span| params.iter().position(|it| it.span == span));
        let mut all = Vec::new();
        if let Some((at, is_element)) = blamed.or(named.map(|at| (at, false))) {
            let mut own = match old[at] {
                Guess::Array { element, rank, .. } if error.category == Category::Immutable => {
                    return vec![with(at, Guess::Array { element, rank, mutable: true })];
                }
                Guess::Array { .. } if !is_element => {
                    [self.int, self.float].map(Guess::Number).into()
                }
                Guess::Supplied if self.is_open(at) => {
                    vec![Guess::List([64, 128].map(Literal::Int).into())]
                }
                _ => self.others(at, &old[at]),
            };
            if matches!(old[at], Guess::Number(_) | Guess::Supplied) && self.is_open(at) {
                own.extend(self.constants(at).take(3));
            }
            all.extend(own.into_iter().map(|guess| with(at, guess)));
        }
        let is_mentioned = |at: &usize| {
            let is_gap = |it: char| !it.is_alphanumeric() && it != '_';
            let mut words = places().flat_map(|it| evaluator.sources.text(it).split(is_gap));
            words.any(|word| word == &*params[*at].name)
        };
        let (near, far): (Vec<_>, Vec<_>) = (0..old.len()).partition(is_mentioned);
        let each = |places: &[usize], most: usize| {
            let one = |&at: &usize| {
                self.others(at, &old[at]).into_iter().take(most).map(move |it| with(at, it))
            };
            Vec::from_iter(places.iter().flat_map(one))
        };
        all.extend(each(&near, usize::MAX));
        if progress.is_none() {
            // There may be too many configurations, or a pruning that can't be run.
            return [all, vec![self.untuned(old)]].concat();
        }
        // Several arrays may meet in one index or product.
        for element in [self.int, I8, U8] {
            let change = |it: &Guess| {
                if *it == Guess::array(self.float) { Guess::array(element) } else { it.clone() }
            };
            all.push(old.iter().map(change).collect());
        }
        for (from, to) in [(self.float, F16), (self.float, BF16), (self.int, I64)] {
            let change = |guess: &Guess| match *guess {
                Guess::Array { element, rank, mutable } if element == from => {
                    Guess::Array { element: to, rank, mutable }
                }
                Guess::Number(dtype) if dtype == from && to.is_integral() => Guess::Number(to),
                _ => guess.clone(),
            };
            all.push(old.iter().map(change).collect());
        }
        let those = |is_it: fn(&Guess) -> bool| {
            Vec::from_iter(far.iter().copied().filter(|&at| is_it(&old[at])))
        };
        let constants = those(|it| matches!(it, Guess::Constant(_)));
        let arrays = those(|it| matches!(it, Guess::Array { .. }));
        let numbers = those(|it| matches!(it, Guess::Number(_)));
        let (first, later) =
            ([(&arrays, 2), (&constants, 1)], [(&constants, 6), (&arrays, 8), (&numbers, 3)]);
        all.extend(first.into_iter().chain(later).flat_map(|(places, most)| each(places, most)));
        all
    }

    /// Whether the attribute leaves the parameter's value open.
    fn is_open(&self, at: usize) -> bool {
        self.request.consts.iter().all(|it| it.0 != *self.entry.function.def.params[at].name)
    }

    /// With the constants of the first configuration.
    fn untuned(&self, old: &[Guess]) -> Vec<Guess> {
        let fix = |(at, guess): (usize, &Guess)| {
            let name = &self.entry.function.def.params[at].name;
            let (_, value) = self.supplied.iter().find(|it| it.0 == *name)?;
            let is_free = *guess == Guess::Supplied && self.is_open(at);
            constants::of_object(value.as_ref().filter(|_| is_free)?).map(Guess::Constant)
        };
        old.iter().enumerate().map(|it| fix(it).unwrap_or_else(|| it.1.clone())).collect()
    }

    fn constants(&self, at: usize) -> impl Iterator<Item = Guess> {
        self.values[at].iter().cloned().map(Guess::Constant)
    }

    fn others(&self, at: usize, old: &Guess) -> Vec<Guess> {
        let (float, int) = (self.float, self.int);
        let mut all = match *old {
            Guess::Number(_) => {
                let array = names::array(&self.entry.function.def.params[at].name, float, int);
                [array].into_iter().chain([int, float, I64, Bool].map(Guess::Number)).collect()
            }
            Guess::Array { rank, mutable, .. } => [int, float, F16, Bool, I64, I8, U8, BF16]
                .map(|element| Guess::Array { element, rank, mutable })
                .into(),
            Guess::Tuple(dtype, length) => vec![Guess::Tuple(dtype, length + 1)],
            Guess::Constant(_) => Vec::from_iter(self.constants(at)),
            Guess::List(_) | Guess::Supplied => Vec::new(),
        };
        all.retain(|it| it != old);
        all
    }
}

impl Trial {
    pub(super) fn is_past(&self, before: &Self) -> bool {
        let Some((new, old)) = self.failure.as_ref().zip(before.failure.as_ref()) else {
            return self.failure.is_none();
        };
        let place = |it: &Failure| (it.error.span, it.error.notes.last().map(|it| it.0), it.blamed);
        let is_constant = |guess: &&Guess| guess.ty().is_none();
        let became_pointer = |(at, is_element): (usize, bool)| {
            !is_element
                && matches!(
                    (&before.guesses[at], &self.guesses[at]),
                    (Guess::Number(_), Guess::Array { .. })
                )
        };
        let has_same_code =
            self.guesses.iter().filter(is_constant).eq(before.guesses.iter().filter(is_constant));
        match (new.progress, old.progress) {
            _ if old.error.category == Category::Immutable => true,
            _ if new.blamed.is_some_and(became_pointer) => false,
            // Its offsets come before its use as a pointer.
            _ if old.blamed.is_some_and(became_pointer) && new.blamed.is_some_and(|it| it.1) => {
                true
            }
            (Some(_), None) => true,
            (None, Some(_)) => false,
            (None, None) => {
                place(new) != place(old)
                    && matches!(new.error.category, Category::Unlisted | Category::Immutable)
            }
            (Some(now), Some(then)) if now == then => {
                // Of two parameters that are to blame, one is now right.
                new.error.category == Category::Immutable
                    || has_same_code
                        && new.blamed.zip(old.blamed).is_some_and(|(new, old)| new > old)
            }
            (Some(now), Some(then)) => {
                // A loop's errors are found after those of its body, wherever they are shown.
                let did_more = has_same_code && (now.0, now.1.1) > (then.0, then.1.1);
                (now > then || did_more) && (place(new) != place(old) || now.0 > then.0)
            }
        }
    }
}
