//! spaCy's parses, as `tools/parser/label.py` writes them.

use std::fs;
use std::ops::Range;

use serde::Deserialize;

use super::Error;
use crate::Relation;
use crate::transition::Attachment;

/// The length of spaCy's vector for a word.
pub(super) const VECTOR_WIDTH: usize = 96;
pub(super) const VECTOR_SCALE: f32 = 24.0;

/// Messages with spaCy's words, trees and context vectors.
pub struct Corpus {
    pub(super) messages: Vec<Vec<Paragraph>>,
    /// `VECTOR_WIDTH` signed bytes for each word, in the order of the messages.
    pub(super) vectors: Vec<u8>,
}

#[derive(Deserialize)]
#[serde(try_from = "Record")]
pub(super) struct Paragraph {
    pub text: String,
    pub spans: Vec<Range<usize>>,
    pub attachments: Vec<Attachment>,
}

#[derive(Deserialize)]
struct Record {
    text: String,
    spans: Vec<(usize, usize)>,
    heads: Vec<usize>,
    relations: Vec<String>,
}

impl TryFrom<Record> for Paragraph {
    type Error = String;

    fn try_from(Record { text, spans, heads, relations }: Record) -> Result<Self, String> {
        let spans: Vec<_> = spans.into_iter().map(|(start, end)| start..end).collect();
        let consistent = heads.len() == spans.len()
            && relations.len() == spans.len()
            && !spans.is_empty()
            && heads.iter().all(|&head| head < spans.len())
            && spans.iter().all(|span| text.get(span.clone()).is_some_and(|word| !word.is_empty()));
        if !consistent {
            return Err("the spans, heads and relations do not fit the text".into());
        }
        let attachments =
            heads.into_iter().zip(relations).enumerate().map(|(word, (head, name))| {
                let mut known = Relation::ALL.iter().filter(|&&known| known != Relation::Neigh);
                match known.find(|known| known.name() == name) {
                    _ if head == word => Ok(None),
                    Some(&relation) => Ok(Some((head, relation))),
                    None => Err(format!("unknown relation {name:?}")),
                }
            });
        Ok(Self { text, spans, attachments: attachments.collect::<Result<_, _>>()? })
    }
}

impl Corpus {
    /// Reads `STEM.jsonl` and `STEM.vectors`.
    pub fn read(stem: &str) -> Result<Self, Error> {
        let read = |path: String| fs::read(&path).map_err(|source| Error::Read { path, source });
        Self::new(&read(format!("{stem}.jsonl"))?, read(format!("{stem}.vectors"))?)
    }

    pub(super) fn new(parses: &[u8], vectors: Vec<u8>) -> Result<Self, Error> {
        let messages = serde_json::Deserializer::from_slice(parses).into_iter();
        let corpus = Self { messages: messages.collect::<Result<_, _>>()?, vectors };
        let words: usize = corpus.paragraphs().map(|paragraph| paragraph.spans.len()).sum();
        if words == 0 || corpus.vectors.len() != words * VECTOR_WIDTH {
            return Err(Error::Size { words, vectors: corpus.vectors.len() / VECTOR_WIDTH });
        }
        Ok(corpus)
    }

    /// The cleaned messages, with a blank line between paragraphs.
    pub fn texts(&self) -> impl Iterator<Item = String> {
        self.messages.iter().map(|message| {
            message.iter().map(|paragraph| paragraph.text.as_str()).collect::<Vec<_>>().join("\n\n")
        })
    }

    pub(super) fn paragraphs(&self) -> impl Iterator<Item = &Paragraph> {
        self.messages.iter().flatten()
    }
}
