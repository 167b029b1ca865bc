//! `patchsift scan`.

use std::path::PathBuf;

use anyhow::Result;
use patchsift::{Input, Tally};

use crate::Exit;
use crate::listing::{EXIT_HELP, Listing};
use crate::progress::Bar;

#[derive(clap::Args)]
#[command(after_help = EXIT_HELP)]
pub struct Args {
    /// A repository or a folder in one, a git URL, a patch or mail file, a folder of them, or `-`
    #[arg(default_value = ".", value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    listing: Listing,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let mut tally = Tally::default();
        let inputs = Input::open_all(&self.inputs, &mut tally);
        let (query, ranker) = self.listing.prepare(&inputs, &mut tally)?;
        let findings = patchsift::scan(&inputs, &query, &ranker, &mut tally, &Bar::new());
        let name = match &inputs[..] {
            [only] => only.name.clone(),
            all => format!("{} inputs", all.len()),
        };
        self.listing.finish(&name, &findings, &ranker, &tally, "")
    }
}
