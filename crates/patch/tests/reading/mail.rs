//! Mail, mboxes and MIME.

use super::*;

#[test]
fn format_patch_keeps_gits_own_message() {
    let quoted = DIFF.replace("a.c", "quoted.c");
    for body in [
        format!("Try this:\n\n{quoted}\nIt fails."),
        quoted.replace("-1,2", "-1,9").trim_end().to_owned(),
        "Bump.\n\n---\nupdated-dependencies:\n- name: x\n...".into(),
        format!("commit {HASH}\nAuthor: B <b@example.org>\n\nFrom then on, it failed."),
    ] {
        let commit = only(git_mail("[PATCH 1/2] [net] fix", &format!("{body}\n---\n{STAT}{DIFF}")));
        assert_eq!(commit.message, format!("[net] fix\n\n{body}"));
        assert_eq!(commit.files, only(DIFF).files);
    }
}

#[test]
fn sent_mail_is_read_as_git_am_reads_it() {
    let commit = only(format!(
        "From list@example.org Tue Mar  5 11:00:00 2024\nFrom: Sender <s@example.org>\n\
         Subject: Re: a bug\n\nHello.\n-- >8 --\nFrom: A <a@example.org>\nSubject: [PATCH] fix\n\n\
         >From here.\n---\nv2: notes\n---\n{STAT}{DIFF}"
    ));
    assert_eq!(commit.message, "fix\n\nFrom here.");
    assert_eq!((commit.author.as_deref(), commit.id), (Some("A <a@example.org>"), None));
}

#[test]
fn a_cover_letter_is_no_commit_even_with_an_interdiff() {
    let mbox = git_mail("[PATCH 0/1] all", DIFF) + &git_mail("[PATCH 1/1] fix", DIFF);
    assert_eq!(messages(&mbox), ["fix"]);
    let bare: String =
        mbox.split_inclusive('\n').filter(|line| !line.starts_with("From ")).collect();
    assert_eq!(messages(bare), ["fix"]);
}

#[test]
fn a_patch_that_lost_its_diff_is_an_error() {
    assert!(error(git_mail("[PATCH] fix", &format!("---\n{STAT}"))).contains("no diff after it"));
}

#[test]
fn a_zero_hash_is_no_id() {
    assert_eq!(only(git_mail("fix", DIFF).replace(HASH, &"0".repeat(40))).id, None);
}

#[test]
fn the_declared_charset_decodes_the_message() {
    let header = b"Subject: fix\nContent-Type: text/plain; charset=ISO-8859-1\n\ncaf\xe9\n";
    assert_eq!(messages([header, DIFF.as_bytes()].concat()), ["fix\n\ncafé"]);
}

const BASE64_DIFF: &str =
    "Content-Transfer-Encoding: base64\n\nLS0tIGEvYS5jCisrKyBiL2EuYwpAQCAtMSAr\nMSBAQAotYQorYgo=\n";

#[test]
fn a_base64_body_is_decoded() {
    let commit = only(format!("Subject: [PATCH] fix\n{BASE64_DIFF}"));
    assert_eq!((&commit.message[..], commit.files[0].lines().count()), ("fix", 2));
}

#[test]
fn each_attached_patch_is_a_commit() {
    let attached = git_mail("[PATCH] own", DIFF);
    let commits = commits(format!(
        "Subject: fixes\nContent-Type: multipart/mixed; boundary=B\n\n--B\n\nTwo.\n-- \nA\n\
         --B\nContent-Type: text/html\n\n{DIFF}\
         --B\nContent-Type: text/x-patch; name=1.patch\n\n{attached}\
         --B\nContent-Type: application/octet-stream; name=CVE-2099-0001.diff\n{BASE64_DIFF}--B--\n"
    ));
    let found: Vec<_> = commits.iter().map(|c| (&c.message[..], c.file_name.as_deref())).collect();
    assert_eq!(found, [("own", None), ("fixes\n\nTwo.", Some("CVE-2099-0001.diff"))]);
}
