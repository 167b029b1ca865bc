//! A progress bar on a terminal, once the work has lasted long enough to need one.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use patchsift::output::printable;
use patchsift_model::Progress;

const QUIET_START: Duration = Duration::from_millis(300);

/// It clears itself when dropped.
pub struct Bar {
    bar: ProgressBar,
    started: Instant,
    shown: std::sync::Once,
}

impl Bar {
    pub fn new() -> Self {
        let bar = ProgressBar::hidden().with_finish(ProgressFinish::AndClear);
        Self { bar, started: Instant::now(), shown: std::sync::Once::new() }
    }
}

impl Progress for Bar {
    fn start(&self, stage: &str, steps: usize) {
        self.bar.set_message(printable(stage).into_owned());
        self.set_steps(steps);
        self.bar.reset();
    }

    fn set_steps(&self, steps: usize) {
        let template = if steps == 0 {
            "{spinner} {msg}: {human_pos}"
        } else {
            "{msg} {wide_bar} {human_pos}/{human_len}, {eta} left"
        };
        self.bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
        self.bar.set_length(steps as u64);
    }

    fn advance(&self, steps: usize) {
        if self.started.elapsed() > QUIET_START {
            self.shown.call_once(|| self.bar.set_draw_target(ProgressDrawTarget::stderr()));
        }
        self.bar.inc(steps as u64);
    }

    fn note(&self, line: &str) {
        self.bar.suspend(|| super::print::remark(line));
    }
}
