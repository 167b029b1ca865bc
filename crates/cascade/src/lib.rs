//! A quick model scores every commit, with the trend of recent commits nearby. Commits that reach a
//! fixed gate are also read by slower models, and get a weighted sum of all the logits.

mod blend;

use std::iter::once;

use anyhow::{Context, Result, ensure};
use patchsift_commit::Commit;
use patchsift_model::bundle::Card;
use patchsift_model::corpus::Split;
use patchsift_model::metrics::typical_cut;
use patchsift_model::{Bundle, Explanation, Judgement, Model, Training};

use blend::Blend;

pub const KIND: &str = "cascade";

/// Makes a model of any kind from its bundle.
pub type Load = fn(&Bundle) -> Result<Box<dyn Model>>;

#[derive(Clone, Debug, clap::Args)]
#[group(id = "cascade")]
pub struct Options {
    /// A trained model to join; repeat it, with the quick one first
    #[arg(long, value_name = "NAME|PATH", default_value = "fast")]
    pub stage: Vec<String>,
    /// The share of a typical history that the first stage passes on
    #[arg(long, value_name = "SHARE", default_value_t = 0.15)]
    pub pass_on: f64,
    /// How much the trend of recent commits nearby counts in the first stage; 0 to read no history
    #[arg(long, value_name = "WEIGHT", default_value_t = 0.6)]
    pub history: f32,
}

struct Cascade {
    /// The quick one first.
    stages: Vec<Box<dyn Model>>,
    blend: Blend,
}

impl Cascade {
    fn first(&self, commit: &Commit) -> Judgement {
        let own = commit.past.glance.map_or_else(|| self.stages[0].judge(commit), Into::into);
        Judgement { logit: own.logit + self.blend.history * commit.past.trend, ..own }
    }

    fn later(&self, commit: &Commit) -> impl Iterator<Item = Judgement> {
        self.stages[1..].iter().map(|stage| stage.judge(commit))
    }
}

impl Model for Cascade {
    fn judge(&self, commit: &Commit) -> Judgement {
        let first = self.first(commit);
        if first.logit < self.blend.gate {
            return Judgement { logit: first.logit + self.blend.shift, ..first };
        }
        let all: Vec<Judgement> = once(first).chain(self.later(commit)).collect();
        Judgement {
            logit: self.blend.of(all.iter().map(|judgement| judgement.logit)),
            note: all.iter().find_map(|judgement| judgement.note),
        }
    }

    fn explain(&self, commit: &Commit) -> Explanation {
        let is_passed = self.first(commit).logit >= self.blend.gate;
        let weights = if is_passed { &self.blend.weights[..] } else { &[1.0] };
        let all: Vec<Explanation> =
            self.stages[..weights.len()].iter().map(|stage| stage.explain(commit)).collect();
        let shares = all.iter().zip(weights).flat_map(|(explanation, weight)| {
            explanation.shares().map(move |(origin, share)| (origin, share * weight))
        });
        let history = weights[0] * self.blend.history * commit.past.trend;
        Explanation { weaknesses: all[0].weaknesses.clone(), history, ..shares.collect() }
    }

    fn needs_source(&self) -> bool {
        self.stages.iter().any(|stage| stage.needs_source())
    }

    fn reads_history(&self) -> bool {
        self.blend.history != 0.0
    }

    fn glance(&self, commit: &Commit) -> f32 {
        self.stages[0].judge(commit).logit
    }
}

/// The bundles of a cascade's stages, in order.
pub fn stages(bundle: &Bundle) -> Result<Vec<Bundle>> {
    let count = bundle.settings::<Blend>()?.weights.len();
    (0..count).map(|number| bundle.part(&format!("stage.{number}"))).collect()
}

pub fn load(bundle: &Bundle, load: Load) -> Result<impl Model + use<>> {
    Ok(Cascade { stages: models(&stages(bundle)?, load)?, blend: bundle.settings()? })
}

