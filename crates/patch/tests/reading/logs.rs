//! What git, hg and svn print.

use super::*;

fn entry(message: &str, rest: &str) -> String {
    let message: String = message.lines().map(|line| format!("    {line}\n")).collect();
    format!(
        "commit {HASH}\nAuthor: bot[bot] <1+bot[bot]@example.org>\n\
         Date:   Tue Mar 5 10:00:00 2024 +0100\n\n{message}\n{rest}\n"
    )
}

#[test]
fn merges_notes_and_signatures_are_passed_over() {
    let combined = "diff --cc a.c\nindex 1,2..3\n--- a/a.c\n+++ b/a.c\n@@@ -1,1 -1,1 +1,1 @@@\n- a\n -b\n++c\n";
    let quoting = format!("[net] two\n\n{DIFF}---\nend");
    let log = [
        entry("merge", combined),
        entry("one", &format!("Notes:\n    CVE-2099-0001\n\n{STAT}{DIFF}"))
            .replace("Author:", "gpg: Signature made\ngpg: Good signature\nAuthor:"),
        entry("empty", ""),
        entry(&quoting, DIFF),
        entry("", DIFF),
    ];
    assert_eq!(messages(log.concat()), ["one", &quoting, ""]);
    assert!(error(entry("merge", combined)).contains("no diff found"));
}

#[test]
fn a_broken_commit_spares_the_rest() {
    let broken = DIFF.replace("-1,2", "-1,9");
    let log = [DIFF, &broken, DIFF].map(|diff| entry("fix", diff));
    let mbox = [DIFF, &broken, DIFF].map(|diff| git_mail("[PATCH] fix", diff));
    for input in [log, mbox] {
        let read: Vec<_> = stream(input.concat().as_bytes()).iter().map(Result::is_ok).collect();
        assert_eq!(read, [true, false, true]);
    }
}

#[test]
fn the_raw_format_gives_both_dates() {
    let commit = only(format!(
        "commit {HASH}\ntree {HASH}\nauthor A <a@example.org> 1709629200 +0100\n\
         committer C <c@example.org> 1709629300 +0100\ngpgsig -----BEGIN\n \n date x\n\n    fix\n\n{DIFF}"
    ));
    assert_eq!((commit.authored, commit.committed), (Some(1_709_629_200), Some(1_709_629_300)));
    assert_eq!((commit.author.as_deref(), &commit.message[..]), (Some("A <a@example.org>"), "fix"));
}

#[test]
fn oneline_logs_give_only_whole_hashes() {
    let commits = commits(format!(
        "0a6149c (HEAD -> main) one\n{DIFF}1234567 merge\n{HASH} two\n{STAT}{DIFF}"
    ));
    let found: Vec<_> = commits.iter().map(|c| (c.id.as_deref(), &c.message[..])).collect();
    assert_eq!(found, [(None, "one"), (Some(HASH), "two")]);
}

#[test]
fn colour_goes_but_an_escape_in_plain_content_stays() {
    let log = entry("fix", DIFF);
    let coloured: String = log.lines().map(|line| format!("\x1b[1;32m{line}\x1b[m\n")).collect();
    assert_eq!(only(coloured), only(&log));
    let commit = only(log.replace("+new", "+\x1b[1m"));
    assert_eq!(commit.files[0].lines().nth(1).unwrap().text, "\x1b[1m");
}

#[test]
fn svn_and_hg_logs_are_read() {
    let rule = "-".repeat(72);
    let svn = format!(
        "{rule}\nr2 | ann | 2024-03-05 10:00:00 +0100 (Tue, 05 Mar 2024) | 3 lines\n\
         Changed paths:\n   M /trunk/a.c\n\nfix\n\nit\n\nIndex: lib-2/a.c\n=====\n\
         --- lib-2/a.c\t(revision 1)\n+++ lib-2/a.c\t(revision 2)\n@@ -1 +1 @@\n-a\n+b\n\n"
    );
    let hg = format!(
        "changeset:   1:20de266670c1\nuser:        ann\ndate:        Tue Mar 05 10:00:00 2024 +0100\n\
         description:\nfix\n\nit\n\n\ndiff -r 1 -r 2 lib-2/a.c\n{}\n",
        "--- a/lib-2/a.c\n+++ b/lib-2/a.c\n@@ -1 +1 @@\n-a\n+b\n"
    );
    for log in [format!("{svn}{svn}{rule}\n"), hg.repeat(2)] {
        let [first, second] = commits(log).try_into().unwrap();
        assert_eq!(first, second);
        assert_eq!((&first.message[..], &first.files[0].path[..]), ("fix\n\nit", "lib-2/a.c"));
        assert_eq!((first.author.as_deref(), first.authored), (Some("ann"), Some(1_709_629_200)));
    }
}
