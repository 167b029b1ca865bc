//! `patchsift dataset`.

use std::path::PathBuf;

use anyhow::Result;
use clap::ArgGroup;
use patchsift::dataset::{Builder, Clones, Linked};
use patchsift_model::Corpus;
use patchsift_model::corpus::Split;

use crate::progress::Bar;
use crate::{Exit, print};

#[derive(clap::Args)]
#[command(group(ArgGroup::new("source").required(true).multiple(true)))]
pub struct Args {
    /// The corpus folder to create or add to
    corpus: PathBuf,
    /// A label list with the columns repo, sha and label
    #[arg(long, group = "source", value_name = "CSV")]
    labels: Option<PathBuf>,
    /// A project list with the columns repo and split; unlabelled commits become negatives
    #[arg(long, requires = "labels", value_name = "CSV")]
    projects: Option<PathBuf>,
    /// Unchecked links to fixes, with the columns repo and sha, for the train split; can be repeated
    #[arg(long, group = "source", value_name = "CSV")]
    links: Vec<PathBuf>,
    /// OSV records to take such links from: a file, a folder or a zip; can be repeated
    #[arg(long, group = "source", requires = "clones", value_name = "PATH")]
    osv: Vec<PathBuf>,
    /// Projects that links must not teach about, beside the validation and test splits: one owner/name a line
    #[arg(long, value_name = "FILE")]
    hold_out: Option<PathBuf>,
    /// A folder of clones, or a path with {owner} and {name} [default: repo is a path or a URL]
    #[arg(long, value_name = "PATH")]
    clones: Option<String>,
    /// Negatives to keep from each train project of --projects, --links and --osv
    #[arg(long, default_value_t = 600, value_name = "N")]
    negatives: usize,
    /// A folder of patches that are security fixes; can be repeated
    #[arg(long, group = "source", value_name = "FOLDER")]
    fixes: Vec<PathBuf>,
    /// A folder of patches that are not; can be repeated
    #[arg(long, group = "source", value_name = "FOLDER")]
    others: Vec<PathBuf>,
    /// PatchDB's patch_db.json
    #[arg(long, group = "source", value_name = "JSON")]
    patchdb: Option<PathBuf>,
    /// SPI-DB's own CSV, with the columns commit_msg, patch and vulnerability
    #[arg(long, group = "source", value_name = "CSV")]
    spi_db: Vec<PathBuf>,
    /// train, validation or test: the split of commits that have none, or the one split of --projects to build [default: 80/10/10]
    #[arg(long)]
    split: Option<Split>,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let bar = Bar::new();
        let builder = Builder::new(Corpus::open_or_create(&self.corpus)?, self.split, &bar);
        let clones = Clones { place: self.clones.as_deref(), negatives: self.negatives };
        if let Some(labels) = &self.labels {
            builder.add_labelled(labels, self.projects.as_deref(), &clones)?;
        }
        if self.links.len() + self.osv.len() > 0 {
            builder.add_linked(
                &Linked { lists: &self.links, osv: &self.osv, hold_out: self.hold_out.as_deref() },
                &clones,
            )?;
        }
        builder.add_patches(&self.fixes, &self.others)?;
        self.patchdb.iter().try_for_each(|path| builder.add_patchdb(path))?;
        self.spi_db.iter().try_for_each(|path| builder.add_spi_csv(path))?;
        let built = builder.finish();
        drop(bar);

        print::failures(&built.tally);
        print::remark(&built);
        Ok(if built.fixes + built.others + built.already_there == 0 {
            Exit::Failed
        } else if built.tally.failed > 0 {
            Exit::Partial
        } else {
            Exit::EverythingRead
        })
    }
}
