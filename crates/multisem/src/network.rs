//! MultiSEM's forward pass, from the three levels' ids to a logit.

use std::borrow::Cow;
use std::ops::Range;

use anyhow::Result;
use burn::tensor::activation::relu;
use burn::tensor::{Tensor, TensorData};
use patchsift_neural::kernels::Attend;
use patchsift_neural::kernels::{affine, max_rows, select_rows, sum_rows};
use patchsift_neural::{
    Architecture, Compute, Groups, Init, Linear, Network, Parameters, Random, Table, Vocabulary,
    dropout,
};
use rand::RngExt;
use rustc_hash::FxHashMap;

use crate::encoder::{Encoder, Layout};
use crate::input::{Input, Token};
use crate::kernels::SoftPool;
use crate::view::Mark;
use crate::{Options, Pooling};

const EMBEDDINGS: &str = "embeddings";

#[derive(Debug)]
pub(crate) struct Design {
    pub options: Options,
    pub vocabulary: Vocabulary,
}

pub(crate) struct Layers<B: Compute> {
    options: Options,
    embeddings: Table<B>,
    tokens: Option<Encoder<B>>,
    lines: Option<Encoder<B>>,
    description: Option<Encoder<B>>,
    alignment: Option<Alignment<B>>,
    query: Linear<B>,
    key: Linear<B>,
    value: Linear<B>,
    output: Linear<B>,
}

struct Alignment<B: Compute> {
    /// Equation 3's weights.
    score: Tensor<B, 2>,
    /// Equation 4's W^Q, transposed.
    query: Tensor<B, 2>,
    key: Linear<B>,
    refine: Linear<B>,
}

/// A batch's vectors, and which rows each commit has.
struct Vectors<B: Compute> {
    rows: Tensor<B, 2>,
    spans: Vec<Range<u32>>,
}

impl Architecture for Design {
    type View = Input;
    type Network<B: Compute> = Layers<B>;
    const COMMITS_PER_PASS: usize = 8;

    fn build<B: Compute>(&self, parameters: &mut Parameters<B>) -> Result<Layers<B>> {
        let (options, d) = (&self.options, self.options.hidden_size());
        let mut level = |name, is_dropped: bool| {
            (!is_dropped).then(|| Encoder::new(name, options, parameters)).transpose()
        };
        let tokens = level("tokens", options.no_tokens)?;
        let lines = level("lines", options.no_lines)?;
        let description = level("description", options.no_description)?;
        let alignment = match (&tokens, &lines) {
            (None, None) => None,
            _ => Some(Alignment {
                score: parameters.matrix("pool.score", [1, d], Init::Constant(0.0))?,
                query: parameters.matrix("pool.query", [d, d], Init::Spread(1.0 / d as f32))?,
                key: parameters.linear("pool.key", d, d)?,
                refine: parameters.linear("refine", d, d)?,
            }),
        };
        let table = [self.vocabulary.size() + Mark::COUNT, options.embedding_size];
        Ok(Layers {
            options: options.clone(),
            embeddings: parameters.table(EMBEDDINGS, table, Init::Spread(0.05))?,
            tokens,
            lines,
            description,
            alignment,
            query: parameters.linear("attention.query", d, d)?,
            key: parameters.linear("attention.key", d, d)?,
            value: parameters.linear("attention.value", d, d)?,
            output: parameters.linear("output", d, 1)?,
        })
    }

    fn length(input: &Input) -> usize {
        input.length()
    }

    fn vocabularies(&self) -> Vec<(&str, &Vocabulary)> {
        vec![(EMBEDDINGS, &self.vocabulary)]
    }
}

impl<B: Compute> Network<B> for Layers<B> {
    type View = Input;

