//! A trained parser and its weights file.
//!
//! The file holds the number of known features and their hashes, as little-endian `u32`, then the
//! rows of each matrix of the network, then one embedding row for each feature. A row is an `f32`
//! scale and one `i8` for each value.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::features;
use crate::matrix::Matrix;
use crate::network::{Layout, Network, WIDTH};
use crate::transition::Attachment;

const SCALE_BYTES: usize = size_of::<f32>();
const EMBEDDING_BYTES: usize = SCALE_BYTES + WIDTH;

pub(crate) static EMBEDDED: LazyLock<Parser<'static>> = LazyLock::new(|| {
    Parser::read(include_bytes!("../weights/parser.bin")).expect("the weights fit the network")
});

pub(crate) struct Parser<'a> {
    /// Each known feature's embedding. It stays quantised, which keeps loading quick.
    embeddings: FxHashMap<u32, &'a [u8; EMBEDDING_BYTES]>,
    network: Network,
}

impl<'a> Parser<'a> {
    /// None if `file` does not have the size of this network's weights.
    pub fn read(file: &'a [u8]) -> Option<Self> {
        let (count, rest) = file.split_first_chunk()?;
        let count = u32::from_le_bytes(*count) as usize;
        let (hashes, mut rest) = rest.split_at_checked(count.checked_mul(size_of::<u32>())?)?;
        let mut network = Network::zeros();
        for matrix in network.matrices() {
            for row in matrix.values.chunks_exact_mut(matrix.width) {
                add_quantised(row, rest.split_off(..SCALE_BYTES + row.len())?);
            }
        }
        let (rows, surplus) = rest.as_chunks();
        let hashes = hashes.as_chunks().0.iter().map(|&hash| u32::from_le_bytes(hash));
        let fits = rows.len() == count && surplus.is_empty();
        fits.then(|| Self { embeddings: hashes.zip(rows).collect(), network })
    }

    /// The attachments of each paragraph's words, which are ranges of `text`.
    pub fn parse(&self, text: &str, paragraphs: &[Vec<Range<usize>>]) -> Vec<Vec<Attachment>> {
        if paragraphs.is_empty() {
            return Vec::new();
        }
        let layout = Layout::new(paragraphs.iter().map(Vec::len));
        let mut words = Matrix::zeros(layout.height, WIDTH);
        let features = paragraphs.iter().flat_map(|spans| features::of_words(text, spans));
        for (row, features) in layout.word_rows().zip(features) {
            for embedding in features.iter().filter_map(|feature| self.embeddings.get(feature)) {
                add_quantised(words.row_mut(row), *embedding);
            }
        }
        self.network.parse(words, &layout)
    }
}

/// The weights file for a network whose embeddings have one row for each of `features`.
pub(crate) fn write(features: &[u32], embeddings: &Matrix, mut network: Network) -> Vec<u8> {
    let count = [features.len() as u32];
    let mut file: Vec<u8> = count.iter().chain(features).flat_map(|n| n.to_le_bytes()).collect();
    for matrix in network.matrices().map(|matrix| &*matrix).chain([embeddings]) {
        for row in matrix.values.chunks_exact(matrix.width) {
            let scale = row.iter().fold(f32::EPSILON, |most, value| value.abs().max(most)) / 127.0;
            file.extend(scale.to_le_bytes());
            file.extend(row.iter().map(|value| ((value / scale).round() as i8).cast_unsigned()));
        }
    }
    file
}

fn add_quantised(sum: &mut [f32], row: &[u8]) {
    let (scale, values) = row.split_first_chunk().expect("a row starts with its scale");
    let scale = f32::from_le_bytes(*scale);
    for (sum, value) in sum.iter_mut().zip(values) {
        *sum += scale * f32::from(value.cast_signed());
    }
}
