//! Patches as input, alone and beside repositories.

use serde_json::json;

use crate::support::{EXAMPLES, Run, Sandbox};

fn scores(run: &Run) -> Vec<(String, f64)> {
    let mut scores: Vec<_> = run
        .rows()
        .iter()
        .map(|row| (row["commit"].to_string(), row["score"].as_f64().unwrap()))
        .collect();
    scores.sort_by(|a, b| a.0.cmp(&b.0));
    scores
}

#[test]
fn fast_scores_a_commit_alike_from_any_source_on_any_threads() {
    let sandbox = Sandbox::with_history();
    let numbered = |changed: usize| {
        (0..900)
            .map(|n| format!("{}line_{n}();\n", if n % changed == 5 { "\t" } else { "" }))
            .collect::<String>()
    };
    sandbox.commit(
        "Add\n\n\tA long file.  ",
        &[("long.c", &numbered(1000)), ("tests/a.c", "check();\r\n"), ("a.svg", "<svg/>")],
    );
    sandbox.commit("Indent\nsome lines", &[("long.c", &numbered(300)), ("Cargo.lock", "a\n")]);
    sandbox.git("-C repo mv long.c longer.c");
    sandbox.commit("Move", &[("longer.c", &numbered(200))]);
    let expected = scores(&sandbox.scan("repo --jobs 1 --model fast").exits(0));

    sandbox.git("-C repo format-patch -q --root -o ../folder");
    assert_eq!(scores(&sandbox.scan("folder --jobs 3 --model fast").exits(0)), expected);
    assert_eq!(scores(&sandbox.scan("repo --jobs 3 --model fast").exits(0)), expected);
    let log = sandbox.git("-C repo log -p --color");
    assert_eq!(
        scores(
            &sandbox
                .patchsift_with(
                    &["scan", "-", "--format", "jsonl", "--model", "fast"],
                    log.as_bytes()
                )
                .exits(0)
        ),
        expected
    );
}

#[test]
fn the_examples_put_the_three_fixes_first() {
    let run = Sandbox::new().patchsift_with(&["scan", EXAMPLES, "--format", "jsonl"], b"").exits(0);
    let mut best: Vec<_> = run.rows()[..3]
        .iter()
        .map(|row| row["files"][0]["path"].as_str().unwrap().to_owned())
        .collect();
    best.sort();
    assert_eq!(best, ["src/frame.c", "web/files.py", "web/results.js"]);
    let bump = run.row("Bump zipper from 1.4.0 to 1.4.2");
    assert_eq!((&bump["confidence"], &bump["claims_fix"]), (&json!("low"), &json!(false)));
    assert_eq!(bump["advisories"], json!([{ "id": "CVE-2099-0002", "found_in": "message" }]));
}

#[test]
fn a_file_name_can_name_the_advisory() {
    let sandbox = Sandbox::with_history();
    let diff = sandbox.git("-C repo diff v1 v2");
    sandbox.write("plain.patch", &diff);
    sandbox.write("CVE-2099-0007.patch", &diff);
    let rows = sandbox.scan("plain.patch CVE-2099-0007.patch").exits(0).rows();
    assert_eq!(rows[0]["advisories"], json!([{ "id": "CVE-2099-0007", "found_in": "file-name" }]));
    assert!(rows[0]["score"].as_f64() > rows[1]["score"].as_f64() && rows[0]["commit"].is_null());
}

#[test]
fn one_bad_input_stops_no_other() {
    let sandbox = Sandbox::with_history();
    sandbox.write("empty.patch", "");
    sandbox.scan("empty.patch").fails("empty.patch");
    assert_eq!(
        sandbox
            .scan("empty.patch absent repo")
            .exits(3)
            .says("2 that could not be read")
            .rows()
            .len(),
        3
    );
    sandbox.patchsift_with(&["scan", EXAMPLES, "--range", "v1"], b"").fails("leave out --range");
    std::fs::create_dir(sandbox.path("nothing")).unwrap();
    sandbox.scan("nothing").fails("nothing");
}

#[test]
fn fail_on_sets_the_exit_status() {
    let sandbox = Sandbox::with_history();
    sandbox.scan("repo --fail-on high").exits(1);
    sandbox.scan("repo absent --fail-on high").exits(1);
    sandbox.scan("repo --range v2..v3 --fail-on medium").exits(0);
}
