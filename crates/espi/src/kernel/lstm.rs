//! One direction of the LSTM of equation 2, run level by level down a prefix tree.

use std::cell::RefCell;

use burn::prelude::*;
use burn::tensor::{IndexingUpdateOp, activation};
use patchsift_neural::kernels::simd::{add_scaled, sigmoid, tanh, vectorised};
use patchsift_neural::kernels::{Kernel, Matrix, multiply, multiply_into};

use super::{Row, ZEROS, from_gates, from_rows, gates, is_zero, row, rows};
use crate::WIDTH;
use crate::trie::{Level, Trie};

/// From each type's input projection and the recurrent weights to each sequence's last state.
/// The gates are in PyTorch's order: input, forget, candidate, output.
#[derive(Clone, Debug)]
pub(crate) struct TrieLstm {
    trie: Trie,
    /// Whether a backward step follows, which needs every level.
    learning: bool,
    levels: RefCell<Vec<States>>,
}

/// The prefixes of one level.
#[derive(Clone, Debug)]
struct States {
    hidden: Vec<Row>,
    cells: Vec<Row>,
    gates: Vec<[Row; 4]>,
}

impl TrieLstm {
    pub fn new(trie: Trie, learning: bool) -> Self {
        Self { trie, learning, levels: RefCell::default() }
    }
}

impl Kernel<2> for TrieLstm {
    fn plain<B: Backend>(&self, [inputs, recurrent]: [Tensor<B, 2>; 2]) -> Tensor<B, 2> {
        let device = inputs.device();
        let indices = |indices: &[u32]| Tensor::from_data(indices, &device);
        let pick = |table: Tensor<B, 2>, rows: &[u32]| table.select(0, indices(rows));
        let mut output = Tensor::zeros([self.trie.sequences, WIDTH], &device);
        let mut above = None;
        for level in &self.trie.levels {
            let mut gates = pick(inputs.clone(), &level.types);
            let mut cells = Tensor::zeros([level.types.len(), WIDTH], &device);
            if let Some((hidden_above, cells_above)) = above {
                gates = gates
                    + pick(
                        pick(hidden_above, &level.stems).matmul(recurrent.clone()),
                        &level.stem_of,
                    );
                cells = pick(pick(cells_above, &level.stems), &level.stem_of);
            }
            let gate = |at: usize| gates.clone().narrow(1, at * WIDTH, WIDTH);
            cells = activation::sigmoid(gate(1)) * cells
                + activation::sigmoid(gate(0)) * gate(2).tanh();
            let hidden = activation::sigmoid(gate(3)) * cells.clone().tanh();
            if !level.finished.is_empty() {
                let (sequences, prefixes): (Vec<u32>, Vec<u32>) =
                    level.finished.iter().copied().unzip();
                let finished = pick(hidden.clone(), &prefixes);
                output =
                    output.select_assign(0, indices(&sequences), finished, IndexingUpdateOp::Add);
            }
            above = Some((hidden, cells));
        }
        output
    }

    fn forward(&self, [inputs, recurrent]: &[Matrix; 2]) -> Matrix {
        let mut output = vec![ZEROS; self.trie.sequences];
        let mut levels: Vec<States> = Vec::new();
        for level in &self.trie.levels {
            let above = levels.last().map(|above| {
                let stems = above.hidden_of(level.stems.iter().copied());
                (multiply(stems.height(), stems.strided(), recurrent), above)
            });
            let states = vectorised(
                #[inline(always)]
                || advance(level, inputs, above.as_ref(), self.learning),
            );
            for &(sequence, prefix) in &level.finished {
                output[sequence as usize] = states.hidden[prefix as usize];
            }
            if !self.learning {
                levels.clear();
            }
            levels.push(states);
        }
        self.levels.replace(levels);
        from_rows(output)
    }

    fn backward(
        &self,
        [inputs, recurrent]: &[Matrix; 2],
        _: &Matrix,
        gradient: &Matrix,
    ) -> [Matrix; 2] {
        let (mut levels, turned) = (self.levels.take(), recurrent.transposed());
        let mut of_inputs = vec![[ZEROS; 4]; inputs.height()];
        let mut of_recurrent = vec![0.0; recurrent.values().len()];
        // Only prefixes that have a gradient are listed.
        let mut flows: Vec<Flow> = Vec::new();
        for level in self.trie.levels.iter().rev() {
            let states = levels.pop().expect("learning keeps every level");
            for &(sequence, prefix) in &level.finished {
                let hidden = &rows(gradient)[sequence as usize];
                if !is_zero(hidden) {
                    flows.push(Flow { prefix, hidden: *hidden, cell: ZEROS });
                }
            }
            let mut of_stems = Vec::with_capacity(flows.len());
            flows = vectorised(
                #[inline(always)]
                || retreat(level, &states, levels.last(), &flows, &mut of_inputs, &mut of_stems),
            );
            if let Some(above) = levels.last().filter(|_| !flows.is_empty()) {
                let (stems, of_stems) =
                    (above.hidden_of(flows.iter().map(|flow| flow.prefix)), from_gates(of_stems));
                multiply_into(
                    &mut of_recurrent,
                    stems.strided().transposed(),
                    of_stems.values(),
                    4 * WIDTH,
                );
                let of_hidden = multiply(flows.len(), of_stems.strided(), &turned);
                flows
                    .iter_mut()
                    .zip(rows(&of_hidden))
                    .for_each(|(flow, hidden)| flow.hidden = *hidden);
            }
        }
        [from_gates(of_inputs), Matrix::new(of_recurrent, 4 * WIDTH)]
    }
}