fn models(stages: &[Bundle], load: Load) -> Result<Vec<Box<dyn Model>>> {
    ensure!(!stages.is_empty(), "a cascade needs a stage");
    ensure!(stages.iter().all(|stage| stage.card.kind != KIND), "a stage cannot be a cascade");
    stages.iter().map(load).collect()
}

/// Sets the gate and the weights on the validation split, which no stage has learned from.
pub fn train(
    options: &Options,
    stages: &[Bundle],
    load: Load,
    training: Training,
) -> Result<Bundle> {
    ensure!(options.pass_on > 0.0 && options.pass_on < 1.0, "--pass-on must lie between 0 and 1");
    ensure!(options.history.is_finite(), "--history must be a number");
    let Training { corpus, validation, progress, .. } = training;
    let cascade = Cascade { stages: models(stages, load)?, blend: Blend::plain(options.history) };
    let (corpus, with_source) =
        (corpus.with_history(Split::Validation, &cascade, progress)?, cascade.needs_source());
    let first = |commit| f64::from(cascade.first(&commit).logit);
    let firsts = corpus.view(Split::Validation, validation, with_source, progress, first)?;
    let gate = typical_cut(&firsts, options.pass_on).context("validation has no negatives")? as f32;

    let passed = corpus.keeping(firsts, |_, logit| *logit as f32 >= gate);
    let all = |commit| {
        once(cascade.first(&commit)).chain(cascade.later(&commit)).map(|one| one.logit).collect()
    };
    let logits = passed.view(Split::Validation, validation, with_source, progress, all)?;
    let blend = Blend { gate, history: options.history, ..Blend::fit(&logits) };
    progress.note(&format!("the stages weigh {:.2?}", blend.weights));
    bundle_of(&blend, stages)
}

/// `base` with the logit of `correction` added: for a cascade, to the commits that it passes on.
pub fn corrected(base: &Bundle, correction: &Bundle) -> Result<Bundle> {
    let (mut blend, mut stages) = if base.card.kind == KIND {
        (base.settings()?, stages(base)?)
    } else {
        (Blend::plain(0.0), vec![base.clone()])
    };
    blend.weights.push(1.0);
    stages.push(correction.clone());
    let mut bundle = bundle_of(&blend, &stages)?;
    bundle.card =
        Card { kind: bundle.card.kind, settings: bundle.card.settings, ..base.card.clone() };
    Ok(bundle)
}

fn bundle_of(blend: &Blend, stages: &[Bundle]) -> Result<Bundle> {
    let mut bundle = Bundle::new(KIND, blend)?;
    bundle.card.manifest.train = stages[0].card.manifest.train.clone();
    for (number, stage) in stages.iter().enumerate() {
        bundle.put_bytes(&format!("stage.{number}"), stage.to_bytes()?);
    }
    Ok(bundle)
}

#[cfg(test)]
mod tests {
    use patchsift_model::Origin;

    use super::*;

    /// Its logit is a multiple of the message's length, all of it due to the first word.
    struct Length(f32);

    impl Model for Length {
        fn judge(&self, commit: &Commit) -> Judgement {
            (self.0 * commit.message.len() as f32).into()
        }

        fn explain(&self, commit: &Commit) -> Explanation {
            [(Origin::Message { at: 0 }, self.judge(commit).logit)].into_iter().collect()
        }
    }

    #[test]
    fn only_commits_past_the_gate_are_blended_and_evidence_follows() {
        let blend =
            Blend { gate: 3.0, weights: vec![0.5, 0.25], bias: 1.0, shift: -1.0, history: 0.5 };
        let cascade =
            Cascade { stages: vec![Box::new(Length(1.0)), Box::new(Length(10.0))], blend };
        let outcome = |message: &str, trend| {
            let past = patchsift_commit::Past { trend, ..Default::default() };
            let commit = Commit { message: message.into(), past, ..Commit::default() };
            (cascade.judge(&commit).logit, cascade.explain(&commit).words[0].weight)
        };
        assert_eq!([outcome("ab", 0.0), outcome("abc", 0.0)], [(1.0, 2.0), (10.0, 9.0)]);
        assert_eq!(outcome("ab", 2.0), (7.5, 6.0));
    }
}
