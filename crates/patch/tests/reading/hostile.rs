//! Input that is huge, endless or damaged.

use std::io::{self, Write};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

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

#[test]
fn mutated_forms_always_get_an_answer() {
    let table = String::from_utf8(form("expected.tsv")).unwrap();
    let names = table.lines().skip(1).map(|row| row.split('\t').next().unwrap());
    let samples: Vec<_> = names.map(form).collect();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..4000 {
        let mut input = samples[random.random_range(0..samples.len())].clone();
        for _ in 0..random.random_range(1..6) {
            let start = random.random_range(0..=input.len());
            let end = input.len().min(start + random.random_range(0..40));
            let donor = &samples[random.random_range(0..samples.len())];
            let donor = &donor[random.random_range(0..donor.len())..];
            let inserted = match random.random_range(0..5) {
                0 => vec![random.random()],
                1 => b"4294967295".to_vec(),
                2 => donor[..random.random_range(0..donor.len())].to_vec(),
                3 => vec![b'\n'],
                _ => Vec::new(),
            };
            input.splice(start..end, inserted);
        }
        input.truncate(random.random_range(0..=input.len() * 4));
        let results = stream(&input[..]);
        assert!(!results.is_empty());
        for commit in results.iter().flatten() {
            assert!(!commit.files.is_empty());
            for file in &commit.files {
                assert!(
                    file.path.split('/').all(|part| !["", ".."].contains(&part)),
                    "{}",
                    file.path
                );
            }
        }
    }
}
