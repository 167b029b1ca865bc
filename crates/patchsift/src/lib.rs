//! Ranks the commits that are security fixes.
