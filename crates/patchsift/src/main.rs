//! The `patchsift` command. Only this binary prints.

mod cli;

use std::process::ExitCode;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let exit = cli::Cli::parse().run().unwrap_or_else(|error| {
        cli::print::error(format_args!("{error:#}"));
        cli::Exit::Failed
    });
    ExitCode::from(exit as u8)
}
