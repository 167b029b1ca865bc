//! Runs Rust work with the GIL released, and gives it up on Ctrl-C.

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;
use patchsift::Progress;
use patchsift::output::printable;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

pyo3::create_exception!(patchsift, Error, PyException, "It says what the command would say.");

/// How many threads; by default one a core.
pub(crate) type Jobs = Option<NonZeroUsize>;

#[derive(Default)]
struct Cancellation(AtomicBool);

impl Progress for Cancellation {
    fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

pub(crate) fn to_python(error: anyhow::Error) -> PyErr {
    Error::new_err(printable(&format!("{error:#}")).into_owned())
}

/// Each call has its own threads, since a shared pool would not survive a fork.
pub(crate) fn run<T: Send + 'static>(
    py: Python,
    jobs: Jobs,
    work: impl FnOnce(&dyn Progress) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.map_or(0, Into::into)).build();
    let (cancellation, (sender, outcome)) = (Arc::<Cancellation>::default(), mpsc::channel());
    let progress = cancellation.clone();
    // A panic in a pool would end the interpreter.
    let work = move || _ = catch_unwind(AssertUnwindSafe(|| sender.send(work(&*progress)).is_ok()));
    let pool = pool.map_err(|error| to_python(error.into()))?;
    pool.spawn(work);
    py.detach(move || {
        loop {
            match outcome.recv_timeout(SIGNAL_INTERVAL) {
                Ok(outcome) => return outcome.map_err(to_python),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::new_err("patchsift has a bug, and panicked"));
                }
                Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                    .inspect_err(|_| cancellation.0.store(true, Ordering::Relaxed))?,
            }
        }
    })
}
