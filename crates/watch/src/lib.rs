//! Keeps up with many repositories.
//!
//! A [`Watcher`] scores what is new in each [`Source`] into the [`Store`]. New findings go from
//! there to a [`feed`] and a [`Webhook`], and wait in a queue for a [`Verdict`].

mod atom;
mod source;
mod store;
mod watcher;
mod webhook;

pub use atom::feed;
pub use source::Source;
pub use store::{Decision, Detail, Filter, Item, Month, Page, Store, Summary, Verdict};
pub use watcher::{Round, Watcher};
pub use webhook::Webhook;
