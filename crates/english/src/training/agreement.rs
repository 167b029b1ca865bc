//! How far a parser agrees with spaCy, starting from text alone.

use std::ops::Range;

use super::Error;
use super::corpus::{Corpus, Paragraph};
use crate::parser::Parser;
use crate::transition::Attachment;
use crate::{Relation, clean, graph, tokenize};

/// Counts over spaCy's words. A word that we cut differently is wrong, and so are its dependents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub words: usize,
    pub same_span: usize,
    pub same_head: usize,
    pub same_head_and_relation: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Agreement {
    pub all: Counts,
    /// Without the words that spaCy labels `punct`.
    pub without_punctuation: Counts,
    pub spacy_sentences: usize,
    pub our_sentences: usize,
    /// Sentences with the same start and the same end.
    pub same_sentences: usize,
}

impl Agreement {
    /// Tokenizes and parses the corpus with the weights in `file`.
    pub fn measure(file: &[u8], corpus: &Corpus) -> Result<Self, Error> {
        let parser = Parser::read(file).ok_or(Error::Weights)?;
        let mut agreement = Self::default();
        for theirs in corpus.paragraphs() {
            let spans = [tokenize::words(&theirs.text, clean::chunks(&theirs.text))];
            agreement.add(&spans[0], &parser.parse(&theirs.text, &spans)[0], theirs);
        }
        Ok(agreement)
    }

    fn add(&mut self, spans: &[Range<usize>], attachments: &[Attachment], theirs: &Paragraph) {
        for (span, their_arc) in theirs.spans.iter().zip(&theirs.attachments) {
            let found = spans.binary_search_by_key(&span.start, |ours| ours.start).ok();
            let our_arc = found.filter(|&at| spans[at] == *span).map(|at| attachments[at]);
            let their_head = their_arc.map(|(head, _)| &theirs.spans[head]);
            let same_head = our_arc.filter(|arc| arc.map(|(head, _)| &spans[head]) == their_head);
            let relation = their_arc.map(|arc| arc.1);
            let same_relation = same_head.filter(|arc| arc.map(|arc| arc.1) == relation);
            let tallies = if relation == Some(Relation::Punct) { 1 } else { 2 };
            for counts in [&mut self.all, &mut self.without_punctuation].into_iter().take(tallies) {
                counts.words += 1;
                counts.same_span += usize::from(our_arc.is_some());
                counts.same_head += usize::from(same_head.is_some());
                counts.same_head_and_relation += usize::from(same_relation.is_some());
            }
        }
        let ours = sentences(spans, attachments);
        let theirs = sentences(&theirs.spans, &theirs.attachments);
        self.our_sentences += ours.len();
        self.spacy_sentences += theirs.len();
        self.same_sentences += ours.iter().filter(|sentence| theirs.contains(sentence)).count();
    }
}

/// Each sentence's bytes.
fn sentences(spans: &[Range<usize>], attachments: &[Attachment]) -> Vec<Range<usize>> {
    let words = graph::sentences(attachments).into_iter();
    words.map(|words| spans[words.start].start..spans[words.end - 1].end).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_cut_differently_is_wrong_and_so_are_its_dependents() {
        let arc = |head, relation| Some((head, relation));
        let theirs = Paragraph {
            text: "Fix a b-c now .".into(),
            spans: vec![0..3, 4..5, 6..9, 10..13, 14..15],
            attachments: vec![
                None,
                arc(2, Relation::Det),
                arc(0, Relation::Dobj),
                arc(0, Relation::Advmod),
                arc(0, Relation::Punct),
            ],
        };
        let mut ours = theirs.attachments.clone();
        ours[3] = arc(0, Relation::Dep);
        let mut agreement = Agreement::default();
        agreement.add(&[0..3, 4..5, 6..7, 10..13, 14..15], &ours, &theirs);
        let counts = |words, same_span, same_head, same_head_and_relation| Counts {
            words,
            same_span,
            same_head,
            same_head_and_relation,
        };
        assert_eq!(agreement.all, counts(5, 4, 3, 2));
        assert_eq!(agreement.without_punctuation, counts(4, 3, 2, 1));
        assert_eq!(agreement.same_sentences, 1);
    }
}
