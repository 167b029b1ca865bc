//! Ranks the commits that are security fixes.
//!
//! An [`Input`] is read into commits, a [`Ranker`] makes a [`Finding`] of each, and [`output`]
//! renders them. [`dataset`], [`train`] and [`evaluate`] make and judge the models.

pub mod dataset;
mod day;
pub mod evaluate;
mod finding;
mod input;
mod mentions;
pub mod output;
mod ranker;
pub mod registry;
mod scan;
mod tally;
pub mod train;
mod weakness;

pub use day::Day;
pub use finding::{Confidence, FileSummary, Finding};
pub use input::{Input, Scope};
pub use mentions::{Mention, Mentions, Place};
pub use ranker::Ranker;
pub use scan::{Report, scan};
pub use tally::Tally;
