//! Ranks the commits that are security fixes, and says which of them a copy lacks.
//!
//! An [`Input`] is read into commits, and a [`Ranker`] makes a [`Finding`] of each. [`scan`] lists
//! the best, [`missing`] checks them against a [`OwnCopy`], and [`output`] renders them.
//! [`dataset`], [`train`] and [`evaluate`] make and judge the models.

mod announcements;
mod config;
pub mod dataset;
mod day;
mod downstream;
pub mod evaluate;
mod evidence;
mod finding;
mod forge;
mod input;
mod lineage;
mod mentions;
mod missing;
pub mod osv;
pub mod output;
mod ranker;
pub mod registry;
mod scan;
mod shortlist;
mod tally;
mod terms;
pub mod train;

pub use announcements::Announcements;
pub use config::{Config, Decision};
pub use day::Day;
pub use downstream::OwnCopy;
pub use evidence::{Evidence, EvidenceLine, EvidenceWord};
pub use finding::{Confidence, FileSummary, Finding, FollowUp, Release, short_hash};
pub use input::{Input, Scope};
pub use mentions::{Mention, Mentions, Place};
pub use missing::{Lacking, missing};
pub use ranker::Ranker;
pub use scan::{Query, scan};
pub use tally::Tally;
pub use terms::Terms;
