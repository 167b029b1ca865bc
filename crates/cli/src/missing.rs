//! `patchsift missing`.

use std::path::PathBuf;

use anyhow::Result;
use patchsift::{Input, Lacking, OwnCopy, Tally};
use patchsift_backport::Status;
use patchsift_git::remote;

use crate::Exit;
use crate::listing::{EXIT_HELP, Listing};
use crate::progress::Bar;

#[derive(clap::Args)]
#[command(after_help = EXIT_HELP)]
pub struct Args {
    /// The upstream repository or its git URL
    upstream: PathBuf,
    /// Your copy: a revision of the upstream, another repository or its URL, or a source folder
    #[arg(long = "in", value_name = "DOWNSTREAM")]
    place: String,
    /// The revision of that other repository [default: its checkout, or HEAD]
    #[arg(long, value_name = "REV")]
    at: Option<String>,
    /// Patches that your build applies, as a file or a folder; can be repeated [default: its debian/patches]
    #[arg(long, value_name = "PATH")]
    patches: Vec<PathBuf>,
    #[command(flatten)]
    listing: Listing,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let mut tally = Tally::default();
        let upstream = Input::open(&self.upstream)?;
        let (query, ranker) = self.listing.prepare(std::slice::from_ref(&upstream), &mut tally)?;
        let copy =
            OwnCopy { place: &self.place, revision: self.at.as_deref(), patches: &self.patches };
        let Lacking { findings, checked } =
            patchsift::missing(&upstream, &copy, &query, &ranker, &mut tally, &Bar::new())?;

        let counts = [Status::Missing, Status::Unknown, Status::NotAffected, Status::Present].map(
            |status| {
                format!(
                    "{} {}",
                    checked.iter().filter(|own| **own == status).count(),
                    status.name()
                )
            },
        );
        let which = if checked.len() < tally.read { "the likeliest " } else { "" };
        let place = remote::without_credentials(&self.place);
        let checked =
            format!(" Checked {which}{} against {place}: {}.", checked.len(), counts.join(", "));
        self.listing.finish(&upstream.name, &findings, &ranker, &tally, &checked)
    }
}
