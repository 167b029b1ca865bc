//! Runs the real binary on invented repositories and patches.

mod datasets;
mod lineage;
mod missing;
mod models;
mod outputs;
mod patches;
mod ranges;
mod repositories;
mod serving;
mod settings;
mod stored;
mod support;
#[cfg(unix)]
mod untrusted;
mod watching;
mod web;
