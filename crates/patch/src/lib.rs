//! Reads commits from patch files, mail and logs.
