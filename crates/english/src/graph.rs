//! The dependency graph of a message, and its text and DOT forms.

use std::ops::Range;

use crate::{Relation, clean, tokenize};

/// One dependency tree for each sentence of a cleaned message, joined by [`Relation::Neigh`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MessageGraph {
    pub words: Vec<Word>,
    pub edges: Vec<Edge>,
}

/// A token: a word, a number or a punctuation mark.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    pub text: String,
    /// Bytes in the original message.
    pub span: Range<usize>,
}

/// From a head to its dependent, or from a sentence's last word to the next one's first.
/// Both ends index [`MessageGraph::words`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub from: u32,
    pub to: u32,
    pub relation: Relation,
}

impl MessageGraph {
    /// Words after this many are left out.
    pub const MAX_WORDS: usize = 200;

    /// Cleans and parses `message`. If nothing is left of it, the graph has no words.
    pub fn of(message: &str) -> Self {
        let mut spans = Vec::new();
        for chunk in clean::paragraphs(message, Self::MAX_WORDS).into_iter().flatten() {
            tokenize::split(message, chunk, &mut spans);
        }
        spans.truncate(Self::MAX_WORDS);
        let words = spans.into_iter().map(|span| Word { text: message[span.clone()].into(), span });
        Self { words: words.collect(), edges: Vec::new() }
    }

    /// One line for each word: its index, its text, and the edges that arrive at it.
    pub fn to_text(&self) -> String {
        let mut text = String::new();
        for (index, word) in (0..).zip(&self.words) {
            let arriving = self.edges.iter().filter(|edge| edge.to == index).map(|edge| {
                let source = &self.words[edge.from as usize].text;
                format!("  <-{}- {} {source}", edge.relation.name(), edge.from)
            });
            text += &format!("{index:>3} {}{}\n", word.text, arriving.collect::<String>());
        }
        text
    }

    /// The graph in Graphviz's language.
    pub fn to_dot(&self) -> String {
        let mut dot = String::from("digraph message {\n");
        for (index, word) in self.words.iter().enumerate() {
            // Graphviz also reads HTML entities inside quoted labels.
            let label = word.text.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;");
            dot += &format!("  w{index} [label=\"{label}\"];\n");
        }
        for Edge { from, to, relation } in &self.edges {
            let style = if *relation == Relation::Neigh { ", style=dashed" } else { "" };
            dot += &format!("  w{from} -> w{to} [label=\"{}\"{style}];\n", relation.name());
        }
        dot + "}\n"
    }
}
