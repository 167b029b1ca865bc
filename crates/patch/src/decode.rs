//! Turns input bytes into text: unpacks gzip, and follows a byte order mark.

use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::error::{Cause, Error};
use crate::limits;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Without a byte order mark, bytes pass unchanged: a mail may yet name their charset.
pub fn text<'a>(mut input: impl Read + 'a) -> Result<impl Read + 'a, Error> {
    let mut start = Vec::new();
    input.by_ref().take(GZIP_MAGIC.len() as u64).read_to_end(&mut start).map_err(Cause::Io)?;
    let is_gzip = start == GZIP_MAGIC;
    let input = Cursor::new(start).chain(input);
    let bytes: Box<dyn Read + 'a> = if is_gzip {
        Box::new(Gunzip { decoder: MultiGzDecoder::new(input.take(u64::MAX)), unpacked: 0 })
    } else {
        Box::new(input)
    };
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes))
}

struct Gunzip<R> {
    /// The `Take` counts the packed bytes.
    decoder: MultiGzDecoder<io::Take<R>>,
    unpacked: u64,
}

impl<R: Read> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count =
            self.decoder.read(buffer).map_err(|e| io::Error::new(e.kind(), Cause::Gzip(e)))?;
        self.unpacked += count as u64;
        let packed = u64::MAX - self.decoder.get_ref().limit();
        if self.unpacked > limits::GZIP_FREE_BYTES.max(packed.saturating_mul(limits::GZIP_RATIO)) {
            return Err(io::Error::other(Cause::GzipBomb));
        }
        Ok(count)
    }
}
