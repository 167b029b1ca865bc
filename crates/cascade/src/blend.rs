//! How the stages' logits become one.

use patchsift_model::corpus::Viewed;
use patchsift_model::sigmoid;
use serde::{Deserialize, Serialize};

const ROUNDS: usize = 300;
/// Pulls the weights towards an even mean, which is what a few labels should give.
const CAUTION: f64 = 20.0;
/// Projects weigh alike, up to this many fixes.
const MOST_FIXES: f64 = 20.0;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Blend {
    /// What the trend of a commit's history counts in the first stage's logit.
    pub history: f32,
    /// The least logit of the first stage that is passed on.
    pub gate: f32,
    /// One for each stage.
    pub weights: Vec<f32>,
    pub bias: f32,
    /// Added to the logit of a commit that is not passed on, so that the two scales meet at the gate.
    pub shift: f32,
}

impl Blend {
    /// The first stage alone, with every commit passed on.
    pub fn plain(history: f32) -> Self {
        Self { history, gate: f32::MIN, weights: vec![1.0], bias: 0.0, shift: 0.0 }
    }

    pub fn of(&self, logits: impl IntoIterator<Item = f32>) -> f32 {
        self.bias
            + self.weights.iter().zip(logits).map(|(weight, logit)| weight * logit).sum::<f32>()
    }

    /// Logistic regression over the commits that were passed on, of which there is at least one.
    /// Each project has its own bias, since only the order within a project matters.
    pub fn fit(projects: &[Viewed<Vec<f32>>]) -> Self {
        let mut all: Vec<&[f32]> = projects
            .iter()
            .flat_map(|viewed| &viewed.rows)
            .map(|(_, logits)| &logits[..])
            .collect();
        let even = 1.0 / all[0].len() as f64;
        let (mut weights, mut biases) = (vec![even; all[0].len()], vec![0.0; projects.len()]);
        // Newton's step for one number at a time, cut short where the curve is flat.
        let step = |[slope, bend]: [f64; 2]| (slope / bend).clamp(-1.0, 1.0);
        for stage in (0..weights.len()).cycle().take(ROUNDS) {
            let mut sums = [CAUTION * (weights[stage] - even), CAUTION];
            for (viewed, bias) in projects.iter().zip(&mut biases) {
                let [slope, bend] = derivatives(viewed, &weights, *bias, |_| 1.0);
                *bias -= step([slope, bend + 1e-6]);
                let [slope, bend] =
                    derivatives(viewed, &weights, *bias, |logits| logits[stage].into());
                sums = [sums[0] + slope, sums[1] + bend];
            }
            weights[stage] = (weights[stage] - step(sums)).max(0.0);
        }

        // Only their ratios order commits. A sum of 1 keeps the first stage's scale.
        let total: f64 = weights.iter().sum();
        let share = |weight| if total > 0.0 { weight / total } else { even } as f32;
        let mut blend =
            Self { weights: weights.into_iter().map(share).collect(), ..Self::plain(0.0) };
        all.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let gain = |some: &[&[f32]], blend: &Self| {
            let gains = some.iter().map(|logits| blend.of(logits.iter().copied()) - logits[0]);
            gains.sum::<f32>() / some.len() as f32
        };
        // On average the scores stay those of the first stage.
        blend.bias = -gain(&all, &blend);
        blend.shift = gain(&all[..all.len().div_ceil(10)], &blend);
        blend
    }
}

/// The first and second derivative of a project's loss by the weight of `feature`.
fn derivatives(
    viewed: &Viewed<Vec<f32>>,
    weights: &[f64],
    bias: f64,
    feature: impl Fn(&[f32]) -> f64,
) -> [f64; 2] {
    let fixes = viewed.rows.iter().filter(|(record, _)| record.label.is_positive()).count();
    let share = (MOST_FIXES / fixes as f64).min(1.0);
    viewed.rows.iter().fold([0.0; 2], |[slope, bend], (record, logits)| {
        let logit: f64 = weights.iter().zip(logits).map(|(w, logit)| w * f64::from(*logit)).sum();
        let (chance, value) = (sigmoid(logit + bias), feature(logits));
        let error = chance - f64::from(record.label.is_positive());
        [slope + share * error * value, bend + share * chance * (1.0 - chance) * value * value]
    })
}

#[cfg(test)]
mod tests {
    use patchsift_model::corpus::{Label, Project, Record, Split};

    use super::*;

    #[test]
    fn a_stage_that_knows_nothing_weighs_little() {
        let row = |n: u32| {
            let is_fix = n.is_multiple_of(10);
            let label = if is_fix { Label::Fix } else { Label::Other };
            let logits =
                vec![f32::from(is_fix) * 2.0 + (n % 7) as f32 / 2.0, (n % 11) as f32 - 5.0];
            (Record { id: String::new(), label, silent: false, cwes: vec![] }, logits)
        };
        let project =
            Project { name: "p".into(), split: Split::Validation, language: None, pooled: true };
        let viewed = Viewed { project, rows: (0..770).map(row).collect() };
        let Blend { weights, .. } = Blend::fit(&vec![viewed; 20]);
        assert!(weights[0] > 0.95 && weights[1] < 0.05, "{weights:?}");
    }
}
