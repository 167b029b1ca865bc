//! Releases, follow-ups, reverts and copies.

use serde_json::json;

use crate::support::{CHECKED, FIX, Sandbox};

#[test]
fn the_first_release_goes_by_history_and_pattern() {
    let sandbox = Sandbox::with_history();
    sandbox.git("-C repo tag v10 v3");
    sandbox.git("-C repo tag v2.0-rc1 v2");
    sandbox.commit("Unreleased", &[]);
    let run = sandbox.scan("repo").exits(0);
    assert_eq!(
        (&run.row(FIX)["release"], &run.row("Unreleased")["release"]),
        (&json!("v2"), &json!(null))
    );
    assert_eq!(sandbox.scan("repo --tag-pattern v1*").row(FIX)["release"], "v10");
    sandbox.scan("repo --tag-pattern x*").exits(3).says("no tag matches");
}

#[test]
fn follow_ups_and_reverts_are_found_beyond_the_range() {
    let sandbox = Sandbox::with_history();
    let fix = sandbox.commit("Bound the read\n\nCloses #4321", &[("b.c", "b();\n")]);
    let by_hash =
        sandbox.commit(format!("Mend\n\nFollow-up to {}", &fix[..8]), &[("c.c", "c();\n")]);
    let by_ticket = sandbox.commit("Mend again, see #4321", &[("d.c", "d();\n")]);
    let revert = sandbox.commit(format!("Undo\n\nThis reverts commit {fix}."), &[("b.c", "")]);
    let row = sandbox.scan(&format!("repo --range {fix}^!")).exits(0).row("Bound the read");
    let found: Vec<_> = row["follow_ups"]
        .as_array()
        .unwrap()
        .iter()
        .map(|later| (later["commit"].clone(), later["kind"].clone()))
        .collect();
    assert_eq!(
        found,
        [
            (json!(by_hash), json!("follow-up")),
            (json!(by_ticket), json!("follow-up")),
            (json!(revert), json!("revert"))
        ]
    );

    let hashes = sandbox
        .patchsift(&format!("scan repo --range {fix}^! --format hashes"))
        .exits(0)
        .says("upstream reverted");
    assert_eq!(hashes.out.lines().collect::<Vec<_>>(), [fix, by_hash, by_ticket]);
}

#[test]
fn copies_across_branches_are_shown_as_one() {
    let sandbox = Sandbox::with_history();
    sandbox.git("-C repo checkout -q -b stable v1");
    let copy = sandbox.commit(format!("[1.x] {FIX}"), &[("src/copy.c", CHECKED)]);
    let listed = sandbox.patchsift("scan repo --range --branches --format jsonl").exits(0);
    assert!(listed.rows().len() == 3 && !listed.column("commit").contains(&copy));
    let all = sandbox.scan("repo --range --branches");
    assert_eq!(all.row(&format!("[1.x] {FIX}"))["duplicate_of"], all.row(FIX)["commit"]);
}
