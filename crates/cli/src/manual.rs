//! `patchsift completions` and `patchsift man`, both made from the command's own definition.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use clap::CommandFactory;

use crate::{Cli, Exit, print};

pub fn completions(shell: clap_complete::Shell) -> Result<Exit> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "patchsift", &mut script);
    print::results(|out| out.write_all(&script))?;
    Ok(Exit::EverythingRead)
}

pub fn pages(folder: Option<&Path>) -> Result<Exit> {
    match folder {
        Some(folder) => std::fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), folder))
            .with_context(|| format!("cannot write to {}", folder.display()))?,
        None => print::results(|out| clap_mangen::Man::new(Cli::command()).render(out))?,
    }
    Ok(Exit::EverythingRead)
}
