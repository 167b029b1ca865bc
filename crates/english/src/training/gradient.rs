//! The loss on a batch of paragraphs, and its gradient by backpropagation.

use patchsift_simd::{add_scaled, multiply_into, vectorised};

use super::corpus::{VECTOR_SCALE, VECTOR_WIDTH};
use super::oracle;
use crate::matrix::Matrix;
use crate::network::{
    HIDDEN, Hidden, LAYERS, Layout, Network, WIDTH, WINDOW, best, first_label_row, slot_columns,
};
use crate::transition::{Attachment, Move, State};

/// Errors below this are skipped: most of the 44 labels have one.
const NEGLIGIBLE: f32 = 1e-4;

/// One paragraph, ready to learn from.
pub(super) struct Example<'a> {
    /// For each word, the rows of its features that have an embedding.
    pub rows: Vec<[Option<u32>; 4]>,
    pub attachments: &'a [Attachment],
    pub vectors: &'a [u8],
}

/// Everything that is learned, or its gradient.
#[derive(Clone)]
pub(super) struct Weights {
    pub embeddings: Matrix,
    pub network: Network,
    /// Predicts spaCy's vector for a word from ours. It only guides training.
    pub imitation: Matrix,
}

impl Weights {
    pub fn zeros(features: usize) -> Self {
        let (embeddings, network) = (Matrix::zeros(features, WIDTH), Network::zeros());
        Self { embeddings, network, imitation: Matrix::zeros(WIDTH, VECTOR_WIDTH) }
    }

    /// All but the embeddings.
    pub fn dense(&mut self) -> impl Iterator<Item = &mut Matrix> {
        self.network.matrices().chain([&mut self.imitation])
    }
}

/// One pass over a batch, which adds to `gradient` and `loss`.
pub(super) struct Pass<'a> {
    pub weights: &'a Weights,
    pub gradient: &'a mut Weights,
    /// The weight of the squared distance to spaCy's vectors.
    pub imitation: f32,
    /// Whether to follow the network's own choices, wrong ones too, so that it learns to recover.
    pub explores: bool,
    pub loss: f32,
}

