//! The trainer and tensor helpers that the neural models share.
