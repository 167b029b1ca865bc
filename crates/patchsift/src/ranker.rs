//! A loaded model, with the advisory bonus and thresholds that travel with it.

use std::path::Path;

use anyhow::{Context, Result};
use patchsift_commit::Commit;
use patchsift_model::bundle::Card;
use patchsift_model::{Bundle, Judgement, Model, sigmoid};

use crate::terms::EXTRA_TERM_BONUS;
use crate::{Confidence, Evidence, FileSummary, Finding, Mentions, Terms, registry};

pub struct Ranker {
    /// The embedded model's name, or the path that it was loaded from.
    pub name: String,
    pub card: Card,
    model: Box<dyn Model>,
    terms: Terms,
}

impl Ranker {
    /// An embedded model by its name, or else a bundle file.
    pub fn open(name_or_path: &str) -> Result<Self> {
        let bundle = match registry::find(name_or_path) {
            Ok(kind) => Bundle::from_bytes(kind.weights),
            Err(unknown) if !Path::new(name_or_path).exists() => {
                anyhow::bail!("{unknown}, and no bundle file has that path")
            }
            Err(_) => std::fs::read(name_or_path)
                .map_err(Into::into)
                .and_then(|bytes| Bundle::from_bytes(&bytes)),
        };
        bundle
            .and_then(|bundle| Self::new(name_or_path, &bundle))
            .with_context(|| name_or_path.to_owned())
    }

    pub fn new(name: &str, bundle: &Bundle) -> Result<Self> {
        let model = (registry::find(&bundle.card.kind)?.load)(bundle)?;
        Ok(Self { name: name.into(), card: bundle.card.clone(), model, terms: Terms::default() })
    }

    pub fn with_terms(self, terms: Terms) -> Self {
        Self { terms, ..self }
    }

    pub fn needs_source(&self) -> bool {
        self.model.needs_source()
    }

    pub(crate) fn model(&self) -> &dyn Model {
        &*self.model
    }

    /// Apart from [`assess`](Self::assess), since only the findings that are shown need it.
    pub fn add_evidence(&self, finding: &mut Finding, commit: &Commit) {
        let commit = self.terms.without_ignored(commit);
        finding.evidence = Evidence::of(&commit, self.model.explain(&commit));
    }

    /// A finding with no evidence yet. `source` says where the commit was read from.
    pub fn assess(&self, commit: &Commit, source: &str) -> Finding {
        let mentions = Mentions::of(commit);
        let Judgement { logit, note } = self.model.judge(&self.terms.without_ignored(commit));
        let term = self.terms.extra_in(commit);
        let bonus = if mentions.claim_a_fix { self.card.advisory_bonus } else { 0.0 };
        let score =
            sigmoid(f64::from(logit) + bonus + if term.is_some() { EXTRA_TERM_BONUS } else { 0.0 });
        let date = commit.committed.or(commit.authored);
        let mut files: Vec<FileSummary> = commit.files.iter().map(FileSummary::from).collect();
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Finding {
            commit: commit.id.clone(),
            source: source.into(),
            subject: commit.subject(),
            author: commit.author.clone(),
            date,
            order: date.unwrap_or(0),
            score,
            confidence: Confidence::of(score, self.card.thresholds),
            mentions,
            term,
            truncated: commit.is_truncated(),
            incomplete: commit.is_incomplete(),
            note,
            files,
            ..Finding::default()
        }
    }
}
