//! Adapts a model to a team's verdicts, if verdicts that it has not seen show a gain.

use anyhow::{Result, ensure};
use patchsift_commit::Commit;
use patchsift_model::corpus::{Label, Sample, Split, Viewed};
use patchsift_model::metrics::Classification;
use patchsift_model::{Bundle, Corpus, Progress};

use crate::Ranker;

/// Of fixes and of other commits, each.
const LEAST_VERDICTS: usize = 5;
/// A smaller rise in AUC is as likely to be chance.
const LEAST_GAIN: f64 = 0.01;

pub struct Adapted {
    /// `None` if there was no gain.
    pub bundle: Option<Bundle>,
    pub fixes: usize,
    pub others: usize,
    /// The AUC over all verdicts before, and with each verdict held out in turn after.
    pub auc: [f64; 2],
}

/// Every split of `corpus` counts as verdicts.
pub fn adapt(
    base: &Bundle,
    corpus: &Corpus,
    seed: u64,
    progress: &dyn Progress,
) -> Result<Adapted> {
    let ranker = Ranker::new(&base.card.kind, base)?;
    let mut projects: Vec<Viewed<(Commit, f32)>> = Vec::new();
    for split in Split::ALL {
        if !corpus.describe(split, Sample::ALL)?.is_empty() {
            projects.extend(corpus.view(
                split,
                Sample::ALL,
                ranker.needs_source(),
                progress,
                |commit| {
                    let score = ranker.assess(&commit, "").score;
                    (commit, (score / (1.0 - score)).ln().clamp(-30.0, 30.0) as f32)
                },
            )?);
        }
    }
    let records = || projects.iter().flat_map(|viewed| &viewed.rows).map(|(record, _)| record);
    let fixes = records().filter(|record| record.label == Label::Fix).count();
    let others = records().filter(|record| record.label == Label::Other).count();
    ensure!(
        fixes.min(others) >= LEAST_VERDICTS,
        "adapting needs {LEAST_VERDICTS} or more verdicts of each kind, and there are {fixes} fixes and {others} others"
    );

    let correction = patchsift_fast::correct(&projects, seed)?;
    let auc = [0, 1].map(|which| {
        let scored =
            correction.logits.iter().map(|viewed| viewed.map(|logits| logits[which].into()));
        Classification::of(&scored.collect::<Vec<_>>(), 0.0).auc
    });
    let adapted = || patchsift_cascade::corrected(base, &correction.bundle);
    let bundle = (auc[1] - auc[0] >= LEAST_GAIN).then(adapted).transpose()?;
    Ok(Adapted { bundle, fixes, others, auc })
}