impl States {
    fn hidden_of(&self, prefixes: impl Iterator<Item = u32>) -> Matrix {
        from_rows(prefixes.map(|prefix| self.hidden[prefix as usize]).collect())
    }
}

/// A gradient that arrives at a prefix's state.
struct Flow {
    prefix: u32,
    hidden: Row,
    cell: Row,
}

/// One step for each prefix. `above` has the stems' recurrent projections and the level above.
#[inline(always)]
fn advance(
    level: &Level,
    inputs: &Matrix,
    above: Option<&(Matrix, &States)>,
    learning: bool,
) -> States {
    let prefixes = level.types.len();
    let mut states = States {
        hidden: Vec::with_capacity(prefixes),
        cells: Vec::with_capacity(prefixes),
        gates: Vec::with_capacity(if learning { prefixes } else { 0 }),
    };
    let inputs = gates::<4>(inputs);
    let above = above.map(|(projected, states)| (gates::<4>(projected), &states.cells));
    for prefix in 0..prefixes {
        let x = &inputs[level.types[prefix] as usize];
        let (h, cell) = match above {
            Some((projected, cells)) => {
                let stem = level.stem_of[prefix] as usize;
                (&projected[stem], &cells[level.stems[stem] as usize])
            }
            None => (&[ZEROS; 4], &ZEROS),
        };
        let input = row!(|at| sigmoid(x[0][at] + h[0][at]));
        let forget = row!(|at| sigmoid(x[1][at] + h[1][at]));
        let candidate = row!(|at| tanh(x[2][at] + h[2][at]));
        let output = row!(|at| sigmoid(x[3][at] + h[3][at]));
        let cell = row!(|at| forget[at] * cell[at] + input[at] * candidate[at]);
        states.hidden.push(row!(|at| output[at] * tanh(cell[at])));
        states.cells.push(cell);
        if learning {
            states.gates.push([input, forget, candidate, output]);
        }
    }
    states
}

/// Undoes [`advance`]. Returns a flow for each stem that is reached, lacking its `hidden`, which
/// follows from the gradient of its projection in `of_stems`.
#[inline(always)]
fn retreat(
    level: &Level,
    states: &States,
    above: Option<&States>,
    flows: &[Flow],
    of_inputs: &mut [[Row; 4]],
    of_stems: &mut Vec<[Row; 4]>,
) -> Vec<Flow> {
    let mut onward: Vec<Flow> = Vec::with_capacity(flows.len());
    let mut places = vec![None; level.stems.len()];
    for flow in flows {
        let prefix = flow.prefix as usize;
        let stem = level.stem_of.get(prefix).map(|stem| *stem as usize);
        let cell_above = above
            .zip(stem)
            .map_or(&ZEROS, |(above, stem)| &above.cells[level.stems[stem] as usize]);
        let ([input, forget, candidate, output], cell) =
            (&states.gates[prefix], &states.cells[prefix]);
        let squashed = row!(|at| tanh(cell[at]));
        let of_cell =
            row!(|at| flow.cell[at]
                + flow.hidden[at] * output[at] * (1.0 - squashed[at] * squashed[at]));
        let of_gates = [
            row!(|at| of_cell[at] * candidate[at] * input[at] * (1.0 - input[at])),
            row!(|at| of_cell[at] * cell_above[at] * forget[at] * (1.0 - forget[at])),
            row!(|at| of_cell[at] * input[at] * (1.0 - candidate[at] * candidate[at])),
            row!(|at| flow.hidden[at] * squashed[at] * output[at] * (1.0 - output[at])),
        ];
        add_scaled(
            of_inputs[level.types[prefix] as usize].as_flattened_mut(),
            1.0,
            of_gates.as_flattened(),
        );
        let Some(stem) = stem else { continue };
        let place = *places[stem].get_or_insert(onward.len());
        if place == onward.len() {
            onward.push(Flow { prefix: level.stems[stem], hidden: ZEROS, cell: ZEROS });
            of_stems.push([ZEROS; 4]);
        }
        add_scaled(&mut onward[place].cell, 1.0, &row!(|at| of_cell[at] * forget[at]));
        add_scaled(of_stems[place].as_flattened_mut(), 1.0, of_gates.as_flattened());
    }
    onward
}
