//! Reads commits from git repositories.
//!
//! Only objects and references are read. No hook, filter, diff driver or lazy fetch runs.

mod ancestry;
mod command;
mod error;
mod excerpts;
mod graph;
mod lines;
mod objects;
mod packs;
mod range;
mod reader;
mod readers;
mod recent;
mod reftable;
pub mod remote;
mod renames;
mod repository;
mod trees;

pub use ancestry::Ancestry;
pub use error::Error;
pub use gix::ObjectId;
pub use lines::{compare, is_binary};
pub use objects::{Blob, Bytes};
pub use range::{History, Selection};
pub use reader::{ReadOptions, Reader, Versions};
pub use readers::{Readers, batches};
pub use repository::Repository;
