//! The few words and lines that did most for a score, and the weakness that they suggest.

use std::collections::BTreeMap;

use patchsift_commit::{Commit, LineKind};
use patchsift_model::weakness::Family;
use patchsift_model::{Explanation, LineWeight, WordWeight};

const MAX_WORDS: usize = 5;
const MAX_LINES: usize = 5;
/// In logits. Anything less explains nothing.
const MIN_WEIGHT: f32 = 0.05;
const MIN_HISTORY_WEIGHT: f32 = 0.5;
/// A less likely family is withheld.
const MIN_WEAKNESS_PROBABILITY: f64 = 0.5;

/// Each list has its strongest first.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub words: Vec<EvidenceWord>,
    pub lines: Vec<EvidenceLine>,
    /// The file with the most fixes in its recent past, and what all history added to the logit.
    pub history: Option<(String, f32)>,
    pub weakness: Option<(&'static Family, f64)>,
}

#[derive(Clone, Debug)]
pub struct EvidenceWord {
    /// In lower case.
    pub text: String,
    pub weight: f32,
}

#[derive(Clone, Debug)]
pub struct EvidenceLine {
    pub path: String,
    /// Added or removed.
    pub kind: LineKind,
    pub number: u32,
    pub text: String,
    pub weight: f32,
}

impl Evidence {
    pub(crate) fn of(commit: &Commit, explanation: Explanation) -> Self {
        let likeliest = explanation.weaknesses.first().copied();
        let file = commit
            .files
            .get(commit.past.file)
            .filter(|_| explanation.history >= MIN_HISTORY_WEIGHT);
        Self {
            history: file.map(|file| (file.path.clone(), explanation.history)),
            words: strongest_words(&commit.message, &explanation.words),
            lines: strongest_lines(commit, explanation.lines),
            weakness: likeliest.filter(|(_, probability)| *probability >= MIN_WEAKNESS_PROBABILITY),
        }
    }

    pub fn has_word(&self, word: &str) -> bool {
        self.words.iter().any(|known| known.text.eq_ignore_ascii_case(word))
    }

    pub fn has_line(&self, path: &str, line: patchsift_commit::Line) -> bool {
        self.lines
            .iter()
            .any(|known| (known.number, known.kind, &*known.path) == (line.number, line.kind, path))
    }
}

/// Cuts text into words and what lies between them, as evidence names them.
pub(crate) fn word_pieces(text: &str) -> impl Iterator<Item = &str> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut rest = text;
    std::iter::from_fn(move || {
        let starts_in_word = is_in_word(rest.chars().next()?);
        let piece;
        (piece, rest) =
            rest.split_at(rest.find(|c| is_in_word(c) != starts_in_word).unwrap_or(rest.len()));
        Some(piece)
    })
}

/// `weights` are in the message's order.
fn strongest_words(message: &str, mut weights: &[WordWeight]) -> Vec<EvidenceWord> {
    let mut totals: BTreeMap<String, f32> = BTreeMap::new();
    let mut end = 0;
    for piece in word_pieces(message) {
        end += piece.len();
        let within;
        (within, weights) = weights.split_at(weights.partition_point(|word| word.at < end));
        if !within.is_empty() && piece.len() > 2 {
            *totals.entry(piece.to_ascii_lowercase()).or_default() +=
                within.iter().map(|word| word.weight).sum::<f32>();
        }
    }
    let mut words: Vec<_> =
        totals.into_iter().map(|(text, weight)| EvidenceWord { text, weight }).collect();
    words.retain(|word| word.weight >= MIN_WEIGHT);
    words.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    words.truncate(MAX_WORDS);
    words
}

fn strongest_lines(commit: &Commit, mut weights: Vec<LineWeight>) -> Vec<EvidenceLine> {
    weights.retain(|line| line.weight >= MIN_WEIGHT);
    weights.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let changed_line = |LineWeight { file, at, weight }| {
        let file = commit.files.get(file)?;
        let line = file.lines().nth(at).filter(|line| line.kind != LineKind::Context)?;
        Some(EvidenceLine {
            path: file.path.clone(),
            kind: line.kind,
            number: line.number,
            text: line.text.into(),
            weight,
        })
    };
    weights.into_iter().filter_map(changed_line).take(MAX_LINES).collect()
}
