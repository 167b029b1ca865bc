//! Stores a bundle's numbers at a chosen precision.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use half::f16;
use safetensors::Dtype;

use super::{Bundle, DAMAGED};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Float32,
    Float16,
    /// One byte a value, times one `f32` a row kept as `<name>.scales`. Rows run along the last axis.
    Int8,
}

impl Bundle {
    pub fn put_floats(
        &mut self,
        name: &str,
        shape: &[usize],
        values: &[f32],
        precision: Precision,
    ) {
        let (dtype, bytes) = match precision {
            Precision::Float32 => {
                (Dtype::F32, values.iter().flat_map(|v| v.to_le_bytes()).collect())
            }
            Precision::Float16 => {
                (Dtype::F16, values.iter().flat_map(|v| f16::from_f32(*v).to_le_bytes()).collect())
            }
            Precision::Int8 => {
                let (mut scales, mut bytes) = (Vec::new(), Vec::new());
                for row in values.chunks(row_length(shape)) {
                    let scale = row.iter().fold(0.0, |most, v| v.abs().max(most)) / 127.0;
                    bytes.extend(row.iter().map(|v| ((v / scale).round() as i8).cast_unsigned()));
                    scales.push(scale);
                }
                self.put_floats(&scales_name(name), &[scales.len()], &scales, Precision::Float32);
                (Dtype::I8, bytes)
            }
        };
        self.put(name, dtype, shape, bytes);
    }

    /// The values of every tensor with rows and columns, by name.
    pub fn matrices(&self) -> Result<BTreeMap<String, Vec<f32>>> {
        let matrices = self.tensors.iter().filter(|(_, tensor)| tensor.shape.len() == 2);
        matrices
            .map(|(name, tensor)| Ok((name.clone(), self.floats(name, &tensor.shape)?)))
            .collect()
    }

    /// The values of `name`, which must have this `shape`.
    pub fn floats(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let tensor = self.tensor(name)?;
        ensure!(
            tensor.shape == shape,
            "`{name}` has shape {:?}, not {shape:?}: {DAMAGED}",
            tensor.shape
        );
        let bytes = &tensor.bytes;
        Ok(match tensor.dtype {
            Dtype::F32 => bytes.as_chunks().0.iter().map(|b| f32::from_le_bytes(*b)).collect(),
            Dtype::F16 => {
                bytes.as_chunks().0.iter().map(|b| f16::from_le_bytes(*b).to_f32()).collect()
            }
            Dtype::I8 => {
                let rows = bytes.chunks(row_length(shape));
                let scales = self.floats(&scales_name(name), &[rows.len()])?;
                let mut values = Vec::with_capacity(bytes.len());
                for (row, scale) in rows.zip(scales) {
                    values.extend(row.iter().map(|byte| f32::from(byte.cast_signed()) * scale));
                }
                values
            }
            other => bail!("`{name}` holds {other:?}: {DAMAGED}"),
        })
    }
}

fn row_length(shape: &[usize]) -> usize {
    shape.last().map_or(1, |length| *length.max(&1))
}

fn scales_name(name: &str) -> String {
    format!("{name}.scales")
}
