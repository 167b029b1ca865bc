//! The sizes past which input is refused. docs/patches.md states them.

pub const LINE_BYTES: usize = 32 << 20;
pub const COMMIT_BYTES: u64 = 512 << 20;
/// A mail that needs MIME decoding is held whole. Others are streamed.
pub const MAIL_BYTES: usize = 64 << 20;
/// Patches shrink 3 to 10 times; deflate's best is about 1,000.
pub const GZIP_RATIO: u64 = 200;
/// Output below this is never a bomb.
pub const GZIP_FREE_BYTES: u64 = 16 << 20;
pub const SERIES_BYTES: u64 = 16 << 20;
/// How far a file with no telling extension is searched for a diff.
pub const SNIFF_BYTES: u64 = 256 << 10;
