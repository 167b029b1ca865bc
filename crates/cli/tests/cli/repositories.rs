//! Every kind of repository, and what commits can hold.

use serde_json::json;

use crate::support::{CHECKED, FIX, Sandbox};

#[test]
fn the_fix_ranks_first_with_its_line_counts() {
    let run = Sandbox::with_history().scan("repo").exits(0).says("Read 3 commits; skipped none.");
    let best = &run.rows()[0];
    assert_eq!(
        (&best["subject"], &best["schema"], &best["model"]),
        (&json!(FIX), &json!(1), &json!("cascade"))
    );
    let file = &best["files"][0];
    assert_eq!(
        (&file["path"], &file["added"], &file["removed"]),
        (&json!("src/copy.c"), &json!(2), &json!(0))
    );
}

#[test]
fn bare_clones_worktrees_and_git_folders_score_alike() {
    let sandbox = Sandbox::with_history();
    sandbox.git("clone -q --bare repo bare.git");
    sandbox.git("-C repo worktree add -q --detach ../tree");
    let expected = sandbox.scan("repo").row(FIX)["score"].clone();
    for input in ["bare.git", "tree", "repo/.git"] {
        assert_eq!(sandbox.scan(input).exits(0).says("Read 3 commits").row(FIX)["score"], expected);
    }
}

#[test]
fn sha256_and_reftable_repositories_are_read() {
    for (option, digits) in [("--object-format=sha256", 64), ("--ref-format=reftable", 40)] {
        let sandbox = Sandbox::new();
        if digits == 40 && !sandbox.has_reftables() {
            continue;
        }
        sandbox.git(&format!("init -q {option} repo"));
        sandbox.add_history();
        let run = sandbox.scan("repo --range v1..").exits(0).says("Read 2 commits");
        assert_eq!(run.row(FIX)["commit"].as_str().unwrap().len(), digits);
        sandbox.scan("repo --range v9").fails("unknown revision");
    }
}

#[test]
fn a_shallow_boundary_is_marked_and_not_a_giant_addition() {
    let sandbox = Sandbox::with_history();
    sandbox.git(&format!("clone -q --depth 2 {} shallow", sandbox.url("repo")));
    let boundary = sandbox.scan("shallow").exits(3).says("shallow").row(FIX);
    assert_eq!((&boundary["incomplete"], &boundary["files"]), (&json!(true), &json!([])));
    sandbox.scan("shallow --range HEAD~1..").exits(0);
}

#[test]
fn what_a_partial_clone_lacks_is_marked_and_not_fetched() {
    let sandbox = Sandbox::with_history();
    sandbox.git("-C repo config uploadpack.allowFilter true");
    for (name, filter) in [("blobless", "blob:none"), ("treeless", "tree:0")] {
        sandbox.git(&format!("clone -q --bare --filter={filter} {} {name}", sandbox.url("repo")));
        let objects = || sandbox.git(&format!("-C {name} count-objects -v"));
        let before = objects();
        assert_eq!(sandbox.scan(name).exits(3).row(FIX)["incomplete"], true);
        assert_eq!(objects(), before);
    }
    let file = &sandbox.scan("blobless").row(FIX)["files"][0];
    assert_eq!((&file["content"], &file["added"]), (&json!("missing"), &json!(null)));
}

#[test]
fn a_url_is_cloned_and_then_updated() {
    let sandbox = Sandbox::with_history();
    let url = sandbox.url("repo");
    sandbox.scan(&url).exits(0).says("Read 3 commits");
    sandbox.git("-C repo branch -m trunk");
    sandbox.commit("Later", &[("a.c", "a\n")]);
    sandbox.scan(&url).exits(0).says("Read 4 commits");
    std::fs::remove_dir_all(sandbox.path("repo")).unwrap();
    sandbox.scan(&url).fails("could not update");
    sandbox.scan(&sandbox.url("absent")).fails("could not clone");
}

#[test]
fn renames_submodules_binaries_and_odd_messages_are_read() {
    let sandbox = Sandbox::with_history();
    sandbox.git("-C repo mv src/copy.c src/moved.c");
    sandbox
        .commit("Move", &[("src/moved.c", &format!("{CHECKED}/* end */\n")), ("blob", "\0\x01")]);
    sandbox.commit("", &[("é \"x\".c", "x\n")]);
    sandbox.git("-C repo config i18n.commitEncoding ISO-8859-1");
    sandbox.commit(b"Caf\xe9", &[]);
    sandbox
        .git(&format!("-C repo update-index --add --cacheinfo 160000,{},vendor", "1".repeat(40)));
    sandbox.git("-C repo commit -q -m Submodule");

    let run = sandbox.scan("repo").exits(0);
    let files = &run.row("Move")["files"];
    assert_eq!(
        (&files[0]["content"], &files[1]["old_path"], &files[1]["added"]),
        (&json!("binary"), &json!("src/copy.c"), &json!(1))
    );
    assert_eq!(run.row("")["files"][0]["path"], "é \"x\".c");
    assert_eq!(run.row("Café")["files"], json!([]));
    assert_eq!(run.row("Submodule")["files"][0]["content"], "submodule");
}

#[test]
fn a_giant_commit_is_read_code_first_and_marked() {
    let sandbox = Sandbox::with_history();
    (0..60).for_each(|n| sandbox.write(&format!("repo/docs/{n}.md"), format!("{n}\n")));
    sandbox
        .commit("Giant", &[("z.c", &"x();\n".repeat(5000)), ("app.min.js", &"x".repeat(100_000))]);
    let row = sandbox.scan("repo").exits(0).says("1 truncated").row("Giant");
    let files = row["files"].as_array().unwrap();
    assert_eq!((&row["truncated"], files.len()), (&json!(true), 62));
    assert_eq!((&files[0]["added"], &files[61]["added"]), (&json!(null), &json!(5000)));
}

#[test]
fn empty_and_broken_repositories_are_errors() {
    let sandbox = Sandbox::with_history();
    sandbox.git("init -q empty");
    sandbox.scan("empty").fails("no commits");
    sandbox.write("repo/inner/.git/HEAD", "rubbish");
    sandbox.scan("repo/inner").fails("cannot open the repository");
    sandbox.scan("absent").fails("absent: no such file");

    let blob = sandbox.git("-C repo rev-parse HEAD:README");
    let object = format!("repo/.git/objects/{}/{}", &blob[..2], blob[2..].trim());
    std::fs::remove_file(sandbox.path(&object)).unwrap();
    sandbox.write(&object, "rubbish");
    assert_eq!(sandbox.scan("repo").exits(3).says("git fsck").rows().len(), 2);
}

#[test]
fn packed_delta_chains_read_as_loose_objects_do() {
    let sandbox = Sandbox::with_history();
    for last in 100..130 {
        let lines: String =
            (0..last).map(|n| format!("check_{}({n});\n", n * last % 97 / 90)).collect();
        sandbox.commit(format!("Check up to {last}"), &[("src/long.c", &lines)]);
    }
    let loose = sandbox.scan("repo").exits(0).out;
    for offsets in [true, false] {
        sandbox.git(&format!("-C repo -c repack.useDeltaBaseOffset={offsets} repack -adfq"));
        assert_eq!(sandbox.scan("repo").exits(0).out, loose);
    }
}
