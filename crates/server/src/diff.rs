//! One finding in full, as the API gives it. Controls in its text are written out as escapes.

use patchsift::output::printable;
use patchsift_commit::FileChange;
use patchsift_watch::{Detail, Item};
use serde::Serialize;

#[derive(Serialize)]
pub(crate) struct Full {
    #[serde(flatten)]
    item: Item,
    row: serde_json::Value,
    copies: Vec<String>,
    author: Option<String>,
    message: String,
    diff: Vec<File>,
}

#[derive(Serialize)]
struct File {
    path: String,
    truncated: bool,
    hunks: Vec<Hunk>,
}

#[derive(Serialize)]
struct Hunk {
    heading: String,
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    change: &'static str,
    line: u32,
    text: String,
    evidence: bool,
}

impl From<Detail> for Full {
    fn from(Detail { item, row, commit, copies }: Detail) -> Self {
        let evidence = row["evidence"]["lines"].as_array().map_or(&[][..], Vec::as_slice);
        let file = |file: &FileChange| {
            let line = |line: patchsift_commit::Line| {
                let change = line.kind.name();
                let is_it = |known: &serde_json::Value| {
                    known["line"] == line.number
                        && known["change"] == change
                        && known["path"] == *file.path
                };
                let text = printable(line.text).into();
                Line { change, line: line.number, text, evidence: evidence.iter().any(is_it) }
            };
            let hunks = file.hunks.iter().map(|hunk| Hunk {
                heading: printable(&hunk.heading).into(),
                lines: hunk.lines().map(line).collect(),
            });
            File {
                path: printable(&file.path).into(),
                truncated: file.truncated,
                hunks: hunks.collect(),
            }
        };
        Self {
            diff: commit.files.iter().map(file).collect(),
            message: commit.message.lines().map(printable).collect::<Vec<_>>().join("\n"),
            author: commit.author.as_deref().map(|author| printable(author).into()),
            item,
            row,
            copies,
        }
    }
}