    fn logits(&self, inputs: &[&Input], mut random: Option<&mut Random>) -> Tensor<B, 2> {
        let inputs: Vec<Cow<Input>> = match random.as_deref_mut() {
            Some(random) => {
                (inputs.iter().map(|i| i.partly_hidden(&self.options, random))).collect()
            }
            None => inputs.iter().map(|input| Cow::Borrowed(*input)).collect(),
        };

        // Equations 1 and 2.
        let hw = self.tokens.as_ref().map(|encoder| {
            self.encode_words(encoder, inputs.iter().map(|i| &*i.tokens), random.as_deref_mut())
        });
        let hs = (self.lines.as_ref())
            .map(|encoder| self.encode_lines(encoder, &inputs, random.as_deref_mut()));
        let hd = self.description.as_ref().map(|encoder| {
            self.encode_words(encoder, inputs.iter().map(|i| &*i.description), random)
        });

        // Equations 3 to 6.
        let aligned = (self.alignment.as_ref())
            .map(|alignment| alignment.forward(join([hw, hs]), self.options.window));
        let (rows, of_commits) = join([aligned, hd]);
        let local = select_rows(rows, of_commits.members().iter().copied());
        let commits = Groups::runs(of_commits.iter().map(<[u32]>::len));

        // Equation 7.
        let projected = [&self.query, &self.key, &self.value].map(|w| w.forward(local.clone()));
        let global = B::apply(Attend { runs: commits.clone() }, projected) + local;

        // Equation 8, before its sigmoid.
        let pooled = match self.options.final_pooling {
            Pooling::Max => max_rows(global, commits),
            Pooling::Mean => scale(sum_rows(global, commits.clone()), &commits, f32::recip),
        };
        self.output.forward(pooled)
    }
}

impl<B: Compute> Layers<B> {
    /// Embeds each distinct token once, so that the first convolution becomes a table look-up.
    fn encode_words<'a>(
        &self,
        encoder: &Encoder<B>,
        sequences: impl Iterator<Item = &'a [Token]> + Clone,
        mut random: Option<&mut Random>,
    ) -> Vectors<B> {
        let count = sequences.clone().map(<[Token]>::len).sum();
        let mut slot_of = FxHashMap::with_capacity_and_hasher(count, Default::default());
        let (mut distinct, mut slots) =
            (Groups::with_capacity(count, 2 * count), Vec::with_capacity(count));
        for Token { word, mark } in sequences.clone().flatten() {
            let word = if self.is_hidden(&mut random) { Vocabulary::UNKNOWN } else { *word };
            slots.push(*slot_of.entry([word, *mark]).or_insert_with(|| {
                distinct.push([word, *mark]);
                distinct.len() as u32 - 1
            }));
        }
        let layout = Layout::new(&slots, sequences.map(<[Token]>::len), &self.options);
        self.encode(encoder, self.embeddings.sums(distinct), layout, random)
    }

    /// A line's embedding is the sum of its mark's and its words', over the root of their number.
    fn encode_lines(
        &self,
        encoder: &Encoder<B>,
        inputs: &[Cow<Input>],
        mut random: Option<&mut Random>,
    ) -> Vectors<B> {
        let members = inputs.iter().map(|input| input.lines.members().len()).sum();
        let mut lines = Groups::with_capacity(self.options.most_lines, members);
        for line in inputs.iter().flat_map(|input| input.lines.iter()) {
            let words = line[1..].iter().filter(|_| !self.is_hidden(&mut random));
            lines.push(line[..1].iter().chain(words).copied());
        }
        let embedded = scale(self.embeddings.sums(lines.clone()), &lines, |n| n.sqrt().recip());
        let slots: Vec<u32> = (0..lines.len() as u32).collect();
        let layout = Layout::new(&slots, inputs.iter().map(|i| i.lines.len()), &self.options);
        self.encode(encoder, embedded, layout, random)
    }

    fn encode(
        &self,
        encoder: &Encoder<B>,
        embedded: Tensor<B, 2>,
        layout: Layout,
        random: Option<&mut Random>,
    ) -> Vectors<B> {
        let rows = encoder.forward(&dropout(embedded, self.options.dropout, random), &layout);
        Vectors { rows, spans: layout.spans }
    }

    fn is_hidden(&self, random: &mut Option<&mut Random>) -> bool {
        random.as_mut().is_some_and(|random| random.random::<f32>() < self.options.dropout)
    }
}

