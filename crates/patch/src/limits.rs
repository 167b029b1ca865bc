//! The sizes past which input is cut or refused. docs/patches.md states them.

/// The rest of a longer line is passed over.
pub const LINE_BYTES: u64 = 1 << 20;
/// The text above a diff, diffstat included, that is searched for the message.
pub const TEXT_BYTES: usize = 1 << 20;
pub const COMMIT_BYTES: u64 = 256 << 20;
/// A mail that needs MIME decoding is held whole. Others are streamed.
pub const MAIL_BYTES: u64 = 64 << 20;
pub const MAIL_PARTS: usize = 1000;
pub const MAIL_DEPTH: usize = 8;
/// Patches shrink 3 to 10 times; deflate's best is about 1,000.
pub const GZIP_RATIO: u64 = 200;
/// Output below this is never a bomb.
pub const GZIP_FREE_BYTES: u64 = 16 << 20;
pub const SERIES_BYTES: u64 = 1 << 20;
/// How far a file with no telling extension is searched for a diff.
pub const SNIFF_BYTES: u64 = 256 << 10;
