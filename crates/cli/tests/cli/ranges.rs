//! Choosing commits by revision, date and path.

use crate::support::Sandbox;

#[test]
fn ranges_mean_what_they_mean_to_git() {
    let sandbox = Sandbox::with_history();
    sandbox.git("-C repo checkout -q -b side v1");
    sandbox.commit("Side", &[("side.c", "a\n")]);
    sandbox.git("-C repo checkout -q -b joined main");
    sandbox.git("-C repo merge -q -m Merge side");
    for range in [
        "v1..v3",
        "v2",
        "main...side",
        "main ^v1",
        "v2^!",
        "joined^@",
        "joined ^v3^@",
        "v3 ^v2^-",
        "--all --not v2",
        "--first-parent joined",
        "--tags",
    ] {
        let mut expected: Vec<String> = sandbox
            .git(&format!("-C repo rev-list --no-merges {range}"))
            .lines()
            .map(Into::into)
            .collect();
        expected.sort();
        let run = sandbox
            .patchsift_with(&["scan", "repo", "--format", "jsonl", "--range", range], b"")
            .exits(0);
        assert_eq!(run.column("commit"), expected, "{range}");
    }
    sandbox.scan("repo").exits(0).says("Read 4 commits; skipped 1 merge.");
}

#[test]
fn a_wrong_range_names_its_cause() {
    let sandbox = Sandbox::with_history();
    sandbox.scan("repo --range v3..v1").fails("use `v1..v3`");
    sandbox.scan("repo --range v1..nope").fails("unknown revision `v1..nope`");
    sandbox.scan("repo --range v1..v3^-1").fails("unknown revision");
    sandbox.scan("repo --range v1:README").fails("names no commit");
    sandbox.scan("repo --range --author=x").fails("not supported");
    sandbox.scan("repo --range v1..v1").fails("no commit was read");
}

#[test]
fn days_are_inclusive() {
    let sandbox = Sandbox::with_history();
    sandbox
        .scan("repo --since 2024-01-02 --until 2024-01-02")
        .exits(0)
        .says("Read 1 commit; skipped 2 outside the dates");
    sandbox.scan("repo --since 2024-01-03 --until 2024-01-02").fails("swap them");
    sandbox.scan("repo --since 01/02/2024").fails("YYYY-MM-DD");
    sandbox.scan("repo --since 2030-01-01").fails("no commit was read");
}

#[test]
fn paths_choose_commits_and_leave_scores_alone() {
    let sandbox = Sandbox::with_history();
    let whole = sandbox.scan("repo");
    for words in [
        "repo --path src",
        "repo --path *.c",
        "repo --exclude README",
        "repo/src",
        "repo/src --path copy.c",
    ] {
        let run = sandbox.scan(words).exits(0).says("Read 2 commits; skipped 1 outside the paths");
        assert_eq!(run.row("Start")["score"], whole.row("Start")["score"]);
    }
    sandbox.scan("repo --path scr").fails("no commit was read");
}

#[test]
fn history_raises_a_score_and_no_range_or_filter_changes_it() {
    let sandbox = Sandbox::with_history();
    sandbox.git("-C repo checkout -q -b side v1");
    (0..3).for_each(|number| _ = sandbox.commit_fix(number));
    sandbox.git("-C repo checkout -q main");
    sandbox.git("-C repo merge -q --no-edit side");
    let last =
        sandbox.commit("Stop early", &[("src/copy1.c", "return;\n"), ("lib/a.c", "int a;\n")]);
    let score =
        |options: &str| sandbox.scan(options).exits(0).row("Stop early")["score"].as_f64().unwrap();
    let whole = score("repo");
    for options in [
        "repo --range HEAD^!",
        "repo --path lib --jobs 1",
        "repo/lib",
        "repo --range=--first-parent",
    ] {
        assert_eq!(score(options), whole, "{options}");
    }
    assert!(
        sandbox
            .patchsift(&format!("explain repo {last}"))
            .exits(0)
            .out
            .contains(&format!("{whole:.3}"))
    );
    sandbox.write("last.patch", sandbox.git("-C repo format-patch -1 --stdout"));
    assert!(score("last.patch") < whole);
}

#[test]
fn a_commit_too_large_to_hold_still_gets_its_past() {
    let sandbox = Sandbox::with_history();
    let large = format!("{}\n", "x".repeat(490)).repeat(590);
    sandbox.commit("Large", &[("src/large.c", &large)]);
    sandbox.write("large.patch", sandbox.git("-C repo format-patch -1 --stdout"));
    let [alone, with_past] =
        ["large.patch", "repo"].map(|input| sandbox.scan(input).exits(0).row("Large"));
    assert_eq!(with_past["files"], alone["files"]);
    assert!(with_past["score"].as_f64() > alone["score"].as_f64());
}
