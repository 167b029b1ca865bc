//! Finds changed functions and samples their AST paths.
