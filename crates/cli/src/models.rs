//! `patchsift models`.

use std::io::Write;

use anyhow::Result;
use patchsift::{Ranker, registry};
use serde_json::json;

use crate::{Exit, SummaryFormat, print};

#[derive(clap::Args)]
pub struct Args {
    /// Embedded models or bundle files [default: all that are embedded]
    #[arg(value_name = "NAME|PATH")]
    models: Vec<String>,
    /// jsonl also gives each model's settings and data manifest
    #[arg(long, value_enum, default_value_t = SummaryFormat::Table)]
    format: SummaryFormat,
}

impl Args {
    pub fn run(mut self) -> Result<Exit> {
        if self.models.is_empty() {
            self.models = registry::KINDS.iter().map(|kind| kind.name.into()).collect();
        }
        let mut rows = vec![
            ["model", "medium", "high", "trained on", "what it is"].map(String::from).to_vec(),
        ];
        let mut objects = Vec::new();
        for model in &self.models {
            let Ranker { name, card, .. } = Ranker::open(model)?;
            let summary = registry::find(&card.kind)?.summary;
            let is_default = name == registry::DEFAULT;
            let fixes: usize = card.manifest.train.iter().map(|project| project.fixes).sum();
            rows.push(vec![
                if is_default { format!("{name} (default)") } else { name.clone() },
                format!("{:.3}", card.thresholds.medium),
                format!("{:.3}", card.thresholds.high),
                format!("{fixes} fixes, {} projects", card.manifest.train.len()),
                summary.into(),
            ]);
            objects.push(json!({ "schema": 1, "model": name, "default": is_default, "summary": summary, "card": *card }));
        }
        print::results(|out| match self.format {
            SummaryFormat::Table => print::table(out, &rows),
            SummaryFormat::Jsonl => objects.iter().try_for_each(|object| writeln!(out, "{object}")),
        })?;
        Ok(Exit::EverythingRead)
    }
}
