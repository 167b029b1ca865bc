//! `patchsift eval`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use patchsift::evaluate::{self, Figure, Form, GroupRecall, Scored, plot};
use patchsift::{Day, Ranker, registry};
use patchsift_model::corpus::{Label, Sample, Split};
use patchsift_model::{Corpus, write_atomically};
use serde_json::{Map, Value, json};

use crate::progress::Bar;
use crate::{Exit, SummaryFormat, print, share};

#[derive(clap::Args)]
pub struct Args {
    corpus: PathBuf,
    /// An embedded model or a bundle file; repeat it to compare several
    #[arg(long, default_value = registry::DEFAULT, value_name = "NAME|PATH")]
    model: Vec<String>,
    /// train, validation or test
    #[arg(long, default_value = "test")]
    split: Split,
    /// The least score that counts as a predicted fix: a number, or the model's own `medium` or `high`
    #[arg(long, default_value = "0.5", value_parser = threshold)]
    threshold: Threshold,
    /// Use only this share of the split
    #[arg(long, default_value_t = 1.0, value_parser = share)]
    share: f64,
    /// Use at most this many of each project's unlabelled commits
    #[arg(long, value_name = "N")]
    negatives: Option<usize>,
    /// Only commits from this day on
    #[arg(long, value_name = "DAY")]
    since: Option<Day>,
    /// What the models are given of each commit
    #[arg(long = "as", value_enum, default_value_t, conflicts_with = "explanations")]
    form: Form,
    /// Resamples for the 95% intervals; 0 for none
    #[arg(long, default_value_t = 200, value_name = "N", value_parser = clap::value_parser!(u64).range(..=100_000))]
    bootstrap: u64,
    /// Also check the weakness families, and that the evidence is what drives the score
    #[arg(long)]
    explanations: bool,
    /// Write precision-recall.svg and recall-by-effort.svg into this folder
    #[arg(long, value_name = "FOLDER")]
    plots: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t = SummaryFormat::Table)]
    format: SummaryFormat,
}

#[derive(Clone, Copy)]
enum Threshold {
    Score(f64),
    Medium,
    High,
}

fn threshold(text: &str) -> Result<Threshold, String> {
    match text {
        "medium" => Ok(Threshold::Medium),
        "high" => Ok(Threshold::High),
        _ => share(text).map(Threshold::Score).map_err(|advice| advice + ", medium or high"),
    }
}

