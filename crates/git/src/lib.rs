//! Reads commits from git repositories.
