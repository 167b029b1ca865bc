//! The network that scores the parser's moves.
//!
//! Residual convolutions give each word a vector for its context. That vector is projected once
//! for each slot, so scoring a state takes only sums of rows and a few dot products.

use std::ops::Range;

use patchsift_simd::{add_scaled, dot, multiply_into, vectorised};

use crate::matrix::Matrix;
use crate::transition::{Attachment, LABELS, Move, SLOTS, State, TRAIT_VALUES, TRAITS};

pub(crate) const WIDTH: usize = 96;
pub(crate) const LAYERS: usize = 4;
/// A convolution reads a word and its two neighbours.
pub(crate) const WINDOW: usize = 3;
pub(crate) const HIDDEN: usize = 128;

pub(crate) type Hidden = [f32; HIDDEN];

#[derive(Clone)]
pub(crate) struct Network {
    pub convolutions: [Matrix; LAYERS],
    /// One row for each convolution.
    pub biases: Matrix,
    pub projection: Matrix,
    pub traits: Matrix,
    pub moves: Matrix,
    /// The labels of a left arc, then those of a right arc.
    pub labels: Matrix,
}

/// Paragraphs as the rows of one matrix. A row of zeros on each side keeps them apart.
pub(crate) struct Layout {
    pub paragraphs: Vec<Range<usize>>,
    pub height: usize,
}

impl Layout {
    pub fn new(lengths: impl Iterator<Item = usize>) -> Self {
        let mut height = 1;
        let paragraphs = lengths.map(|length| {
            height += length + 1;
            height - length - 1..height - 1
        });
        Self { paragraphs: paragraphs.collect(), height }
    }

    pub fn word_rows(&self) -> impl Iterator<Item = usize> {
        self.paragraphs.iter().cloned().flatten()
    }
}

impl Network {
    pub fn zeros() -> Self {
        Self {
            convolutions: std::array::from_fn(|_| Matrix::zeros(WINDOW * WIDTH, WIDTH)),
            biases: Matrix::zeros(LAYERS, WIDTH),
            projection: Matrix::zeros(WIDTH, SLOTS * HIDDEN),
            traits: Matrix::zeros(TRAITS * TRAIT_VALUES, HIDDEN),
            moves: Matrix::zeros(Move::ALL.len(), HIDDEN),
            labels: Matrix::zeros(2 * LABELS, HIDDEN),
        }
    }

    /// Every matrix, in the order of the weights file.
    pub fn matrices(&mut self) -> impl Iterator<Item = &mut Matrix> {
        let Self { convolutions, biases, projection, traits, moves, labels } = self;
        convolutions.iter_mut().chain([biases, projection, traits, moves, labels])
    }

    /// Each paragraph's attachments, from its words' embeddings. There must be a paragraph.
    pub fn parse(&self, mut words: Matrix, layout: &Layout) -> Vec<Vec<Attachment>> {
        for layer in 0..LAYERS {
            self.convolve(layer, &mut words, layout);
        }
        let projected = self.project(&words);
        layout.paragraphs.iter().map(|rows| self.decode(&projected, rows.clone())).collect()
    }

    /// Adds one layer's output to `words`, and returns that output.
    pub fn convolve(&self, layer: usize, words: &mut Matrix, layout: &Layout) -> Matrix {
        let mut output = Matrix::zeros(layout.height, WIDTH);
        multiply_into(output.inner_mut(), words.view(0), &self.convolutions[layer].values, WIDTH);
        for row in layout.word_rows() {
            let values = output.row_mut(row).iter_mut().zip(words.row_mut(row));
            for ((value, word), bias) in values.zip(self.biases.row(layer)) {
                *value = (*value + bias).max(0.0);
                *word += *value;
            }
        }
        for rows in &layout.paragraphs {
            output.row_mut(rows.end).fill(0.0);
        }
        output
    }

    pub fn project(&self, words: &Matrix) -> Matrix {
        let mut projected = Matrix::zeros(words.height(), SLOTS * HIDDEN);
        multiply_into(
            projected.inner_mut(),
            words.view(1),
            &self.projection.values,
            SLOTS * HIDDEN,
        );
        projected
    }

    fn decode(&self, projected: &Matrix, rows: Range<usize>) -> Vec<Attachment> {
        vectorised(
            #[inline(always)]
            || {
                let mut state = State::new(rows.len());
                while state.advance() {
                    let hidden = self.hidden(&state, projected, rows.start);
                    let step = Move::ALL[best(&self.move_scores(&state, &hidden))];
                    let mut label = None;
                    if state.head_after(step).is_some() {
                        label = Some(best(&self.label_scores(step, &hidden)));
                    }
                    state.apply(step, label);
                }
                state.attachments
            },
        )
    }

    /// The hidden layer in `state`, whose first word has row `first` of `projected`.
    #[inline(always)]
    pub fn hidden(&self, state: &State, projected: &Matrix, first: usize) -> Hidden {
        let mut hidden = [0.0; HIDDEN];
        for (slot, word) in state.slots().into_iter().enumerate() {
            if let Some(word) = word {
                add_scaled(&mut hidden, 1.0, &projected.row(first + word)[slot_columns(slot)]);
            }
        }
        for row in state.traits() {
            add_scaled(&mut hidden, 1.0, &self.traits.row(row)[..HIDDEN]);
        }
        for value in &mut hidden {
            *value = value.max(0.0);
        }
        hidden
    }

    /// A move that is not allowed scores minus infinity.
    #[inline(always)]
    pub fn move_scores(&self, state: &State, hidden: &Hidden) -> [f32; 3] {
        let mut scores = [f32::NEG_INFINITY; 3];
        for step in Move::ALL {
            if state.allows(step) {
                scores[step as usize] = dot(self.moves.row(step as usize), hidden);
            }
        }
        scores
    }

    #[inline(always)]
    pub fn label_scores(&self, step: Move, hidden: &Hidden) -> [f32; LABELS] {
        let mut scores = [0.0; LABELS];
        for (label, score) in scores.iter_mut().enumerate() {
            *score = dot(&self.labels.row(first_label_row(step) + label)[..HIDDEN], hidden);
        }
        scores
    }
}

pub(crate) fn slot_columns(slot: usize) -> Range<usize> {
    slot * HIDDEN..(slot + 1) * HIDDEN
}

pub(crate) fn first_label_row(step: Move) -> usize {
    if step == Move::Right { LABELS } else { 0 }
}

/// The index of the highest score.
pub(crate) fn best(scores: &[f32]) -> usize {
    (1..scores.len()).fold(0, |best, at| if scores[at] > scores[best] { at } else { best })
}
