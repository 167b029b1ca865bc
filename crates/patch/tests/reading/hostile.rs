//! Input that is huge, endless or damaged.

use std::io::{self, Write};

use super::*;

#[test]
fn a_gzip_bomb_is_refused() {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(&vec![b'x'; 1 << 20]).unwrap();
    assert!(error(encoder.finish().unwrap().repeat(1000)).contains("expands more than"));
}

#[test]
fn a_giant_line_is_cut_and_an_endless_one_refused() {
    let start = || &b"--- a/a.c\n+++ b/a.c\n@@ -0,0 +1,2 @@\n+"[..];
    let input = start().chain(io::repeat(b'x').take(3 << 20)).chain(&b"\n+y\n"[..]);
    let file = &stream(input)[0].clone().unwrap().files[0];
    assert_eq!((file.truncated, file.lines().last().unwrap().text), (true, "y"));
    let [result] = stream(start().chain(io::repeat(b'x'))).try_into().unwrap();
    assert!(result.unwrap_err().contains("larger than 256 MiB"));
}

#[test]
fn deeply_nested_mail_is_refused() {
    let level = |n| format!("Content-Type: multipart/mixed; boundary=B{n}.\n\n--B{n}.\n");
    assert!(error((0..2000).map(level).collect::<String>()).contains("levels"));
}
