//! Runs the real binary on invented repositories and patches.

mod datasets;
mod lineage;
mod missing;
mod models;
mod outputs;
mod patches;
mod ranges;
mod repositories;
mod settings;
mod support;
