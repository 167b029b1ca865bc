//! BERT's layers, and a head over the mean of the tokens.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use burn::tensor::{Tensor, TensorData};
use patchsift_model::sigmoid;
use patchsift_neural::kernels::{Attend, LayerNorm, gelu, sum_rows};
use patchsift_neural::{
    Architecture, Compute, Cpu, Groups, Init, Linear, Network, Parameters, Random, Table, dropout,
    logit,
};
use rand::RngExt;

use crate::lexicon::Lexicon;
use crate::options::Sizes;
use crate::view::{PLACE_ROWS, Token};

/// Embeddings are stored this much smaller, so that Adam moves them this much faster than the rest.
pub(crate) const EMBEDDING_SCALE: f32 = 4.0;
/// The same for the head, which starts from nothing.
const HEAD_SCALE: f32 = 4.0;
/// How often a commit is learned without its message, as many patches come.
const MESSAGE_DROPOUT: f64 = 0.2;
const DROPOUT: f32 = 0.1;

pub(crate) struct Design {
    pub sizes: Sizes,
    pub lexicon: Lexicon,
    /// First values, by name.
    pub pretrained: BTreeMap<String, Vec<f32>>,
    pub teacher: Option<Layers<Cpu>>,
}

pub(crate) struct Input {
    tokens: Vec<Token>,
    /// Asked for only if the commit is drawn.
    taught: OnceLock<f64>,
}

pub(crate) struct Layers<B: Compute> {
    heads: usize,
    words: Table<B>,
    places: Table<B>,
    positions: Table<B>,
    norm: Norm<B>,
    layers: Vec<Layer<B>>,
    head: Linear<B>,
}

struct Layer<B: Compute> {
    /// To queries, keys and values.
    projections: [Linear<B>; 3],
    attended: Linear<B>,
    attended_norm: Norm<B>,
    inner: Linear<B>,
    output: Linear<B>,
    output_norm: Norm<B>,
}

struct Norm<B: Compute>([Tensor<B, 2>; 2]);

impl<B: Compute> Norm<B> {
    fn forward(&self, input: Tensor<B, 2>) -> Tensor<B, 2> {
        let [gain, bias] = self.0.clone();
        B::apply(LayerNorm { epsilon: 1e-12 }, [input, gain, bias])
    }
}

impl Architecture for Design {
    type View = Input;
    type Network<B: Compute> = Layers<B>;

    const COMMITS_PER_PASS: usize = 16;

    fn build<B: Compute>(&self, parameters: &mut Parameters<B>) -> Result<Layers<B>> {
        let Sizes { layers, heads, width, inner, tokens } = self.sizes;
        let zeros = Init::Constant(0.0);
        let norm = |parameters: &mut Parameters<B>, name: &str| -> Result<_> {
            let mut row = |part| parameters.matrix(&format!("{name}.{part}"), [1, width], zeros);
            Ok(Norm([row("LayerNorm.weight")?, row("LayerNorm.bias")?]))
        };
        // The names are BERT's own.
        let layer = |parameters: &mut Parameters<B>, number: usize| {
            let name = |part: &str| format!("encoder.layer.{number}.{part}");
            let mut square = |part| parameters.linear(&name(part), width, width);
            Ok(Layer {
                projections: [
                    square("attention.self.query")?,
                    square("attention.self.key")?,
                    square("attention.self.value")?,
                ],
                attended: square("attention.output.dense")?,
                attended_norm: norm(parameters, &name("attention.output"))?,
                inner: parameters.linear(&name("intermediate.dense"), width, inner)?,
                output: parameters.linear(&name("output.dense"), inner, width)?,
                output_norm: norm(parameters, &name("output"))?,
            })
        };
        Ok(Layers {
            heads,
            words: parameters.table("words", [self.lexicon.vocabulary.size(), width], zeros)?,
            places: parameters.table("places", [PLACE_ROWS, width], zeros)?,
            positions: parameters.table("positions", [tokens, width], zeros)?,
            norm: norm(parameters, "embeddings")?,
            layers: (0..layers).map(|number| layer(parameters, number)).collect::<Result<_>>()?,
            head: Linear {
                weight: parameters.matrix("head.weight", [width, 1], Init::Spread(0.01))?,
                bias: parameters.matrix("head.bias", [1, 1], zeros)?,
            },
        })
    }

