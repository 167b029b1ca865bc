//! Reads commits from patch files, mail and logs.
#![allow(dead_code)]

mod error;
mod limits;

use std::io::Read;
use std::path::{Path, PathBuf};

use patchsift_commit::Commit;

pub use error::Error;

pub fn read(_: impl Read, _: Option<&str>, mut each: impl FnMut(Result<Commit, Error>)) {
    each(Err(error::Cause::NoDiff.into()));
}

pub fn list_folder(_: &Path) -> Vec<Result<PathBuf, Error>> {
    vec![Err(error::Cause::EmptyFolder.into())]
}

pub fn looks_like_patch_folder(folder: &Path) -> bool {
    folder.join("series").is_file()
}
