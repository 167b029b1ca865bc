//! Reads commits from patch files, mail and logs.
//!
//! Bytes are unpacked (`decode`) and split into `lines`. The `reader` cuts those into entries: a
//! `header` (a log's, a `mail`'s or none), text that holds the `message`, and a `diff`.

mod date;
mod decode;
mod diff;
mod error;
mod folder;
mod header;
mod limits;
mod lines;
mod mail;
mod message;
mod mime;
mod reader;
mod subject;

use std::io::Read;

use patchsift_commit::Commit;

pub use error::Error;
pub use folder::{list_folder, looks_like_patch_folder};

/// Streams the commits of a patch, mail, mbox or log, gzipped or not, to `each`.
///
/// `each` is called at least once: input with no diff is an error. A broken commit is an error
/// too, and those after it are still read.
pub fn read(
    input: impl Read,
    file_name: Option<&str>,
    mut each: impl FnMut(Result<Commit, Error>),
) {
    match decode::text(input) {
        Ok(text) => reader::read(text, file_name, &mut each),
        Err(error) => each(Err(error)),
    }
}