impl Pass<'_> {
    /// Returns the loss.
    pub fn run(mut self, batch: &[Example]) -> f32 {
        let Weights { embeddings, network, .. } = self.weights;
        let layout = Layout::new(batch.iter().map(|example| example.rows.len()));
        let features = || {
            let words = layout.word_rows().zip(batch.iter().flat_map(|example| &example.rows));
            words.flat_map(|(row, known)| known.iter().flatten().map(move |&at| (row, at as usize)))
        };
        let mut words = Matrix::zeros(layout.height, WIDTH);
        for (row, feature) in features() {
            add_scaled(words.row_mut(row), 1.0, embeddings.row(feature));
        }
        let layers: Vec<_> = (0..LAYERS)
            .map(|layer| (words.clone(), network.convolve(layer, &mut words, &layout)))
            .collect();
        let projected = network.project(&words);

        let mut d_projected = Matrix::zeros(layout.height, projected.width);
        for (example, rows) in batch.iter().zip(&layout.paragraphs) {
            vectorised(
                #[inline(always)]
                || self.follow(example.attachments, &projected, &mut d_projected, rows.start),
            );
        }
        let mut d_words = Matrix::zeros(layout.height, WIDTH);
        let d_projection = &mut self.gradient.network.projection;
        back_through(&network.projection, d_projection, &words, &mut d_words, &d_projected);
        self.imitate(batch, &layout, &words, &mut d_words);
        for (layer, (input, output)) in layers.into_iter().enumerate().rev() {
            self.back_through_layer(layer, &input, output, &mut d_words);
        }
        for (row, feature) in features() {
            add_scaled(self.gradient.embeddings.row_mut(feature), 1.0, d_words.row(row));
        }
        self.loss
    }

    /// Parses one paragraph, whose first word has row `first`, and learns from each move.
    #[inline(always)]
    fn follow(
        &mut self,
        wanted: &[Attachment],
        projected: &Matrix,
        d_projected: &mut Matrix,
        first: usize,
    ) {
        let (network, gradient) = (&self.weights.network, &mut self.gradient.network);
        let mut state = State::new(wanted.len());
        while state.advance() {
            let hidden = network.hidden(&state, projected, first);
            let mut output = Output { hidden, d_hidden: [0.0; HIDDEN], loss: &mut self.loss };

            let scores = network.move_scores(&state, &hidden);
            let good = oracle::best_moves(&state, wanted);
            output.learn(scores, |step| good[step], &network.moves, &mut gradient.moves, 0);
            let open: [f32; 3] = std::array::from_fn(|step| {
                if self.explores || good[step] { scores[step] } else { f32::NEG_INFINITY }
            });
            let step = Move::ALL[best(&open)];

            let mut label = None;
            if let Some((head, word)) = state.head_after(step).zip(state.stacked(0)) {
                let scores = network.label_scores(step, &hidden);
                label = Some(best(&scores));
                if let Some((_, relation)) = wanted[word].filter(|arc| arc.0 == head) {
                    let (good, row) = (|label| label == relation as usize, first_label_row(step));
                    output.learn(scores, good, &network.labels, &mut gradient.labels, row);
                    if !self.explores {
                        label = Some(relation as usize);
                    }
                }
            }

            let mut d_hidden = output.d_hidden;
            for (d_value, value) in d_hidden.iter_mut().zip(hidden) {
                *d_value = if value > 0.0 { *d_value } else { 0.0 };
            }
            for (slot, word) in state.slots().into_iter().enumerate() {
                if let Some(word) = word {
                    let columns = &mut d_projected.row_mut(first + word)[slot_columns(slot)];
                    add_scaled(columns, 1.0, &d_hidden);
                }
            }
            for row in state.traits() {
                add_scaled(gradient.traits.row_mut(row), 1.0, &d_hidden);
            }
            state.apply(step, label);
        }
    }

    fn imitate(
        &mut self,
        batch: &[Example],
        layout: &Layout,
        words: &Matrix,
        d_words: &mut Matrix,
    ) {
        let weights = &self.weights.imitation;
        let mut predicted = Matrix::zeros(layout.height, VECTOR_WIDTH);
        multiply_into(&mut predicted.values, words.view(0), &weights.values, VECTOR_WIDTH);
        let targets = batch.iter().flat_map(|example| example.vectors.chunks_exact(VECTOR_WIDTH));
        let mut squares = [0.0; VECTOR_WIDTH];
        for (row, target) in layout.word_rows().zip(targets) {
            let values = predicted.row_mut(row).iter_mut().zip(target);
            for ((value, target), square) in values.zip(&mut squares) {
                let error = *value - f32::from(target.cast_signed()) / VECTOR_SCALE;
                *square += error * error;
                *value = self.imitation * error;
            }
        }
        self.loss += self.imitation * squares.iter().sum::<f32>() / 2.0;
        back_through(weights, &mut self.gradient.imitation, words, d_words, &predicted);
    }

    fn back_through_layer(
        &mut self,
        layer: usize,
        input: &Matrix,
        output: Matrix,
        d_words: &mut Matrix,
    ) {
        let gradient = &mut self.gradient.network;
        let mut d_output = output;
        for (value, d_word) in d_output.values.iter_mut().zip(d_words.values.iter()) {
            *value = if *value > 0.0 { *d_word } else { 0.0 };
        }
        for row in d_output.values.chunks_exact(WIDTH) {
            add_scaled(gradient.biases.row_mut(layer), 1.0, row);
        }
        let d_weights = &mut gradient.convolutions[layer].values;
        multiply_into(d_weights, input.view(0).transposed(), d_output.inner(), WIDTH);
        // Going back is the same convolution with its taps transposed and in reverse order.
        let taps = self.weights.network.convolutions[layer].values.chunks_exact(WIDTH * WIDTH);
        let mut mirrored = Matrix::zeros(WINDOW * WIDTH, WIDTH);
        for (tap, into) in taps.rev().zip(mirrored.values.chunks_exact_mut(WIDTH * WIDTH)) {
            transpose(tap, WIDTH, into);
        }
        multiply_into(d_words.inner_mut(), d_output.view(0), &mirrored.values, WIDTH);
    }
}

