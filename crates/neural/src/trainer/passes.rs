//! Runs a network over commits: for gradients, and for the figure that stops training.

use anyhow::Result;
use burn::tensor::backend::AutodiffBackend;
use burn::tensor::{Tensor, TensorData};
use patchsift_model::corpus::Viewed;
use patchsift_model::metrics::{Classification, Ranking};
use patchsift_model::{Progress, sigmoid};
use rayon::prelude::*;

use super::batches::Example;
use crate::kernels::values_of;
use crate::parameters::Use;
use crate::{Architecture, Compute, Network, Parameters, Random, Weights};

/// The weighted cross-entropy of `examples`, divided by `batch_size`, and its gradients.
pub(super) fn learn<A: Architecture, B: Compute + AutodiffBackend>(
    architecture: &A,
    weights: &Weights,
    examples: &[Example<A::View>],
    batch_size: usize,
    mut random: Random,
) -> Result<(f64, Vec<Use<Vec<f32>>>)> {
    let mut parameters = Parameters::<B>::held(weights);
    let views: Vec<_> = examples.iter().map(|example| example.view).collect();
    let logits = architecture.build(&mut parameters)?.logits(&views, Some(&mut random));
    let (mut loss, mut slopes) = (0.0, Vec::new());
    for (example, logit) in examples.iter().zip(values_of(logits.clone())) {
        let (logit, label) = (f64::from(logit + example.prior), f64::from(example.is_fix));
        let label =
            architecture.taught(example.view).map_or(label, |taught| label.midpoint(taught));
        let weight = f64::from(example.weight) / batch_size as f64;
        loss += weight * (logit.max(0.0) - logit * label + (-logit.abs()).exp().ln_1p());
        slopes.push((weight * (sigmoid(logit) - label)) as f32);
    }
    // This product has the loss's gradient, and cannot overflow.
    let slopes = Tensor::from_data(TensorData::new(slopes, [views.len(), 1]), &logits.device());
    Ok((loss, parameters.gradients(&(logits * slopes).sum())))
}

/// The figure to raise, and a line that reports it.
pub(super) fn validate<A: Architecture, B: Compute>(
    architecture: &A,
    weights: &Weights,
    projects: &[Viewed<A::View>],
    commits_per_pass: usize,
    progress: &dyn Progress,
) -> Result<(f64, String)> {
    progress.start("validating", projects.iter().map(|project| project.rows.len()).sum());
    let mut scored = Vec::new();
    for Viewed { project, rows } in projects {
        let passes = rows.par_chunks(commits_per_pass).map(|rows| {
            let views: Vec<_> = rows.iter().map(|(_, view)| view).collect();
            let network = architecture.build(&mut Parameters::<B>::held(weights))?;
            let logits = values_of(network.logits(&views, None));
            progress.advance(rows.len());
            Ok(logits)
        });
        let logits = passes.collect::<Result<Vec<_>>>()?.into_iter().flatten().map(f64::from);
        let rows = rows.iter().map(|(record, _)| record.clone()).zip(logits).collect();
        scored.push(Viewed { project: project.clone(), rows });
    }
    let is_pooled = projects.iter().any(|viewed| viewed.project.pooled);
    Ok(match Ranking::of(&scored).filter(|_| is_pooled) {
        // r5 is the aim, but it moves in coarse steps; AUC steadies it.
        Some(Ranking { r1, r5, auc }) => {
            (r5 + auc, format!("r1 {r1:.3}, r5 {r5:.3}, auc {auc:.3}"))
        }
        None => {
            let Classification { accuracy, f1, auc, .. } = Classification::of(&scored, 0.0);
            (accuracy, format!("accuracy {accuracy:.3}, F1 {f1:.3}, auc {auc:.3}"))
        }
    })
}
