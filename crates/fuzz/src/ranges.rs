//! Revisions, in a small history with a merge and tags.

use std::collections::HashSet;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use patchsift_git::{Repository, Selection};
use tempfile::TempDir;

const HISTORY: [(&str, &str); 5] = [
    ("heads/main", ""),
    ("tags/v1", "from :1\n"),
    ("heads/side", "from :1\n"),
    ("heads/main", "from :2\nmerge :3\n"),
    ("remotes/origin/main", "from :4\n"),
];

static REPOSITORY: LazyLock<(Repository, TempDir)> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let git = || {
        let mut command = Command::new("git");
        command.arg("--git-dir").arg(folder.path());
        command
    };
    assert!(git().args(["init", "-q", "--bare", "-b", "main"]).status().unwrap().success());
    let mut import = git().args(["fast-import", "--quiet"]).stdin(Stdio::piped()).spawn().unwrap();
    let mut script = import.stdin.take().unwrap();
    let who = "bot <bot@example.org> 1700000000 +0000";
    for (mark, (name, parents)) in (1..).zip(HISTORY) {
        let file = format!("M 644 inline a.c\ndata 1\n{mark}\n");
        write!(
            script,
            "commit refs/{name}\nmark :{mark}\ncommitter {who}\ndata 3\nFix\n{parents}{file}"
        )
        .unwrap();
    }
    write!(script, "tag v2\nfrom :4\ntagger {who}\ndata 0\n").unwrap();
    drop(script);
    assert!(import.wait().unwrap().success());
    (Repository::discover(folder.path()).unwrap(), folder)
});

pub(crate) fn check(input: &[u8]) {
    let (repository, revisions) = (&REPOSITORY.0, String::from_utf8_lossy(input));
    _ = repository.resolve(&revisions);
    if let Ok(history) = repository.history(&Selection::of(revisions)) {
        let commits = [history.commits, history.merges].concat();
        assert_eq!(repository.held(&commits), commits);
        assert_eq!(HashSet::<_>::from_iter(&commits).len(), commits.len());
    }
}

pub(crate) fn samples() -> Vec<Vec<u8>> {
    let samples = "v1..v2,side...main,main ^v1,HEAD^!,HEAD^2~1,v2^{commit},HEAD^@,HEAD^-1,\
        --all --not side,--branches --tags --remotes,--first-parent origin/main,HEAD^{/Fix},:/Fix,\
        main@{1},@{-1},main@{upstream},@{2 days ago},@{2024-01-01},HEAD:a.c,:0:a.c,v1-2-g1234abc,1234abc,\
        refs/heads/main,v2^{tree},v2^{}";
    samples.split(',').map(Into::into).collect()
}
