//! E-SPI: AST paths and a message dependency graph.
