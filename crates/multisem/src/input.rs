//! A view as numbers, split into the paper's three levels.

use std::borrow::Cow;

use patchsift_neural::{Groups, Random, Vocabulary};
use rand::RngExt;

use crate::Options;
use crate::view::{Mark, View};

/// A level that is dropped is empty; the others never are.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Input {
    pub tokens: Vec<Token>,
    /// For each line, the rows of the embedding table that its vector is pooled from.
    pub lines: Groups,
    pub description: Vec<Token>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Token {
    pub word: u32,
    /// Its line's mark, as a row of the embedding table. Marks follow the words.
    pub mark: u32,
}

impl Input {
    pub fn of(view: &View, vocabulary: &Vocabulary, options: &Options) -> Self {
        let lines = Groups::with_capacity(view.lines.len(), view.word_count() + view.lines.len());
        let (mut input, mut words) = (Self { lines, ..Self::default() }, Vec::new());
        for line in &view.lines {
            let mark = vocabulary.size() as u32 + line.mark as u32;
            words.clear();
            words.extend(view.words(line).map(|(word, _)| vocabulary.id(word)));
            let tokens = words.iter().map(|word| Token { word: *word, mark });
            if line.mark == Mark::Message {
                input.description.extend(tokens);
                continue;
            }
            if !options.no_tokens && line.mark != Mark::Context {
                input.tokens.extend(tokens.take(options.most_tokens - input.tokens.len()));
            }
            if !options.no_lines {
                input.lines.push([mark].into_iter().chain(words.iter().copied()));
            }
        }
        input
    }

    /// Sometimes without its message, or else its diff, so that neither leans on the other.
    pub fn partly_hidden(&self, options: &Options, random: &mut Random) -> Cow<'_, Self> {
        let (mut input, draw) = (Cow::Borrowed(self), random.random::<f32>());
        if options.no_description || options.no_tokens && options.no_lines {
            return input;
        }
        // What is left is the word that opens a line.
        if draw < options.level_dropout {
            input.to_mut().description.truncate(1);
        } else if draw < 2.0 * options.level_dropout {
            let openings = self.lines.iter().map(|line| line[..2].iter().copied());
            input.to_mut().lines = openings.take(1).collect();
            input.to_mut().tokens.truncate(1);
        }
        input
    }

    pub fn length(&self) -> usize {
        self.tokens.len() + self.lines.len() + self.description.len()
    }
}
