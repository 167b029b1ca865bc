//! Patches, logs and mail.

use std::sync::LazyLock;

use patchsift::Ranker;

use crate::{check_shown, in_crates, small_bundle};

/// Sends whatever follows through the mail and MIME readers.
const MAIL_START: &[u8] = b"From: a@example.org\nMIME-Version: 1.0\n";

pub(crate) static RANKER: LazyLock<Ranker> =
    LazyLock::new(|| Ranker::new("", &small_bundle("fast")).unwrap());

pub(crate) fn check(input: &[u8]) {
    let mut answers = 0;
    patchsift_patch::read(input, None, |read| {
        answers += 1;
        let Ok(commit) = read else { return };
        assert!(!commit.files.is_empty());
        for file in &commit.files {
            for path in file.old_path.iter().chain([&file.path]) {
                assert!(path.split('/').all(|part| !["", ".."].contains(&part)), "{path}");
            }
        }
        check_shown(&RANKER, &commit);
    });
    assert!(answers > 0);
}

pub(crate) fn check_mail(input: &[u8]) {
    check(&[MAIL_START, input].concat());
}

pub(crate) fn samples() -> Vec<Vec<u8>> {
    let entries = std::fs::read_dir(in_crates("patch/tests/forms")).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().filter_map(|path| std::fs::read(path).ok()).collect()
}

pub(crate) fn mail_samples() -> Vec<Vec<u8>> {
    let from_subject = |sample: Vec<u8>| {
        let at = sample.windows(9).position(|start| start == b"\nSubject:")?;
        Some(sample[at + 1..].to_vec())
    };
    let nested = "Subject: =?utf-8?b?Rml4?=\nContent-Type: multipart/mixed; boundary=B\n\n--B\n\
        Content-Type: message/rfc822\n\nFrom: b@example.org\nSubject: Fix\n\
        Content-Type: text/plain; charset=iso-8859-1; format=flowed\nContent-Transfer-Encoding: base64\n\n\
        LS0tIGEvYS5jCisrKyBiL2EuYwpAQCAtMSArMSBAQAotYQorYgo=\n--B--\n";
    samples().into_iter().filter_map(from_subject).chain([nested.into()]).collect()
}
