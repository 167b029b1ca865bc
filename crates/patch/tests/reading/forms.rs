//! One fix, in each of the forms under tests/forms.

use patchsift_commit::FileChange;

use super::*;

#[test]
fn each_form_gives_its_expected_row() {
    let table = String::from_utf8(form("expected.tsv")).unwrap();
    let message = String::from_utf8(form("source/message.txt")).unwrap();
    for row in table.lines().skip(1) {
        let name = row.split('\t').next().unwrap();
        let commits = commits(form(name));
        let fix = &commits[commits.len() / 2];
        let shown = |file: &FileChange| match &file.old_path {
            Some(old) => format!("{old}=>{}", file.path),
            None => file.path.clone(),
        };
        let mut paths: Vec<_> = fix.files.iter().map(shown).collect();
        paths.sort();
        let counts = || fix.files.iter().filter_map(|file| file.counts);
        let added: u32 = counts().map(|counts| counts.added).sum();
        let removed: u32 = counts().map(|counts| counts.removed).sum();
        let (count, subject, paths) = (commits.len(), fix.subject(), paths.join("|"));
        assert_eq!(format!("{name}\t{count}\t{subject}\t{paths}\t{added}\t{removed}"), row);
        if !subject.is_empty() && !["09-dep3-quilt", "10-yocto.patch"].contains(&name) {
            assert_eq!(fix.message, message.trim(), "{name}");
        }
    }
}

#[test]
fn gits_forms_give_one_commit() {
    let expected = only(form("01-format-patch.patch"));
    assert_eq!(expected.id.as_deref(), Some(HASH));
    assert_eq!(expected.author.as_deref(), Some("Exämple Author <author@example.org>"));
    assert_eq!(expected.authored, Some(1_709_629_200));
    for name in [
        "05-mime-attachment.eml",
        "06-git-show.txt",
        "13-p0-no-prefix.patch",
        "19-crlf.patch",
        "21-utf8-bom.patch",
        "23-stripped-whitespace.patch",
        "33-gzip.patch.gz",
    ] {
        assert_eq!(only(form(name)), expected, "{name}");
    }
    let text = format!("\u{feff}{}", String::from_utf8(form("19-crlf.patch")).unwrap());
    assert_eq!(only(text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), expected);
}

#[test]
fn a_context_diff_gives_the_hunks_of_a_unified_one() {
    assert_eq!(only(form("15-context-diff.diff")).files, only(form("16-svn-diff.diff")).files);
}

#[test]
fn packagers_references_stay_in_the_message() {
    let message = String::from_utf8(form("source/message.txt")).unwrap();
    let origin = format!("Origin: upstream, https://git.example.org/beacon/commit/{HASH}");
    let dep3 = only(form("09-dep3-quilt"));
    assert_eq!(
        dep3.message,
        format!("{message}\n{origin}\nBug-Debian: https://bugs.example.org/1")
    );
    assert_eq!(dep3.author.as_deref(), Some("Exämple Author <author@example.org>"));
    assert!(only(form("10-yocto.patch")).message.contains("CVE: CVE-2099-0001\nUpstream-Status:"));

    let mail = git_mail("[PATCH] fix", &format!("---\nv2: note\nCVE: CVE-2099-0002\n{STAT}{DIFF}"));
    let expected = "fix\n\nUpstream-Status: Backport\nCVE: CVE-2099-0002";
    assert_eq!(messages(format!("Upstream-Status: Backport\n{mail}")), [expected]);
}

#[test]
fn joined_patches_stay_apart() {
    assert_eq!(commits(form("09-dep3-quilt").repeat(2)), vec![only(form("09-dep3-quilt")); 2]);
    assert_eq!(messages(format!("{HASH}\none\n\ntwo\n\n{DIFF}").repeat(2)), ["one\n\ntwo"; 2]);
}

#[test]
fn a_message_may_be_in_comments() {
    let text =
        format!("#! /bin/sh\n# Description: fix\n#  it now\n#  .\n#  please\n# Author: A\n{DIFF}");
    assert_eq!(messages(text), ["fix\n\nit now\n\nplease"]);
}

#[test]
fn broken_forms_name_their_cause() {
    for (name, cause) in [
        ("bad-hunk-header.patch", "line 19: the hunk header is malformed"),
        ("empty.patch", "is empty"),
        ("html-error-page.patch", "an HTML page"),
        ("truncated-gzip.patch.gz", "gzip data is truncated"),
        ("truncated-hunk.patch", "cut off"),
    ] {
        let error = error(form(&format!("broken/{name}")));
        assert!(error.contains(cause), "{name}: {error}");
    }
    assert!(error(DIFF.replace('\n', "\r")).contains("CR alone"));
    assert!(error("Some prose.\n").contains("no diff found"));
    assert!(error(b"\xfd7zXZ\0\0").contains("binary data"));
}
