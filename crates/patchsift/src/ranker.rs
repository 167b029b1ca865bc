//! A loaded model, with the advisory bonus and thresholds that travel with it.

use std::sync::Arc;

use anyhow::{Context, Result};
use patchsift_commit::Commit;
use patchsift_model::bundle::Card;
use patchsift_model::{Bundle, Judgement, Model, sigmoid};

use crate::terms::EXTRA_TERM_BONUS;
use crate::{Confidence, Evidence, FileSummary, Finding, Mentions, Terms, registry};

/// Weights that overflow must not pass for an all-clear.
const UNSCORED: Judgement = Judgement {
    logit: f32::INFINITY,
    note: Some("listed first because the model could not score it: train the model again"),
};

/// A clone shares the weights.
#[derive(Clone)]
pub struct Ranker {
    /// The embedded model's name, or the path that it was loaded from.
    pub name: String,
    pub card: Arc<Card>,
    model: Arc<dyn Model>,
    terms: Terms,
}

impl Ranker {
    /// An embedded model by its name, or else a bundle file.
    pub fn open(name_or_path: &str) -> Result<Self> {
        Self::new(name_or_path, &registry::bundle(name_or_path)?)
            .with_context(|| name_or_path.to_owned())
    }

    pub fn new(name: &str, bundle: &Bundle) -> Result<Self> {
        let model = registry::load(bundle)?.into();
        Ok(Self {
            name: name.into(),
            card: bundle.card.clone().into(),
            model,
            terms: Terms::default(),
        })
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

    pub(crate) fn glance(&self, commit: &Commit) -> f32 {
        self.model.glance(&self.terms.without_ignored(commit))
    }

    /// Apart from [`assess`](Self::assess), since only the findings that are shown need it.
    pub fn add_evidence(&self, finding: &mut Finding, commit: &Commit) {
        let commit = self.terms.without_ignored(commit);
        finding.evidence = Evidence::of(&commit, self.model.explain(&commit));
    }

    /// With evidence if it is likely: explaining every commit of a history would double the work.
    pub fn finding(&self, commit: &Commit, source: &str) -> Finding {
        let mut finding = self.assess(commit, source);
        if finding.is_likely() {
            self.add_evidence(&mut finding, commit);
        }
        finding
    }

    /// A finding with no evidence yet. `source` says where the commit was read from.
    pub fn assess(&self, commit: &Commit, source: &str) -> Finding {
        let mentions = Mentions::of(commit);
        let judgement = self.model.judge(&self.terms.without_ignored(commit));
        let Judgement { logit, note } = if judgement.logit.is_nan() { UNSCORED } else { judgement };
        let term = self.terms.extra_in(commit);
        let bonus = if mentions.claim_a_fix { self.card.advisory_bonus } else { 0.0 };
        let score =
            sigmoid(f64::from(logit) + bonus + if term.is_some() { EXTRA_TERM_BONUS } else { 0.0 });
        let date = commit.date();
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
            past: commit.past,
            ..Finding::default()
        }
    }
}
