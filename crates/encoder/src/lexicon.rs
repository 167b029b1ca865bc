//! The words that the encoder knows, and how much each speaks for a fix in a changed line.

use anyhow::Result;
use patchsift_commit::tokens::{Token, TokenKind, subtokens};
use patchsift_commit::{Commit, advisory};
use patchsift_model::Bundle;
use patchsift_model::bundle::Precision;
use patchsift_model::corpus::Viewed;
use patchsift_neural::{Vocabulary, WordCounts};

use crate::view::{changed_lines, message_chunks};

const MOST_WORDS: usize = 12_000;
/// Imagined commits that keep a rare word from looking telling.
const SMOOTHING: f32 = 8.0;
/// Other punctuation would fill the few tokens that there are.
const OPERATORS: [&str; 22] = [
    "<", ">", "<=", ">=", "==", "!=", "===", "!==", "=", "!", "&&", "||", "+", "-", "*", "/", "%",
    "<<", ">>", "[", "..", "&",
];

#[derive(Clone, Debug)]
pub(crate) struct Lexicon {
    pub vocabulary: Vocabulary,
    /// For each id, the log of how much commoner it is in fixes.
    pub salience: Vec<f32>,
}

/// A commit's distinct words, each followed by a space.
pub(crate) struct Words {
    message: String,
    lines: String,
}

/// Calls `visit` with each word of `text`, in lower case.
fn for_words(text: &str, mut visit: impl FnMut(&str)) {
    let mut word = String::new();
    for Token { text, kind, .. } in subtokens(&advisory::mask(text)) {
        word.clear();
        word.push_str(match kind {
            TokenKind::Operator if !OPERATORS.contains(&text) => continue,
            // A year or a ticket's number could stand in for a date.
            TokenKind::Number if text.len() > 1 => "10",
            _ => text,
        });
        word.make_ascii_lowercase();
        visit(&word);
    }
}

impl Words {
    pub fn of(commit: &Commit) -> Self {
        Self {
            message: distinct(message_chunks(commit).map(|chunk| &commit.message[chunk])),
            lines: distinct(changed_lines(commit).map(|changed| changed.line.text)),
        }
    }
}

fn distinct<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    let mut words = Vec::new();
    texts.for_each(|text| for_words(text, |word| words.push(format!("{word} "))));
    words.sort_unstable();
    words.dedup();
    words.concat()
}

impl Lexicon {
    pub fn learn(projects: &[Viewed<Words>]) -> Self {
        let mut counts = WordCounts::default();
        for Viewed { project, rows } in projects {
            for (_, Words { message, lines }) in rows {
                let words = message.split_terminator(' ').chain(lines.split_terminator(' '));
                counts.add(&project.name, words);
            }
        }
        let vocabulary = counts.vocabulary(MOST_WORDS);

        // Within each project, so that its own words do not gain from its having many fixes.
        let mut tallies = vec![[SMOOTHING; 2]; vocabulary.size()];
        for viewed in projects {
            let fixes = viewed.rows.iter().filter(|(record, _)| record.label.is_positive()).count();
            let weight = viewed.positive_weight();
            let other_weight = weight * fixes as f32 / (viewed.rows.len() - fixes) as f32;
            for (record, words) in &viewed.rows {
                let is_fix = record.label.is_positive();
                for word in words.lines.split_terminator(' ') {
                    tallies[vocabulary.id(word) as usize][usize::from(is_fix)] +=
                        if is_fix { weight } else { other_weight };
                }
            }
        }
        let mut salience: Vec<f32> =
            tallies.iter().map(|[others, fixes]| (fixes / others).ln()).collect();
        salience[Vocabulary::UNKNOWN as usize] = 0.0;
        Self { vocabulary, salience }
    }

    pub fn ids(&self, text: &str) -> Vec<u32> {
        let mut ids = Vec::new();
        for_words(text, |word| ids.push(self.vocabulary.id(word)));
        ids
    }

    pub fn store(&self, bundle: &mut Bundle) {
        self.vocabulary.store("vocabulary", bundle);
        bundle.put_floats("salience", &[self.salience.len()], &self.salience, Precision::Float32);
    }

    pub fn load(bundle: &Bundle) -> Result<Self> {
        let vocabulary = Vocabulary::load("vocabulary", bundle)?;
        Ok(Self { salience: bundle.floats("salience", &[vocabulary.size()])?, vocabulary })
    }
}