    fn length(input: &Input) -> usize {
        input.tokens.len()
    }

    fn pretrained(&self, name: &str) -> Option<&[f32]> {
        self.pretrained.get(name).map(Vec::as_slice)
    }

    fn taught(&self, input: &Input) -> Option<f64> {
        let teacher = self.teacher.as_ref()?;
        Some(*input.taught.get_or_init(|| sigmoid(logit(teacher, input).into())))
    }
}

impl<B: Compute> Layers<B> {
    /// A row for each token of each commit: their sum is the commit's logit.
    fn shares(&self, commits: &[Vec<Token>], random: Option<&mut Random>) -> Tensor<B, 2> {
        let tokens = || commits.iter().flatten();
        let positions = commits.iter().flat_map(|tokens| 0..tokens.len() as u32);
        let embedded = self.words.rows(tokens().map(|token| token.word))
            + self.places.rows(tokens().map(|token| token.place))
            + self.positions.rows(positions);
        let mut states = dropout(self.norm.forward(embedded * EMBEDDING_SCALE), DROPOUT, random);

        let heads = Heads::new(commits, self.heads);
        for layer in &self.layers {
            let projected = layer.projections.each_ref().map(|part| part.forward(states.clone()));
            let attended = layer.attended.forward(heads.attend(projected));
            states = layer.attended_norm.forward(states + attended);
            let output = layer.output.forward(gelu(layer.inner.forward(states.clone())));
            states = layer.output_norm.forward(states + output);
        }

        let scales =
            commits.iter().flat_map(|all| all.iter().map(|_| HEAD_SCALE / all.len() as f32));
        let scales = TensorData::new(scales.collect(), [tokens().count(), 1]);
        let scales = Tensor::from_data(scales, &states.device());
        self.head.forward(states) * scales
    }
}

impl<B: Compute> Network<B> for Layers<B> {
    type View = Input;

    fn logits(&self, inputs: &[&Input], mut random: Option<&mut Random>) -> Tensor<B, 2> {
        let tokens_of = |input: &&Input| -> Vec<Token> {
            let is_bare = random.as_mut().is_some_and(|random| random.random_bool(MESSAGE_DROPOUT));
            let kept = input.tokens.iter().filter(|token| !(is_bare && token.is_in_message()));
            kept.copied().collect()
        };
        let commits: Vec<Vec<Token>> = inputs.iter().map(tokens_of).collect();
        sum_rows(self.shares(&commits, random), Groups::runs(commits.iter().map(Vec::len)))
    }
}

/// Multi-head attention as plain attention: each head of each commit is one run of narrow rows.
struct Heads {
    count: usize,
    runs: Groups,
    to_runs: Arc<Groups>,
    from_runs: Arc<Groups>,
}

impl Heads {
    fn new(commits: &[Vec<Token>], count: usize) -> Self {
        let mut order: Vec<u32> = Vec::new();
        for tokens in commits {
            let rows = order.len() as u32..(order.len() + tokens.len() * count) as u32;
            order.extend((0..count).flat_map(|head| rows.clone().skip(head).step_by(count)));
        }
        let mut back = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(row, at)| back[*row as usize] = at);
        Self {
            count,
            runs: Groups::runs(commits.iter().flat_map(|tokens| vec![tokens.len(); count])),
            to_runs: Groups::singles(order).into(),
            from_runs: Groups::singles(back).into(),
        }
    }

    fn attend<B: Compute>(&self, projected: [Tensor<B, 2>; 3]) -> Tensor<B, 2> {
        let [height, width] = projected[0].dims();
        let narrow = [height * self.count, width / self.count];
        let in_runs = projected.map(|all| sum_rows(all.reshape(narrow), self.to_runs.clone()));
        let attended = B::apply(Attend { runs: self.runs.clone() }, in_runs);
        sum_rows(attended, self.from_runs.clone()).reshape([height, width])
    }
}

impl From<Vec<Token>> for Input {
    fn from(tokens: Vec<Token>) -> Self {
        Self { tokens, taught: OnceLock::new() }
    }
}

impl Hash for Input {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.tokens.hash(state);
    }
}

/// The weights are left out: the trainer hashes them itself.
impl std::fmt::Debug for Design {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        (self.sizes, &self.lexicon, self.teacher.is_some()).fmt(out)
    }
}
