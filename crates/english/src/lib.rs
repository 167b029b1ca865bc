//! Tokenizes and dependency-parses commit messages.
