//! The reader as its callers see it. Every fixture is invented.

mod diffs;
mod folders;
mod forms;
mod hostile;
mod logs;
mod mail;

use std::io::Read;
use std::path::{Path, PathBuf};

use patchsift_commit::Commit;

const HASH: &str = "0a6149c12fd626ab9da116e25f04ef4930fc883e";
const DIFF: &str = "diff --git a/a.c b/a.c\nindex 1111111..2222222 100644\n--- a/a.c\n+++ b/a.c\n\
                    @@ -1,2 +1,2 @@\n-old\n+new\n end\n";
const STAT: &str = " a.c | 2 +-\n 1 file changed, 1 insertion(+), 1 deletion(-)\n\n";

fn forms() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/forms")
}

fn form(name: &str) -> Vec<u8> {
    std::fs::read(forms().join(name)).unwrap()
}

fn stream(input: impl Read) -> Vec<Result<Commit, String>> {
    let mut results = Vec::new();
    patchsift_patch::read(input, None, |result| results.push(result.map_err(|e| e.to_string())));
    results
}

fn commits(input: impl AsRef<[u8]>) -> Vec<Commit> {
    stream(input.as_ref()).into_iter().map(Result::unwrap).collect()
}

fn messages(input: impl AsRef<[u8]>) -> Vec<String> {
    commits(input).into_iter().map(|commit| commit.message).collect()
}

fn only(input: impl AsRef<[u8]>) -> Commit {
    let [commit] = commits(input).try_into().unwrap();
    commit
}

fn error(input: impl AsRef<[u8]>) -> String {
    let [result] = stream(input.as_ref()).try_into().unwrap();
    result.unwrap_err()
}

/// What `git format-patch` writes. `rest` follows the header.
fn git_mail(subject: &str, rest: &str) -> String {
    format!(
        "From {HASH} Mon Sep 17 00:00:00 2001\nFrom: A <a@example.org>\n\
         Date: Tue, 5 Mar 2024 10:00:00 +0100\nSubject: {subject}\n\n{rest}-- \n2.47.3\n\n"
    )
}
