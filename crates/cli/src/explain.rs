//! `patchsift explain`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use patchsift::output::{self, printable};
use patchsift::{Input, Ranker, registry};
use patchsift_espi::Views;

use crate::{Exit, print};

#[derive(clap::Args)]
pub struct Args {
    /// A repository, a git URL, a patch or mail file, a folder of them, or `-`
    input: PathBuf,
    /// A revision [default: HEAD]; among several patches, the start of a hash or a position from 1
    commit: Option<String>,
    /// An embedded model (see `patchsift models`) or a bundle file
    #[arg(long, default_value = registry::DEFAULT, value_name = "NAME|PATH")]
    model: String,
    #[arg(long, value_enum, default_value_t = View::Diff)]
    view: View,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum View {
    /// The score, the message and the diff
    Diff,
    /// The changed functions, before and after
    Functions,
    /// The AST paths that E-SPI samples
    Paths,
    /// The message's dependency graph
    Graph,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    /// Graphviz, for paths and graph
    Dot,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let render: Option<fn(&Views) -> String> = match (self.view, self.format) {
            (View::Diff, Format::Text) => None,
            (View::Functions, Format::Text) => Some(Views::functions_text),
            (View::Paths, Format::Text) => Some(Views::paths_text),
            (View::Paths, Format::Dot) => Some(Views::paths_dot),
            (View::Graph, Format::Text) => Some(Views::graph_text),
            (View::Graph, Format::Dot) => Some(Views::graph_dot),
            (_, Format::Dot) => bail!("--format dot needs --view paths or --view graph"),
        };
        let input = Input::open(&self.input)?;
        let tally = if let Some(render) = render {
            let (commit, tally) = input.one(self.commit.as_deref(), None)?;
            let text = render(&Views::of(&commit));
            print::results(|out| {
                text.lines().try_for_each(|line| writeln!(out, "{}", printable(line)))
            })?;
            tally
        } else {
            let ranker = Ranker::open(&self.model)?;
            let (commit, tally) = input.one(self.commit.as_deref(), Some(&ranker))?;
            let mut finding = ranker.assess(&commit, &input.name);
            ranker.add_evidence(&mut finding, &commit);
            print::results(|out| {
                output::write_explanation(out, &commit, &finding, &ranker.name, print::terminal())
            })?;
            tally
        };
        print::problems(&tally);
        Ok(if tally.everything_was_read() { Exit::EverythingRead } else { Exit::Partial })
    }
}