impl<B: Compute> Alignment<B> {
    fn forward(&self, (rows, of_commits): (Tensor<B, 2>, Groups), window: usize) -> Vectors<B> {
        let (mut windows, mut spans) = (Groups::default(), Vec::new());
        for members in of_commits.iter() {
            let first = windows.len() as u32;
            members.chunks(window).for_each(|members| windows.push(members.iter().copied()));
            spans.push(first..windows.len() as u32);
        }
        // Both scores are linear in a member x: x·w + (x Wq)·k/√d = x·(w + k Wqᵀ/√d).
        let lasts = windows.iter().map(|members| members[members.len() - 1]);
        let keys = self.key.forward(select_rows(rows.clone(), lasts));
        let keys = keys / (rows.dims()[1] as f32).sqrt();
        let probes = affine(keys, self.query.clone(), self.score.clone());
        let pooled = B::apply(SoftPool { windows }, [rows, probes]);
        Vectors { rows: relu(self.refine.forward(pooled)), spans }
    }
}

/// The rows of the levels that are present, and each commit's rows among them, in order.
fn join<B: Compute>(levels: [Option<Vectors<B>>; 2]) -> (Tensor<B, 2>, Groups) {
    let (rows, spans): (Vec<_>, Vec<_>) =
        levels.into_iter().flatten().map(|level| (level.rows, level.spans)).unzip();
    let offsets = [0, rows[0].dims()[0] as u32];
    let of_commit = |commit: usize| {
        let parts = spans.iter().zip(offsets);
        parts.flat_map(move |(spans, offset)| spans[commit].clone().map(move |row| row + offset))
    };
    (Tensor::cat(rows, 0), (0..spans[0].len()).map(of_commit).collect())
}

/// Multiplies each group's row by a function of the group's size.
fn scale<B: Compute>(rows: Tensor<B, 2>, groups: &Groups, factor: fn(f32) -> f32) -> Tensor<B, 2> {
    let factors = groups.iter().map(|group| factor(group.len() as f32)).collect();
    let factors = Tensor::from_data(TensorData::new(factors, [groups.len(), 1]), &rows.device());
    rows * factors
}

#[cfg(test)]
mod tests {
    use patchsift_neural::kernels::values_of;
    use patchsift_neural::{Cpu, Weights, logit};
    use rand::SeedableRng;

    use super::*;

    fn random_input(random: &mut Random) -> Input {
        let mut tokens = || -> Vec<Token> {
            let length = random.random_range(1..20);
            let mut token = |_| Token { word: random.random_range(0..4), mark: 4 };
            (0..length).map(&mut token).collect()
        };
        let lines = tokens().chunks(3).map(|line| line.iter().map(|token| token.word)).collect();
        Input { tokens: tokens(), lines, description: tokens() }
    }

    #[test]
    fn the_rest_of_a_batch_does_not_change_a_score() {
        for final_pooling in [Pooling::Max, Pooling::Mean] {
            let sizes = Options { embedding_size: 4, filters: 3, ..Options::default() };
            let options = Options { kernels: vec![1, 5], final_pooling, ..sizes };
            let design = Design { options, vocabulary: Vocabulary::new(["a", "b", "c"]) };
            let (weights, mut random) = (&mut Weights::default(), Random::seed_from_u64(1));
            let layers = design.build(&mut Parameters::<Cpu>::fresh(weights, random.clone()));
            let layers = layers.unwrap();
            let inputs: Vec<_> = (0..12).map(|_| random_input(&mut random)).collect();
            let together = values_of(layers.logits(&inputs.iter().collect::<Vec<_>>(), None));
            let alone: Vec<_> = inputs.iter().map(|input| logit(&layers, input)).collect();
            assert_eq!(together, alone);
        }
    }
}
