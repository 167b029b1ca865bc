//! Building corpora.

use serde_json::json;

use crate::support::Sandbox;

const DIFF: &str =
    "diff --git a/a.c b/a.c\n--- a/a.c\n+++ b/a.c\n@@ -1 +1 @@\n-gets(b);\n+fgets(b, 9, stdin);\n";

fn hashes(sandbox: &Sandbox) -> [String; 2] {
    ["v2^{}", "v3"].map(|tag| sandbox.git(&format!("-C repo rev-parse {tag}")).trim().to_owned())
}

#[test]
fn a_label_list_reads_the_same_however_it_was_saved() {
    let sandbox = Sandbox::with_history();
    let [fix, other] = hashes(&sandbox);
    let clean = format!("repo,sha,label\nrepo,{fix},1\nrepo,{other},0\n");
    let untidy = format!(
        "\u{feff}My labels;;\r\n;;\r\nRepo; SHA ;Label\r\nrepo;{};TRUE\r\n\r\nrepo;{};no\r\n",
        fix.to_uppercase(),
        &other[..9]
    );
    let wide: Vec<u8> = format!("\u{feff}{}", clean.replace(',', "\t"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let evaluations =
        [clean.into_bytes(), untidy.into_bytes(), wide].into_iter().enumerate().map(|(n, list)| {
            sandbox.write("labels.csv", list);
            sandbox
                .patchsift(&format!("dataset c{n} --labels labels.csv --split test"))
                .exits(0)
                .says("1 positive, 1 negative");
            sandbox.patchsift(&format!("eval c{n} --format jsonl")).exits(0).out
        });
    let evaluations: Vec<String> = evaluations.collect();
    assert!(evaluations.iter().all(|one| *one == evaluations[0]));
}

#[test]
fn a_wrong_label_list_names_the_line_and_the_column() {
    let sandbox = Sandbox::with_history();
    for (list, words) in [
        ("repo,sha\nrepo,1234567\n", "columns repo, sha, label"),
        ("repo,sha,label\nrepo,1.2E+39,1\n", "line 2: `sha`"),
        ("repo,sha,label\nrepo,1234567,maybe\n", "line 2: `label`"),
        ("repo,sha,label\nrepo,1234567,1\nrepo,1234567,0\n", "line 3"),
        ("repo,sha,label\nrepo,1234567,1\n", "not in the clone"),
        ("repo,sha,label\nabsent,1234567,1\n", "no clone at absent"),
    ] {
        sandbox.write("labels.csv", list);
        sandbox.patchsift("dataset corpus --labels labels.csv").fails(words);
    }
    sandbox.patchsift("dataset repo --labels labels.csv").fails("holds other files");
}

#[test]
fn a_project_list_gives_negatives_and_resumes_without_the_clone() {
    let sandbox = Sandbox::with_history();
    let [fix, _] = hashes(&sandbox);
    sandbox.write("fixes.csv", format!("repo,sha,label,cwes\nme/repo,{fix},fix,CWE-787\n"));
    sandbox.write("projects.csv", "repo,split,language,since\nme/repo,test,C,2024-01-02\n");
    let build = "dataset corpus --labels fixes.csv --projects projects.csv --clones {name}";
    sandbox.patchsift(build).exits(0).says("1 positive, 1 negative");
    std::fs::remove_dir_all(sandbox.path("repo")).unwrap();
    sandbox.patchsift(build).exits(0).says("kept 1 project");

    let row = &sandbox
        .patchsift("eval corpus --format jsonl --threshold medium --plots plots")
        .exits(0)
        .rows()[0];
    assert_eq!((&row["r5"], &row["f1"]), (&json!(1.0), &json!(1.0)));
    let group = &row["recall_by_weakness"][0];
    assert!(group["group"] == "out-of-bounds" && group["fixes"] == 1 && group["recall"] == 1.0);
    assert!(
        std::fs::read_to_string(sandbox.path("plots/recall-by-effort.svg"))
            .unwrap()
            .contains("<polyline")
    );
    sandbox.patchsift("eval corpus --split train").fails("no train split");
    sandbox.write("corpus/corpus.json", r#"{"format":99}"#);
    sandbox.patchsift("eval corpus").fails("upgrade");
}

#[test]
fn patchdb_is_imported() {
    let sandbox = Sandbox::new();
    let record = |category, id, diff| json!({ "category": category, "commit_id": id, "CWE_ID": "NA", "commit_message": "m", "diff_code": diff });
    sandbox.write(
        "db.json",
        json!([record("security", "aaaa", DIFF), record("non-security", "bbbb", DIFF)]).to_string(),
    );
    sandbox.patchsift("dataset corpus --patchdb db.json").exits(0).says("1 positive, 1 negative");
    sandbox.write(
        "db.json",
        json!([record("security", "aaaa", DIFF), record("security", "bbbb", "NA")]).to_string(),
    );
    sandbox.patchsift("dataset corpus --patchdb db.json").fails("record 2: `diff_code`");
}

#[test]
fn spi_db_scores_as_the_same_patch_would() {
    let sandbox = Sandbox::new();
    let cell = DIFF.trim_end().replace('\n', "&&&&");
    sandbox.write(
        "spi.csv",
        format!("commit_msg,patch,vulnerability\nBound it&&&&&&&&It overflows,\"{cell}\",1\n"),
    );
    sandbox.patchsift("dataset corpus --spi-db spi.csv --split test").exits(0).says("1 positive");
    sandbox.write("same.patch", format!("Bound it\n\nIt overflows\n\n{DIFF}"));
    let score = sandbox.scan("same.patch").rows()[0]["score"].as_f64().unwrap();
    for (threshold, recall) in [(score, 1.0), (score.next_up(), 0.0)] {
        assert_eq!(
            sandbox
                .patchsift(&format!("eval corpus --format jsonl --threshold {threshold}"))
                .rows()[0]["recall"],
            recall
        );
    }
    sandbox.write("spi.csv", "commit_msg,patch,vulnerability\nm,not a diff,1\n");
    sandbox.patchsift("dataset corpus --spi-db spi.csv").fails("line 2: `patch`");
}
