//! A network's numbers by name, held apart from any backend.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use anyhow::Result;
use patchsift_model::Bundle;
use patchsift_model::bundle::Precision;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Weights(pub(crate) BTreeMap<String, Array>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Array {
    pub shape: [usize; 2],
    pub is_table: bool,
    pub values: Arc<Vec<f32>>,
}

impl Array {
    pub fn values_mut(&mut self) -> &mut [f32] {
        Arc::make_mut(&mut self.values).as_mut_slice()
    }
}

impl Weights {
    /// Stores tables and large matrices at one byte a value, and the rest at two.
    pub fn store(&self, bundle: &mut Bundle) {
        const LARGE: usize = 1 << 17;
        for (name, array) in &self.0 {
            let is_large = array.is_table || array.values.len() >= LARGE;
            let precision = if is_large { Precision::Int8 } else { Precision::Float16 };
            bundle.put_floats(name, &array.shape, &array.values, precision);
        }
    }

    pub(crate) fn store_exactly(&self, prefix: &str, bundle: &mut Bundle) {
        for (name, array) in &self.0 {
            let name = format!("{prefix}/{name}");
            bundle.put_floats(&name, &array.shape, &array.values, Precision::Float32);
        }
    }

    pub(crate) fn restore(&mut self, prefix: &str, bundle: &Bundle) -> Result<()> {
        for (name, array) in &mut self.0 {
            array.values = bundle.floats(&format!("{prefix}/{name}"), &array.shape)?.into();
        }
        Ok(())
    }

    pub(crate) fn zeroed(&self) -> Self {
        let mut zeroed = self.clone();
        zeroed.0.values_mut().for_each(|array| array.values_mut().fill(0.0));
        zeroed
    }

    /// Moves every value `share` of the way to its value in `target`.
    pub(crate) fn approach(&mut self, target: &Self, share: f32) {
        for (array, target) in self.0.values_mut().zip(target.0.values()) {
            for (value, target) in array.values_mut().iter_mut().zip(target.values.iter()) {
                *value += share * (target - *value);
            }
        }
    }
}

impl Hash for Weights {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for (name, array) in &self.0 {
            name.hash(state);
            array.values.iter().for_each(|value| value.to_bits().hash(state));
        }
    }
}
