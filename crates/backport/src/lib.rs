//! Says whether a copy of a project has an upstream fix.
//!
//! The copy's [`Tree`] of files has the last word: each edit of the fix is looked for in it
//! (`search`, `edit`). Its history, where it has one, settles what the files leave open (`verdict`).
//! Nothing is ever written.

mod absence;
mod align;
mod apply;
pub mod citation;
mod edit;
mod index;
mod overlay;
mod records;
mod related;
mod search;
mod text;
mod tree;
mod verdict;

pub use apply::{Applies, Fit};
pub use records::{Records, patch_id};
pub use related::shares_code;
pub use tree::Tree;
pub use verdict::{Status, Verdict, judge};