/// The gradients of `output = input × weights`.
fn back_through(
    weights: &Matrix,
    d_weights: &mut Matrix,
    input: &Matrix,
    d_input: &mut Matrix,
    d_output: &Matrix,
) {
    multiply_into(
        &mut d_weights.values,
        input.view(0).transposed(),
        &d_output.values,
        weights.width,
    );
    let mut transposed = Matrix::zeros(weights.width, input.width);
    transpose(&weights.values, weights.width, &mut transposed.values);
    multiply_into(&mut d_input.values, d_output.view(0), &transposed.values, input.width);
}

fn transpose(values: &[f32], width: usize, into: &mut [f32]) {
    for (column, new_row) in into.chunks_exact_mut(values.len() / width).enumerate() {
        for (value, row) in new_row.iter_mut().zip(values.chunks_exact(width)) {
            *value = row[column];
        }
    }
}

/// The softmax classifiers on one state's hidden layer.
struct Output<'a> {
    hidden: Hidden,
    d_hidden: Hidden,
    loss: &'a mut f32,
}

impl Output<'_> {
    /// Raises the total probability of the `good` classes, whose rows start at `first`.
    #[inline(always)]
    fn learn<const CLASSES: usize>(
        &mut self,
        scores: [f32; CLASSES],
        good: impl Fn(usize) -> bool,
        weights: &Matrix,
        gradient: &mut Matrix,
        first: usize,
    ) {
        let highest = scores[best(&scores)];
        let odds = scores.map(|score| (score - highest).exp() + f32::MIN_POSITIVE);
        let total: f32 = odds.iter().sum();
        let good_total: f32 = (0..CLASSES).filter(|&class| good(class)).map(|at| odds[at]).sum();
        *self.loss -= (good_total / total).ln();
        for (class, odds) in odds.into_iter().enumerate() {
            let error = odds / total - if good(class) { odds / good_total } else { 0.0 };
            if error.abs() > NEGLIGIBLE {
                add_scaled(&mut self.d_hidden, error, weights.row(first + class));
                add_scaled(gradient.row_mut(first + class), error, &self.hidden);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;

    use super::*;
    use crate::Relation;

    #[test]
    fn gradients_match_finite_differences() {
        let attachments = [Some((1, Relation::Det)), None, Some((1, Relation::Punct))];
        let example = |first| Example {
            rows: (first..first + 3).map(|row| [Some(row), None, Some(4), None]).collect(),
            attachments: &attachments,
            vectors: &[9; 3 * VECTOR_WIDTH],
        };
        let batch = [example(0), example(1)];
        let run = |weights: &Weights, gradient: &mut Weights| {
            Pass { weights, gradient, imitation: 0.1, explores: false, loss: 0.0 }.run(&batch)
        };
        fn matrix(weights: &mut Weights, index: usize) -> &mut Matrix {
            if index == 0 {
                &mut weights.embeddings
            } else {
                weights.dense().nth(index - 1).unwrap()
            }
        }
        let weights = super::super::random_weights(5, &mut Xoshiro256PlusPlus::seed_from_u64(1));
        let mut gradient = Weights::zeros(5);
        run(&weights, &mut gradient);

        for index in 0..=gradient.dense().count() {
            let slopes = &matrix(&mut gradient, index).values;
            let at = best(slopes);
            let [above, below] = [1e-3, -1e-3].map(|nudge| {
                let mut nudged = weights.clone();
                matrix(&mut nudged, index).values[at] += nudge;
                run(&nudged, &mut Weights::zeros(5))
            });
            let measured = (above - below) / 2e-3;
            assert!(
                (measured / slopes[at] - 1.0).abs() < 0.05,
                "{index}: {measured}, {}",
                slopes[at]
            );
        }
    }
}