struct Evaluation<'a> {
    model: &'a str,
    scored: &'a Scored,
    threshold: f64,
    figures: Vec<(Figure, Option<[f64; 2]>)>,
    /// Under their names in JSON.
    groups: [(&'static str, Vec<GroupRecall>); 3],
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let dates = Day::span(self.since, None)?;
        let corpus = evaluate::within(Corpus::open(&self.corpus)?, self.split, dates, &Bar::new())?;
        let rankers =
            self.model.iter().map(|model| Ranker::open(model)).collect::<Result<Vec<_>>>()?;
        let sample = Sample { negatives: self.negatives, share: self.share };
        let score =
            |ranker| evaluate::score(&corpus, self.split, sample, ranker, self.form, &Bar::new());
        let scored: Vec<Scored> = rankers.iter().map(score).collect::<Result<_>>()?;
        let mut evaluations: Vec<_> = rankers
            .iter()
            .zip(&scored)
            .map(|(ranker, scored)| self.evaluate(ranker, scored))
            .collect();

        for (evaluation, ranker) in
            evaluations.iter_mut().zip(&rankers).filter(|_| self.explanations)
        {
            let figures = evaluate::explanation_figures(
                &corpus,
                self.split,
                self.share,
                ranker,
                &Bar::new(),
            )?;
            evaluation.figures.extend(figures.into_iter().map(|figure| (figure, None)));
        }

        print::results(|out| match self.format {
            SummaryFormat::Table => write_table(out, &evaluations),
            SummaryFormat::Jsonl => {
                evaluations.iter().try_for_each(|one| writeln!(out, "{}", self.to_json(one)))
            }
        })?;
        if let Some(folder) = &self.plots {
            std::fs::create_dir_all(folder)
                .with_context(|| format!("cannot create {}", folder.display()))?;
            let models: Vec<_> = evaluations.iter().map(|one| (one.model, one.scored)).collect();
            write_atomically(
                &folder.join("precision-recall.svg"),
                plot::precision_recall(&models)?.as_bytes(),
            )?;
            write_atomically(
                &folder.join("recall-by-effort.svg"),
                plot::recall_by_effort(&models)?.as_bytes(),
            )?;
        }
        print::remark(format_args!(
            "Split: {}; projects: {}; fixes: {}; other commits: {}.",
            self.split.name(),
            scored[0].projects.len(),
            scored[0].count(Label::Fix),
            scored[0].count(Label::Other)
        ));
        Ok(Exit::EverythingRead)
    }

    fn evaluate<'a>(&self, ranker: &'a Ranker, scored: &'a Scored) -> Evaluation<'a> {
        let threshold = match self.threshold {
            Threshold::Score(score) => score,
            Threshold::Medium => ranker.card.thresholds.medium,
            Threshold::High => ranker.card.thresholds.high,
        };
        let intervals = evaluate::intervals(scored, threshold, self.bootstrap);
        Evaluation {
            model: &ranker.name,
            scored,
            threshold,
            figures: scored.figures(threshold).into_iter().zip(intervals).collect(),
            groups: [
                ("recall_by_weakness", scored.recall_by_weakness(threshold)),
                ("recall_by_language", scored.recall_by_language(threshold)),
                ("recall_by_year", scored.recall_by_year(threshold)),
            ],
        }
    }

    fn to_json(&self, one: &Evaluation) -> Value {
        let intervals: Map<_, _> = one
            .figures
            .iter()
            .map(|(figure, interval)| (figure.name.into(), json!(interval)))
            .collect();
        let mut row = json!({
            "schema": 1,
            "model": one.model,
            "split": self.split,
            "threshold": one.threshold,
            "projects": one.scored.projects.len(),
            "fixes": one.scored.count(Label::Fix),
            "others": one.scored.count(Label::Other),
            "intervals": intervals,
        });
        one.figures.iter().for_each(|(figure, _)| row[figure.name] = json!(figure.value));
        one.groups.iter().for_each(|(name, groups)| row[*name] = json!(groups));
        row
    }
}

/// A row a figure, and a column a model.
fn write_table(out: &mut print::Out, evaluations: &[Evaluation]) -> io::Result<()> {
    let row = |name: &str, cell: &dyn Fn(&Evaluation) -> String| {
        std::iter::once(name.to_owned()).chain(evaluations.iter().map(cell)).collect::<Vec<_>>()
    };
    let mut rows = vec![
        row("", &|one| one.model.into()),
        row("threshold", &|one| format!("{:.3}", one.threshold)),
    ];
    for (at, (figure, _)) in evaluations[0].figures.iter().enumerate() {
        if evaluations.iter().any(|one| one.figures[at].0.value.is_some()) {
            rows.push(row(figure.name, &|one| match one.figures[at] {
                (Figure { value: None, .. }, _) => "-".into(),
                (Figure { value: Some(value), .. }, None) => format!("{value:.3}"),
                (Figure { value: Some(value), .. }, Some([low, high])) => {
                    format!("{value:.3} ({low:.3}-{high:.3})")
                }
            }));
        }
    }
    for (kind, (name, groups)) in
        evaluations[0].groups.iter().enumerate().filter(|(_, (_, groups))| !groups.is_empty())
    {
        rows.extend([Vec::new(), vec![format!("{name} (fixes)")]]);
        for (at, GroupRecall { group, fixes, .. }) in groups.iter().enumerate() {
            rows.push(row(&format!("  {group} ({fixes})"), &|one| {
                let GroupRecall { recall, interval: [low, high], .. } = one.groups[kind].1[at];
                format!("{recall:.3} ({low:.3}-{high:.3})")
            }));
        }
    }
    print::table(out, &rows)
}
