//! Results go to standard output, and everything else to standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, StdoutLock, Write};

use anyhow::{Context, Result};
use patchsift::Tally;
use patchsift::output::{Terminal, columns, printable};

pub type Out = BufWriter<StdoutLock<'static>>;

/// A closed pipe is no error: the reader has all that it wants.
pub fn results(write: impl FnOnce(&mut Out) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write the results"),
    }
}

pub fn table(out: &mut Out, rows: &[Vec<String>]) -> io::Result<()> {
    columns(rows).iter().try_for_each(|line| writeln!(out, "{}", printable(line)))
}

pub fn terminal() -> Terminal {
    if !io::stdout().is_terminal() {
        return Terminal::default();
    }
    let width = console::Term::stdout().size_checked().map(|(_, columns)| columns.into());
    Terminal { colour: console::colors_enabled(), width }
}

pub fn remark(text: impl Display) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(io::stderr(), "{}", printable(&text.to_string()));
}

pub fn error(text: impl Display) {
    remark(format_args!("error: {text}"));
}

pub fn problems(tally: &Tally) {
    tally.complaints().into_iter().for_each(error);
}

/// For work that counts what it stores, not what it reads.
pub fn failures(tally: &Tally) {
    if tally.failed > 0 {
        problems(tally);
    }
}
