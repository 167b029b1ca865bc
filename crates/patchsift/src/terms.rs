//! A team's own words: those that mark a fix in its projects, and those that only seem to.

use std::borrow::Cow;

use anyhow::Result;
use patchsift_commit::{Commit, FileChange, LineKind};
use regex::{Regex, RegexBuilder};

/// Added to the logit of a commit that has an extra term.
pub(crate) const EXTRA_TERM_BONUS: f64 = 3.0;

#[derive(Clone, Debug, Default)]
pub struct Terms {
    extra: Option<Regex>,
    ignored: Option<Regex>,
}

impl Terms {
    /// Terms match whole words, in any case.
    pub fn new(extra: &[String], ignored: &[String]) -> Result<Self> {
        Ok(Self { extra: pattern(extra)?, ignored: pattern(ignored)? })
    }

    /// The commit with the ignored terms blanked from its message.
    pub(crate) fn without_ignored<'a>(&self, commit: &'a Commit) -> Cow<'a, Commit> {
        let blank = |found: &regex::Captures| " ".repeat(found[0].len());
        match self.ignored.as_ref().map(|ignored| ignored.replace_all(&commit.message, blank)) {
            Some(Cow::Owned(message)) => Cow::Owned(Commit { message, ..commit.clone() }),
            _ => Cow::Borrowed(commit),
        }
    }

    /// The first extra term in the message or a changed line.
    pub(crate) fn extra_in(&self, commit: &Commit) -> Option<String> {
        let extra = self.extra.as_ref()?;
        let changed = commit
            .files
            .iter()
            .flat_map(FileChange::lines)
            .filter(|line| line.kind != LineKind::Context);
        let mut texts = std::iter::once(&*commit.message).chain(changed.map(|line| line.text));
        texts.find_map(|text| extra.find(text)).map(|found| found.as_str().into())
    }
}

fn pattern(terms: &[String]) -> Result<Option<Regex>> {
    let spaced =
        |term: &String| term.split_whitespace().map(regex::escape).collect::<Vec<_>>().join(r"\s+");
    let options: Vec<String> = terms.iter().map(spaced).filter(|term| !term.is_empty()).collect();
    let whole = format!(r"\b{{start-half}}(?:{})\b{{end-half}}", options.join("|"));
    Ok((!options.is_empty())
        .then(|| RegexBuilder::new(&whole).case_insensitive(true).build())
        .transpose()?)
}
