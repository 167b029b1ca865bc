//! Finds the functions that a commit changes and samples AST paths in them, as section 3.3.1 of
//! the E-SPI paper does.
//!
//! Every limit counts bytes, lines or parser steps, never time, so one commit always gives one result.

mod function;
mod language;
mod parse;
mod paths;
mod region;
mod source;

use patchsift_commit::{Commit, Role};

pub use function::{Function, Side, Terminal};
pub use language::Language;
pub use paths::{Path, PathKind, Sampling};

use parse::Parser;
use source::Source;

const MAX_FILES: usize = 8;
/// Before and after count as two.
const MAX_FUNCTIONS: usize = 32;
/// No further region is parsed once a commit has used this much source.
const MAX_BYTES: usize = 20 * 1024;

/// The changed functions of one commit.
#[derive(Clone, Debug, Default, Hash)]
pub struct Changes {
    pub functions: Vec<Function>,
}

impl Changes {
    /// Parses the code files that have a grammar. Tests, documentation and build files are left out.
    pub fn of(commit: &Commit) -> Self {
        let files = commit.files_of(Role::Code).filter(|file| !file.hunks.is_empty());
        let files =
            files.filter_map(|file| Some((file, Language::of_extension(file.extension())?)));
        let files: Vec<_> = files.take(MAX_FILES).collect();

        let mut parser = Parser::default();
        let mut functions = Vec::new();
        let mut room = MAX_BYTES;
        for (done, &(file, language)) in files.iter().enumerate() {
            // Each side of each file has its share, so that the first cannot crowd out the others.
            let sides_left = 2 * (files.len() - done);
            for (side, shares) in [(Side::Before, sides_left), (Side::After, sides_left - 1)] {
                let most_functions = functions.len() + (MAX_FUNCTIONS - functions.len()) / shares;
                let mut share = room.div_ceil(shares);
                let sources = Source::all(file, side);
                for region in sources.iter().flat_map(region::changed) {
                    if share == 0 || functions.len() >= most_functions {
                        break;
                    }
                    share = share.saturating_sub(region.bytes());
                    room = room.saturating_sub(region.bytes());
                    functions.extend(parser.functions(&region, language, &file.path, side));
                }
                functions.truncate(most_functions);
            }
        }
        Self { functions }
    }
}
