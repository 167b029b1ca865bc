//! A trained model on disk: one safetensors file whose header carries a [`Card`].

mod card;
mod quantise;

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bytes::Bytes;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

pub use card::{Card, Manifest, ProjectUse, Thresholds};
pub use quantise::Precision;

/// The newest format that this release reads, and the one that it writes.
pub const FORMAT: u32 = 1;
/// One key for everything, because safetensors writes several in no fixed order.
const HEADER_KEY: &str = "patchsift";
const DAMAGED: &str = "the bundle is damaged: copy or train it again";

#[derive(Clone, Debug)]
pub struct Bundle {
    pub card: Card,
    tensors: BTreeMap<String, Tensor>,
}

#[derive(Clone, Debug)]
struct Tensor {
    dtype: Dtype,
    shape: Vec<usize>,
    bytes: Bytes,
}

#[derive(Serialize, Deserialize)]
struct Header<'a> {
    format: u32,
    /// XXH3-64 of the card's text and of every tensor.
    #[serde(default)]
    checksum: String,
    #[serde(borrow, default)]
    card: Option<&'a serde_json::value::RawValue>,
}

impl Bundle {
    /// `settings` are whatever a model of this `kind` needs to rebuild itself.
    pub fn new(kind: &str, settings: &impl Serialize) -> Result<Self> {
        let card = Card {
            kind: kind.into(),
            settings: serde_json::to_value(settings)?,
            ..Card::default()
        };
        Ok(Self { card, tensors: BTreeMap::new() })
    }

    pub fn settings<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.card.settings).context("the bundle's settings do not fit its model")
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.tensors.keys().map(String::as_str)
    }

    pub fn put_bytes(&mut self, name: &str, bytes: Vec<u8>) {
        self.put(name, Dtype::U8, &[bytes.len()], bytes);
    }

    pub fn bytes(&self, name: &str) -> Result<&[u8]> {
        Ok(&self.tensor(name)?.bytes)
    }

    pub fn put_integers(&mut self, name: &str, values: &[u32]) {
        self.put(
            name,
            Dtype::U32,
            &[values.len()],
            values.iter().flat_map(|v| v.to_le_bytes()).collect(),
        );
    }

    pub fn integers(&self, name: &str) -> Result<Vec<u32>> {
        Ok(self.bytes(name)?.as_chunks().0.iter().map(|bytes| u32::from_le_bytes(*bytes)).collect())
    }

    /// Stores a vocabulary. No word may hold a line feed.
    pub fn put_words(&mut self, name: &str, words: &[impl AsRef<str>]) {
        let lines = words.iter().flat_map(|word| word.as_ref().bytes().chain([b'\n']));
        self.put_bytes(name, lines.collect());
    }

    pub fn words(&self, name: &str) -> Result<impl Iterator<Item = &str>> {
        Ok(str::from_utf8(self.bytes(name)?).context(DAMAGED)?.split_terminator('\n'))
    }

    /// Differs between any two models that could score differently.
    pub fn fingerprint(&self) -> Result<String> {
        Ok(checksum(&serde_json::to_string(&self.card)?, &self.tensors))
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let card = serde_json::value::to_raw_value(&self.card)?;
        let checksum = checksum(card.get(), &self.tensors);
        let header =
            serde_json::to_string(&Header { format: FORMAT, checksum, card: Some(&card) })?;
        let views = self
            .tensors
            .iter()
            .map(|(name, t)| Ok((name, TensorView::new(t.dtype, t.shape.clone(), &t.bytes)?)))
            .collect::<Result<Vec<_>>>()?;
        Ok(safetensors::serialize(views, Some(HashMap::from([(HEADER_KEY.into(), header)])))?)
    }

    /// A bundle that was stored in this one with [`put_bytes`](Self::put_bytes).
    pub fn part(&self, name: &str) -> Result<Self> {
        Self::from_bytes(self.tensor(name)?.bytes.clone())
    }

    /// The tensors stay where they lie, so a bundle in the binary is not copied.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Result<Self> {
        let bytes = &bytes.into();
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(|error| {
            anyhow!("not a model bundle, or a damaged one ({error}): copy or train it again")
        })?;
        let Some(header) = metadata.metadata().as_ref().and_then(|keys| keys.get(HEADER_KEY))
        else {
            bail!("a safetensors file, but not a bundle: make one with `patchsift train`");
        };
        let header: Header = serde_json::from_str(header).context(DAMAGED)?;
        ensure!(
            header.format <= FORMAT,
            "the bundle has format {}, and this release reads up to {FORMAT}: upgrade patchsift",
            header.format
        );
        let tensors = SafeTensors::deserialize(bytes)?
            .iter()
            .map(|(name, view)| {
                let (shape, bytes) = (view.shape().to_vec(), bytes.slice_ref(view.data()));
                (name.to_owned(), Tensor { dtype: view.dtype(), shape, bytes })
            })
            .collect();
        let card = header.card.context(DAMAGED)?.get();
        ensure!(checksum(card, &tensors) == header.checksum, DAMAGED);
        Ok(Self { card: serde_json::from_str(card).context(DAMAGED)?, tensors })
    }

    fn put(&mut self, name: &str, dtype: Dtype, shape: &[usize], bytes: Vec<u8>) {
        self.tensors
            .insert(name.into(), Tensor { dtype, shape: shape.to_vec(), bytes: bytes.into() });
    }

    fn tensor(&self, name: &str) -> Result<&Tensor> {
        self.tensors.get(name).with_context(|| format!("the bundle lacks `{name}`: train it again"))
    }
}

fn checksum(card: &str, tensors: &BTreeMap<String, Tensor>) -> String {
    let mut hash = Xxh3::new();
    hash.update(card.as_bytes());
    for (name, tensor) in tensors {
        hash.update(name.as_bytes());
        hash.update(&tensor.bytes);
    }
    format!("{:016x}", hash.digest())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Vec<u8> {
        let mut bundle = Bundle::new("toy", &7).unwrap();
        bundle.put_words("words", &["a", "", "b c"]);
        bundle.put_floats("table", &[2, 2], &[1.0, -0.5, 0.0, 0.0], Precision::Int8);
        bundle.to_bytes().unwrap()
    }

    #[test]
    fn a_bundle_reads_back() {
        let bundle = Bundle::from_bytes(sample()).unwrap();
        assert_eq!(bundle.settings::<u8>().unwrap(), 7);
        assert_eq!(bundle.words("words").unwrap().collect::<Vec<_>>(), ["a", "", "b c"]);
        let table = bundle.floats("table", &[2, 2]).unwrap();
        assert!(table.iter().zip([1.0, -0.5, 0.0, 0.0]).all(|(a, b)| (a - b).abs() < 0.005));
        assert!(bundle.floats("table", &[4]).is_err());
    }

    #[test]
    fn every_cut_and_every_changed_weight_is_refused() {
        let bytes = sample();
        for at in 0..bytes.len() {
            assert!(Bundle::from_bytes(bytes[..at].to_vec()).is_err());
        }
        for at in bytes.len() - 19..bytes.len() {
            let mut changed = bytes.clone();
            changed[at] ^= 1;
            assert_eq!(Bundle::from_bytes(changed).unwrap_err().to_string(), DAMAGED);
        }
    }

    #[test]
    fn a_newer_format_asks_for_an_upgrade() {
        let mut bytes = sample();
        let key = br#"format\":"#;
        let at = bytes.windows(key.len()).position(|window| window == key).unwrap();
        bytes[at + key.len()] = b'9';
        assert!(Bundle::from_bytes(bytes).unwrap_err().to_string().contains("upgrade"));
    }
}
