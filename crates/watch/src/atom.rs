//! The Atom feed of the newest findings. The template escapes every value.

use anyhow::Result;
use askama::Template;
use patchsift::output::printable;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Item, Store};

const ENTRIES: u16 = 500;

#[derive(Template)]
#[template(path = "feed.xml")]
struct Feed {
    items: Vec<Item>,
}

pub fn feed(store: &Store) -> Result<String> {
    // XML has no way to write these two.
    Ok(Feed { items: store.newest(ENTRIES)? }
        .render()?
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
}

/// The same in every database, so that a reader never shows a finding twice.
fn entry_id(item: &Item) -> String {
    format!("urn:patchsift:{:016x}:{}", xxh3_64(item.repository.as_bytes()), item.commit)
}
