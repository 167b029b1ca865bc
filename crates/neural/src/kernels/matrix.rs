//! A CPU tensor seen as plain numbers.

use std::slice::ChunksExact;

use burn::backend::flex::FlexTensor;
use burn::tensor::{Tensor, TensorData, TensorPrimitive};

use crate::Cpu;

/// Rows that lie one after another in memory. A clone shares them.
#[derive(Clone, Debug)]
pub struct Matrix(pub(super) FlexTensor);

impl Matrix {
    pub fn new(values: Vec<f32>, width: usize) -> Self {
        let shape = [values.len() / width, width];
        Self(FlexTensor::from_data(TensorData::new(values, shape)))
    }

    pub(super) fn of(tensor: &FlexTensor) -> Self {
        Self(if tensor.is_contiguous() { tensor.clone() } else { tensor.to_contiguous() })
    }

    pub fn height(&self) -> usize {
        self.0.layout().shape()[0]
    }

    pub fn width(&self) -> usize {
        self.0.layout().shape()[1]
    }

    /// Not free: call it outside inner loops.
    pub fn values(&self) -> &[f32] {
        self.0.as_slice().expect("a matrix holds contiguous f32")
    }

    pub fn rows(&self) -> ChunksExact<'_, f32> {
        self.values().chunks_exact(self.width())
    }
}

impl From<Tensor<Cpu, 2>> for Matrix {
    fn from(tensor: Tensor<Cpu, 2>) -> Self {
        Self::of(&tensor.into_primitive().tensor())
    }
}

impl From<Matrix> for Tensor<Cpu, 2> {
    fn from(matrix: Matrix) -> Self {
        Self::from_primitive(TensorPrimitive::Float(matrix.0))
    }
}
