//! The code change encoder: AST paths to one vector (equations 2-5).

use std::hash::Hash;

use anyhow::Result;
use burn::tensor::Tensor;
use patchsift_neural::kernels::LayerNorm;
use patchsift_neural::kernels::{affine, max_rows, sum_rows};
use patchsift_neural::{Compute, Groups, Init, Linear, Parameters, Random, Table, dropout};
use rand::Rng;
use rustc_hash::FxHashMap;

use crate::WIDTH;
use crate::design::{Design, Example, SUBTOKENS, TYPES};
use crate::kernel::TrieLstm;
use crate::tokens::End;
use crate::trie::Trie;

const TERMINAL_DROPOUT: f32 = 0.4;

pub(crate) struct CodeEncoder<B: Compute> {
    design: Design,
    types: Table<B>,
    subtokens: Table<B>,
    forward: Lstm<B>,
    backward: Lstm<B>,
    /// The fully connected layer of equation 5, cut into the rows that each input meets.
    start: Tensor<B, 2>,
    path: Linear<B>,
    end: Tensor<B, 2>,
    gain: Tensor<B, 2>,
    shift: Tensor<B, 2>,
}

struct Lstm<B: Compute> {
    input: Linear<B>,
    recurrent: Tensor<B, 2>,
}

impl<B: Compute> CodeEncoder<B> {
    pub fn new(design: &Design, parameters: &mut Parameters<B>) -> Result<Self> {
        let keeping_scale = Init::Spread((WIDTH as f32).sqrt().recip());
        let mut lstm = |name: &str| -> Result<Lstm<B>> {
            Ok(Lstm {
                input: parameters.linear(&format!("{name}.input"), WIDTH, 4 * WIDTH)?,
                recurrent: parameters.matrix(
                    &format!("{name}.recurrent"),
                    [WIDTH, 4 * WIDTH],
                    Init::Spread(0.05),
                )?,
            })
        };
        Ok(Self {
            design: design.clone(),
            forward: lstm("code.forward")?,
            backward: lstm("code.backward")?,
            types: parameters.table(TYPES, [design.types.size(), WIDTH], Init::Spread(1.0))?,
            subtokens: parameters.table(
                SUBTOKENS,
                [design.subtokens.size(), WIDTH],
                Init::Spread(0.3),
            )?,
            start: parameters.matrix("code.start", [WIDTH, WIDTH], keeping_scale)?,
            path: parameters.linear("code.path", 2 * WIDTH, WIDTH)?,
            end: parameters.matrix("code.end", [WIDTH, WIDTH], keeping_scale)?,
            gain: parameters.matrix("code.norm.gain", [1, WIDTH], Init::Constant(1.0))?,
            shift: parameters.matrix("code.norm.shift", [1, WIDTH], Init::Constant(0.0))?,
        })
    }

    /// One row for each commit: the paper's `v_c`, or zeros if it has no paths.
    pub fn forward(&self, examples: &[&Example], mut random: Option<&mut Random>) -> Tensor<B, 2> {
        let batch = PathBatch::draw(&self.design, examples, random.as_deref_mut());
        let device = self.start.device();
        if batch.paths.is_empty() {
            return Tensor::zeros([examples.len(), WIDTH], &device);
        }

        let types = self.types.rows(batch.types);
        let reversed: Vec<Vec<u32>> =
            batch.sequences.iter().map(|types| types.iter().rev().copied().collect()).collect();
        let last_states = [(&self.forward, &batch.sequences), (&self.backward, &reversed)].map(
            |(lstm, sequences)| {
                let kernel = TrieLstm::new(Trie::of(sequences), B::ad_enabled(&device));
                B::apply(kernel, [lstm.input.forward(types.clone()), lstm.recurrent.clone()]) // (2)
            },
        );
        let sequences = self.path.forward(Tensor::cat(last_states.into(), 1)); // (3)

        let mut project = |terminals: Groups, weight: &Tensor<B, 2>| {
            let sums =
                dropout(self.subtokens.sums(terminals), TERMINAL_DROPOUT, random.as_deref_mut()); // (4)
            affine(sums, weight.clone(), Tensor::zeros([1, WIDTH], &device))
        };
        let parts =
            vec![project(batch.starts, &self.start), sequences, project(batch.ends, &self.end)];
        let paths = sum_rows(Tensor::cat(parts, 0), batch.paths);
        let norm = LayerNorm { epsilon: 1e-5 };
        let paths = B::apply(norm, [paths, self.gain.clone(), self.shift.clone()]); // (5)
        max_rows(paths, batch.commits)
    }
}

/// Some commits' paths, with each distinct part listed once.
struct PathBatch {
    types: Vec<u32>,
    /// Of indices into `types`.
    sequences: Vec<Vec<u32>>,
    /// The subtokens of each first terminal.
    starts: Groups,
    ends: Groups,
    /// Each path's three rows among the starts, sequences and ends, laid end to end.
    paths: Groups,
    /// Each commit's paths.
    commits: Groups,
}

impl PathBatch {
    fn draw(design: &Design, examples: &[&Example], mut random: Option<&mut Random>) -> Self {
        let (mut types, mut sequences, mut paths) =
            (Distinct::default(), Distinct::default(), Distinct::default());
        let (mut starts, mut ends) = (Distinct::default(), Distinct::default());
        let mut commits = Groups::default();
        for Example { changes, .. } in examples {
            let drawn = match &mut random {
                Some(random) => changes.paths(design.options.train_sampling(), random.next_u64()),
                None => changes.paths(design.options.sampling(), 0),
            };
            commits.push(drawn.iter().map(|path| {
                let sequence: Vec<u32> =
                    path.types().into_iter().map(|name| types.index(name)).collect();
                let [start, end] = End::both(path);
                paths.index([starts.index(start), sequences.index(sequence), ends.index(end)])
            }));
        }
        let [starts, ends] = [starts, ends].map(|terminals| {
            let mut groups = Groups::default();
            for end in terminals.into_list() {
                let parts = end
                    .parts()
                    .map(|part| design.id(&design.subtokens, &part, random.as_deref_mut()));
                groups.push(parts.chain([design.subtokens.id(end.marker)]));
            }
            groups
        });
        let sequences = sequences.into_list();
        let (first_sequence, first_end) =
            (starts.len() as u32, (starts.len() + sequences.len()) as u32);
        let rows =
            |[start, sequence, end]: [u32; 3]| [start, first_sequence + sequence, first_end + end];
        Self {
            types: types.into_list().into_iter().map(|name| design.types.id(name)).collect(),
            sequences,
            starts,
            ends,
            paths: paths.into_list().into_iter().map(rows).collect(),
            commits,
        }
    }
}

/// Numbers values in the order in which they first appear.
struct Distinct<T>(FxHashMap<T, u32>);

impl<T> Default for Distinct<T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<T: Eq + Hash> Distinct<T> {
    fn index(&mut self, value: T) -> u32 {
        let next = self.0.len() as u32;
        *self.0.entry(value).or_insert(next)
    }

    fn into_list(self) -> Vec<T> {
        let mut numbered: Vec<(T, u32)> = self.0.into_iter().collect();
        numbered.sort_unstable_by_key(|(_, index)| *index);
        numbered.into_iter().map(|(value, _)| value).collect()
    }
}
