//! Turns a commit message into a dependency graph, as section 3.4.1 of the E-SPI paper does.
//!
//! The message is cleaned, cut into words, and parsed by a small embedded network that also finds
//! its sentences. `docs/parser.md` describes the method.

mod clean;
mod features;
mod graph;
mod matrix;
mod network;
mod parser;
mod relation;
mod tokenize;
pub mod training;
mod transition;

pub use clean::{clean, paragraphs};
pub use graph::{Edge, MessageGraph, Word};
pub use relation::Relation;
