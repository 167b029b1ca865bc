//! Samples paths between terminals. Pairs are numbered and the numbers drawn, so none is listed.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use xxhash_rust::xxh3::Xxh3;

use crate::{Changes, Function, Terminal};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathKind {
    /// Both ends are changed.
    WithinChanges,
    /// From a changed terminal to an unchanged one of the same function.
    WithinContext,
}

#[derive(Clone, Copy, Debug)]
pub struct Path<'a> {
    pub function: &'a Function,
    pub kind: PathKind,
    pub start: &'a Terminal,
    pub end: &'a Terminal,
}

/// The most paths to draw of each kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampling {
    pub within_changes: usize,
    pub within_context: usize,
}

impl Sampling {
    /// `paths` in all, with `ratio` within-changes paths for each within-context path.
    pub fn new(paths: usize, ratio: f64) -> Self {
        let within_context = ((paths as f64 / (1.0 + ratio)).round() as usize).min(paths);
        Self { within_changes: paths - within_context, within_context }
    }
}

impl Path<'_> {
    /// The node types from the start to the end, both included.
    pub fn types(&self) -> Vec<&'static str> {
        self.function.types_between(self.start, self.end)
    }
}

impl Changes {
    /// Distinct paths, drawn with a seed that comes from the code and `salt`. Scoring uses salt 0.
    pub fn paths(&self, sampling: Sampling, salt: u64) -> Vec<Path<'_>> {
        let mut seed = Xxh3::with_seed(salt);
        self.functions.iter().for_each(|function| seed.update(function.source.as_bytes()));
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed.digest());

        let mut paths = Vec::new();
        for (kind, mut wanted) in [
            (PathKind::WithinChanges, sampling.within_changes),
            (PathKind::WithinContext, sampling.within_context),
        ] {
            // Shares follow changed terminals, not pairs, or one large function would take them all.
            // Those with the fewest ends go first, and what they cannot use passes to the rest.
            let mut functions: Vec<&Function> = self.functions.iter().collect();
            functions.sort_by_key(|function| kind.ends(function));
            let mut starts: usize = functions.iter().map(|function| function.changed.len()).sum();
            for function in functions {
                let pairs = function.changed.len() * kind.ends(function);
                let share =
                    wanted.saturating_mul(function.changed.len()).div_ceil(starts).min(pairs);
                let mut drawn = rand::seq::index::sample(&mut random, pairs, share).into_vec();
                drawn.sort_unstable();
                paths.extend(drawn.into_iter().map(|pair| kind.path(function, pair)));
                wanted -= share;
                starts -= function.changed.len();
            }
        }
        paths
    }
}

impl PathKind {
    /// How many ends each start has. A lone changed terminal has a path to itself.
    fn ends(self, function: &Function) -> usize {
        match self {
            Self::WithinChanges => (function.changed.len() - 1).max(1),
            Self::WithinContext => function.context.len(),
        }
    }

    fn path(self, function: &Function, pair: usize) -> Path<'_> {
        let (start, end) = (pair / self.ends(function), pair % self.ends(function));
        let end = match self {
            Self::WithinChanges => &function.changed[(start + 1 + end) % function.changed.len()],
            Self::WithinContext => &function.context[end],
        };
        Path { function, kind: self, start: &function.changed[start], end }
    }
}
