//! Files and hunks.

use patchsift_commit::{Caps, Content, FileChange, Hunk, LineCounts, LineKind, Status};

use super::*;

fn summary(diff: &str) -> Vec<String> {
    let line = |file: FileChange| {
        let counts = file.counts.map(|c| format!(" +{} -{}", c.added, c.removed));
        let old = file.old_path.map(|old| format!(" from {old}"));
        let (counts, old) = (counts.unwrap_or_default(), old.unwrap_or_default());
        format!("{} {:?} {:?}{counts}{old}", file.path, file.status, file.content)
    };
    only(diff).files.into_iter().map(line).collect()
}

#[test]
fn gits_extended_headers_are_understood() {
    let diff = r#"diff --git a/a.c b/a.c
new file mode 100644
index 0000000..e69de29
diff --git c/b b/b.c i/b b/b.c
new file mode 100644
index 0000000..1111111
--- /dev/null
+++ i/b b/b.c
@@ -0,0 +1 @@
+x
diff --git "a/c\303\251\t\".c" "b/c\303\251\t\".c"
old mode 100644
new mode 100755
diff --git a/a.c b/d.c
similarity index 100%
copy from a.c
copy to d.c
diff --git a/e b/e
index 1111111..2222222 160000
--- a/e
+++ b/e
@@ -1 +1 @@
-Subproject commit 1111111
+Subproject commit 2222222
diff --git a/f f.c b/f f.c
deleted file mode 100644
index 1111111..0000000
Binary files a/f f.c and /dev/null differ
diff --git a/g b/g
deleted file mode 100644
index 1111111..0000000
--- a/g
+++ /dev/null
@@ -1 +0,0 @@
-text
diff --git a/g b/g
new file mode 120000
index 0000000..1111111
--- /dev/null
+++ b/g
@@ -0,0 +1 @@
+target
\ No newline at end of file
"#;
    let expected = [
        "a.c Added Text +0 -0",
        "b b/b.c Added Text +1 -0",
        "cé\t\".c Modified Text +0 -0",
        "d.c Added Text +0 -0 from a.c",
        "e Modified Submodule +1 -1",
        "f f.c Deleted Binary",
        "g Modified Text +1 -1",
    ];
    assert_eq!(summary(diff), expected);
}

#[test]
fn plain_names_lose_only_their_top_folder() {
    for (names, expected) in [
        ("--- src/a.c.orig\n+++ src/a.c", "src/a.c Modified"),
        ("--- a.c\n+++ a.c.new", "a.c Modified"),
        (
            "--- x.orig/src/a.c  2024-03-04 09:00\n+++ x/src/a.c 2024-03-05 09:00",
            "src/a.c Modified",
        ),
        ("Index: x/a.c\n====\n--- /dev/null\n+++ x/a.c", "a.c Added"),
        ("--- x-1/a.c\t1970-01-01 00:00:00\n+++ x-2/a.c\t2024-03-05 09:00:00", "a.c Added"),
        ("--- ../../etc/a.c\n+++ ../../etc/a.c", "etc/a.c Modified"),
    ] {
        assert_eq!(
            summary(&format!("{names}\n@@ -0,0 +1 @@\n+x\n")),
            [format!("{expected} Text +1 -0")]
        );
    }
}

#[test]
fn a_patch_to_a_patch_is_one_file() {
    let inner = git_mail("[PATCH] inner", &format!("---\n{STAT}{DIFF}"));
    let count = inner.lines().count();
    for (marker, range) in [('+', format!("-0,0 +1,{count}")), ('-', format!("-1,{count} +0,0"))] {
        let lines: String = inner.lines().map(|line| format!("{marker}{line}\n")).collect();
        let commit = only(format!("--- a/x.patch\n+++ b/x.patch\n@@ {range} @@\n{lines}"));
        assert_eq!((commit.files.len(), commit.files[0].lines().count()), (1, count));
    }
}

#[test]
fn only_closing_context_may_be_missing() {
    let short = "--- a/a.c\n+++ b/a.c\n@@ -1,4 +1,4 @@\n one\n-old\n+new\n";
    assert_eq!(summary(&format!("{short}-- \n2.47.3\n")), ["a.c Modified Text +1 -1"]);
    assert_eq!(summary(&format!("{short}{}", short.replace("a.c", "b.c"))).len(), 2);
    for (broken, cause) in [
        (short.trim_end().to_owned(), "cut off"),
        (short.replace("+new\n", ""), "cut off"),
        (format!("{short}wrapped\n two\n three\n"), "cut off"),
        (format!("{short} two\n three\n+more\n"), "more changed lines"),
        (format!("{DIFF}words\n@@ -9 +9 @@\n-a\n+b\n"), "name its file"),
        (DIFF[..DIFF.find("@@").unwrap()].to_owned(), "before its first hunk"),
    ] {
        assert!(error(&broken).contains(cause), "{broken}");
    }
}

#[test]
fn a_context_diff_may_leave_out_a_side() {
    let hunks = "***************\n*** 1,2 ****\n--- 1,3 ----\n  a\n+ b\n  c\n\
                 ***************\n*** 8,10 ****\n  d\n- e\n  f\n--- 9,10 ----\n";
    let commit = only(format!("*** a/a.c\n--- b/a.c\n{hunks}"));
    let lines = commit.files[0].lines().map(|line| format!("{}{}", line.kind.marker(), line.text));
    assert_eq!(lines.collect::<String>(), " a+b c d-e f");
    let cut = &hunks[..hunks.find("+ b").unwrap()];
    assert!(error(format!("*** a/a.c\n--- b/a.c\n{cut}")).contains("cut off"));
}

#[test]
fn capping_while_reading_equals_capping_at_the_end() {
    let (mut diff, mut expected) = (String::new(), Commit::default());
    for n in 0..4500_u32 {
        let path = format!("{}{}.c", ["", "tests/"][n as usize % 2], n * 7919 % 4507);
        let added = if n % 97 == 0 { 700 } else { 1 + n % 3 };
        diff += &format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{added} @@\n");
        diff += &"+x\n".repeat(added as usize);
        let mut hunk = Hunk::new(0, 1, "");
        (0..added).for_each(|_| _ = hunk.push(LineKind::Added, "x"));
        expected.files.push(FileChange {
            content: Content::Text,
            counts: Some(LineCounts { added, removed: 0 }),
            hunks: vec![hunk],
            ..FileChange::new(path, Status::Added)
        });
    }
    Caps::SCAN.apply(&mut expected);
    assert!(only(diff) == expected);
}

#[test]
fn a_last_file_whose_hunks_were_deleted_is_no_cut() {
    let header = "diff --git a/b.c b/b.c\nindex 1111111..2222222 100644\n";
    assert_eq!(summary(&format!("{DIFF}{header}-- \n2.39.0\n")), summary(DIFF));
}

#[test]
fn a_file_may_be_named_by_a_space() {
    let empty = "diff --git a/  b/ \nnew file mode 100644\nindex 0000000..e69de29\n";
    assert_eq!(only(format!("{empty}{DIFF}")).files[0].path, " ");
}
