//! What a call hands to Python.

use anyhow::Result;
use patchsift::output::{json_row, printable, write_json};
use patchsift::{Finding, Ranker, Tally};
use pyo3::prelude::*;
use rayon::prelude::*;

#[pyclass(frozen, get_all)]
pub(crate) struct Report {
    /// JSON Lines.
    rows: Vec<u8>,
    read: usize,
    /// Empty if something was read, and nothing was left out by a fault.
    problems: Vec<String>,
}

impl Report {
    pub fn of(findings: &[Finding], ranker: &Ranker, tally: &Tally) -> Result<Self> {
        let lines = findings.par_chunks(256).map(|some| {
            let mut lines = Vec::new();
            some.iter()
                .try_for_each(|one| write_json(&mut lines, &json_row(one, &ranker.name)))
                .map(|()| lines)
        });
        let rows = lines.collect::<Result<Vec<_>, _>>()?.concat();
        let problems = tally.complaints().iter().map(|line| printable(line).into()).collect();
        Ok(Self { rows, read: tally.read, problems })
    }
}
