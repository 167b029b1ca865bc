//! The native half of the Python package. Rows cross as JSON, so they are the command line's own.

mod job;
mod report;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::num::NonZeroUsize;
    use std::path::PathBuf;
    use std::sync::{Arc, Mutex};
    use std::time::Duration;

    use anyhow::{Context, Result};
    use patchsift::output::{Terminal, write_explanation};
    use patchsift::{Choices, Day, Input, OwnCopy, Query, Ranker, Tally, registry};
    use patchsift_git::remote::{self, Transfer};
    use pyo3::prelude::*;
    use rayon::prelude::*;
    use serde::Deserialize;

    use crate::job::{Jobs, run, to_python};
    #[pymodule_export]
    use crate::report::Report;

    #[pymodule_export]
    use crate::job::Error;
    #[pymodule_export]
    const DEFAULT_MODEL: &str = registry::DEFAULT;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const NOTHING_READ: &str = Tally::NOTHING_READ;

    #[pyclass(frozen)]
    struct Model {
        ranker: Ranker,
        #[pyo3(get)]
        fingerprint: String,
    }

    fn parse(choices: &str) -> Result<Choices> {
        // By way of a value, so that an error names no column of a text that the user never saw.
        Ok(Choices::deserialize(serde_json::from_str::<serde_json::Value>(choices)?)?)
    }

    #[pymethods]
    impl Model {
        #[new]
        fn new(py: Python, name: String) -> PyResult<Self> {
            run(py, NonZeroUsize::new(1), move |_| {
                let bundle = registry::bundle(&name)?;
                let ranker = Ranker::new(&name, &bundle).context(name)?;
                Ok(Self { ranker, fingerprint: bundle.fingerprint()? })
            })
        }

        fn scan(
            &self,
            py: Python,
            given: PathBuf,
            choices: String,
            jobs: Jobs,
        ) -> PyResult<Stream> {
            let ranker = self.ranker.clone();
            run(py, jobs, move |_| {
                let (inputs, mut tally) = ([Input::open(&given)?], Tally::default());
                let (query, ranker) = parse(&choices)?.prepare(&inputs, ranker, &mut tally)?;
                let [input] = inputs;
                let stream = patchsift::Stream::new(input, query.scope, ranker.clone(), &mut tally);
                Ok(Stream { state: Arc::new(Mutex::new((stream, tally))), ranker, jobs })
            })
        }

        /// `source` replaces the inputs' names in the rows.
        fn rank(
            &self,
            py: Python,
            given: Vec<PathBuf>,
            top: Option<NonZeroUsize>,
            choices: String,
            jobs: Jobs,
            source: Option<String>,
        ) -> PyResult<Report> {
            let ranker = self.ranker.clone();
            run(py, jobs, move |progress| {
                let mut tally = Tally::default();
                let mut inputs = Input::open_all(&given, &mut tally);
                if let Some(source) = source {
                    inputs.iter_mut().for_each(|input| input.name.clone_from(&source));
                }
                let (query, ranker) = parse(&choices)?.prepare(&inputs, ranker, &mut tally)?;
                let query = Query { top: top.map(Into::into), ..query };
                let findings = patchsift::scan(&inputs, &query, &ranker, &mut tally, progress);
                Report::of(&findings, &ranker, &tally)
            })
        }

        /// `copy` is the place, its revision and its patches.
        fn missing(
            &self,
            py: Python,
            upstream: PathBuf,
            copy: (String, Option<String>, Vec<PathBuf>),
            top: Option<NonZeroUsize>,
            choices: String,
            jobs: Jobs,
        ) -> PyResult<Report> {
            let ranker = self.ranker.clone();
            run(py, jobs, move |progress| {
                let (inputs, mut tally) = ([Input::open(&upstream)?], Tally::default());
                let (query, ranker) = parse(&choices)?.prepare(&inputs, ranker, &mut tally)?;
                let query = Query { top: top.map(Into::into), ..query };
                let copy =
                    OwnCopy { place: &copy.0, revision: copy.1.as_deref(), patches: &copy.2 };
                let lacking =
                    patchsift::missing(&inputs[0], &copy, &query, &ranker, &mut tally, progress)?;
                Report::of(&lacking.findings, &ranker, &tally)
            })
        }

        fn score(&self, py: Python, patches: Vec<Vec<u8>>, jobs: Jobs) -> PyResult<Report> {
            let ranker = self.ranker.clone();
            run(py, jobs, move |progress| {
                let score = |(at, patch): (usize, &Vec<u8>)| {
                    anyhow::ensure!(!progress.is_cancelled(), "cancelled");
                    let source = format!("patches[{at}]");
                    let commits = Input::commits_in(patch, 1).context(source.clone())?;
                    Ok(ranker.finding(&commits[0], &source))
                };
                // Collected whole, so that the error is that of the first bad patch.
                let findings: Vec<Result<_>> = patches.par_iter().enumerate().map(score).collect();
                let findings: Vec<_> = findings.into_iter().collect::<Result<_>>()?;
                Report::of(&findings, &ranker, &Tally::default())
            })
        }

        /// The row, and the text that the command prints.
        fn explain(
            &self,
            py: Python,
            given: PathBuf,
            wanted: Option<String>,
        ) -> PyResult<(Report, String)> {
            let ranker = self.ranker.clone();
            run(py, None, move |_| {
                let input = Input::open(&given)?;
                let (commit, tally) = input.one(wanted.as_deref(), Some(&ranker))?;
                let (mut finding, mut text) = (ranker.assess(&commit, &input.name), Vec::new());
                ranker.add_evidence(&mut finding, &commit);
                write_explanation(&mut text, &commit, &finding, &ranker.name, Terminal::default())?;
                Ok((Report::of(&[finding], &ranker, &tally)?, String::from_utf8(text)?))
            })
        }
    }

    #[pyclass(frozen)]
    struct Stream {
        state: Arc<Mutex<(patchsift::Stream, Tally)>>,
        ranker: Ranker,
        jobs: Jobs,
    }

    #[pymethods]
    impl Stream {
        /// The next batch, and whether there may be more. The problems are all those so far.
        fn next(&self, py: Python) -> PyResult<(Report, bool)> {
            let (state, ranker) = (self.state.clone(), self.ranker.clone());
            run(py, self.jobs, move |progress| {
                let (stream, tally) = &mut *state.lock().ok().context("the scan has failed")?;
                let batch = stream.next(tally, progress, |finding, _| finding);
                Ok((
                    Report::of(batch.as_deref().unwrap_or_default(), &ranker, tally)?,
                    batch.is_some(),
                ))
            })
        }
    }

    /// Raises what a scan with these choices would.
    #[pyfunction]
    fn check(py: Python, choices: String) -> PyResult<()> {
        py.detach(|| parse(&choices).and_then(|choices| Day::span(choices.since, choices.until)))
            .map(drop)
            .map_err(to_python)
    }

    /// A URL is cloned under `folder`. Anything else is returned as it is.
    #[pyfunction]
    fn clone(py: Python, given: String, folder: PathBuf, seconds: f64) -> PyResult<PathBuf> {
        run(py, NonZeroUsize::new(1), move |_| {
            if !remote::is_url(&given) {
                return Ok(given.into());
            }
            let timeout = Some(Duration::try_from_secs_f64(seconds)?);
            let transfer = Transfer { folder: Some(folder), timeout, ignores_head: false };
            remote::clone_or_update(&given, &transfer)
                .with_context(|| remote::without_credentials(&given))
        })
    }

    #[pyfunction]
    fn without_credentials(url: &str) -> String {
        remote::without_credentials(url)
    }

    #[pyfunction]
    fn printable(text: &str) -> String {
        patchsift::output::printable(text).into()
    }

    /// The rows of a list of repositories, as JSON.
    #[pyfunction]
    fn repositories(py: Python, list: PathBuf) -> PyResult<String> {
        run(py, NonZeroUsize::new(1), move |_| {
            Ok(serde_json::to_string(&patchsift::dataset::repositories(&list)?)?)
        })
    }

    #[pyfunction]
    fn main(py: Python, words: Vec<OsString>) -> u8 {
        py.detach(|| patchsift_cli::main(words))
    }
}
