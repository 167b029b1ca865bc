//! Ranks the commits that are security fixes, and says which of them a copy lacks.
//!
//! An [`Input`] is read into commits, and a [`Ranker`] makes a [`Finding`] of each. [`scan`] lists
//! the best, [`missing`] checks them against an [`OwnCopy`], and [`output`] renders them. A
//! [`Stream`] gives findings as they are made. [`dataset`], [`train`], [`adapt`] and [`evaluate`]
//! make and judge the models.
//!
//! ```
//! use patchsift::{Input, Query, Ranker, Silent, Tally, registry};
//!
//! // A repository, a git URL, a patch or, as here, a folder of patches.
//! let inputs = [Input::open("../../examples/patches".as_ref())?];
//! let ranker = Ranker::open(registry::DEFAULT)?;
//! let query = Query { top: Some(3), ..Query::default() };
//! let mut tally = Tally::default();
//! let findings = patchsift::scan(&inputs, &query, &ranker, &mut tally, &Silent);
//!
//! // What cannot be read stops nothing, so a short list means little until this is checked.
//! assert!(tally.everything_was_read());
//! for finding in &findings {
//!     println!("{:.3} {}", finding.score, patchsift::output::printable(&finding.subject));
//! }
//! assert!(findings.iter().any(|finding| finding.subject.contains("check the name length")));
//! # anyhow::Ok(())
//! ```

pub mod adapt;
mod announcements;
mod choices;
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
mod patches;
mod ranker;
mod reading;
pub mod registry;
mod scan;
mod shortlist;
mod stream;
mod tally;
mod terms;
pub mod train;

pub use announcements::Announcements;
pub use choices::Choices;
pub use config::{Config, Decision};
pub use day::Day;
pub use downstream::OwnCopy;
pub use evidence::{Evidence, EvidenceLine, EvidenceWord};
pub use finding::{Confidence, FileSummary, Finding, FollowUp, Release, short_hash};
pub use input::{Input, Scope};
pub use mentions::{Mention, Mentions, Place};
pub use missing::{Lacking, missing};
pub use patchsift_model::{Progress, Silent};
pub use ranker::Ranker;
pub use scan::{Query, scan};
pub use stream::Stream;
pub use tally::{Tally, counted};
pub use terms::Terms;
