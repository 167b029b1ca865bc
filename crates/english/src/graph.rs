//! The dependency graph of a message, and its text and DOT forms.

use std::ops::Range;

use crate::transition::Attachment;
use crate::{Relation, clean, parser, tokenize};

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
        let mut paragraphs = Vec::new();
        let mut room = Self::MAX_WORDS;
        for chunks in clean::paragraphs(message, Self::MAX_WORDS) {
            let mut spans = tokenize::words(message, chunks.into_iter().take(room));
            spans.truncate(room);
            room -= spans.len();
            if !spans.is_empty() {
                paragraphs.push(spans);
            }
        }
        let parses = parser::EMBEDDED.parse(message, &paragraphs);
        let mut graph = Self::default();
        for (spans, attachments) in paragraphs.into_iter().zip(parses) {
            graph.add_edges(&attachments);
            let word = |span: Range<usize>| Word { text: message[span.clone()].into(), span };
            graph.words.extend(spans.into_iter().map(word));
        }
        graph
    }

    /// Adds the edges of a paragraph whose words come next.
    fn add_edges(&mut self, attachments: &[Attachment]) {
        let index = |word: usize| (self.words.len() + word) as u32;
        for sentence in sentences(attachments) {
            if let Some(from) = index(sentence.start).checked_sub(1) {
                self.edges.push(Edge { from, to: from + 1, relation: Relation::Neigh });
            }
            self.edges.extend(sentence.filter_map(|word| {
                let (head, relation) = attachments[word]?;
                Some(Edge { from: index(head), to: index(word), relation })
            }));
        }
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

/// The words of each sentence: a sentence ends where no arc crosses to the next word.
pub(crate) fn sentences(attachments: &[Attachment]) -> Vec<Range<usize>> {
    let mut sentences: Vec<Range<usize>> = Vec::new();
    for (word, attachment) in attachments.iter().enumerate() {
        let head = attachment.map_or(word, |(head, _)| head);
        let mut joined = word.min(head)..word.max(head) + 1;
        while let Some(earlier) = sentences.pop_if(|earlier| earlier.end > joined.start) {
            joined = earlier.start.min(joined.start)..earlier.end.max(joined.end);
        }
        sentences.push(joined);
    }
    sentences
}
