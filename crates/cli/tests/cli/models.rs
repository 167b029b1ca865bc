//! Training, bundles and the embedded models.

use crate::support::{EXAMPLES, Sandbox};

/// A corpus in which, against all sense, only changes about parrots are fixes.
fn parrot_corpus() -> Sandbox {
    let sandbox = Sandbox::new();
    for n in 0..60 {
        for (folder, word) in [("fixes", "parrot"), ("others", "overflow")] {
            let patch = format!(
                "Change the {word} {n}\n\n--- a/a.c\n+++ b/a.c\n@@ -1 +1 @@\n-old({n});\n+{word}({n});\n"
            );
            sandbox.write(&format!("{folder}/{n}.patch"), patch);
        }
    }
    sandbox
        .patchsift("dataset corpus --fixes fixes --others others")
        .exits(0)
        .says("60 positive, 60 negative");
    sandbox
}

#[test]
fn training_is_seeded_and_learns_the_users_labels() {
    let sandbox = parrot_corpus();
    sandbox.patchsift("train corpus --out a.model --jobs 1").exits(0);
    sandbox.patchsift("train corpus --out b.model --jobs 3").exits(0);
    let bytes = |name| std::fs::read(sandbox.path(name)).unwrap();
    assert_eq!(bytes("a.model"), bytes("b.model"));

    let rows = sandbox
        .patchsift("eval corpus --model a.model --model fast --format jsonl")
        .exits(0)
        .rows();
    assert!(rows[0]["f1"] == 1.0 && rows[1]["roc_auc"].as_f64().unwrap() < 0.5);
    let card = &sandbox.patchsift("models a.model --format jsonl").exits(0).rows()[0]["card"];
    assert_eq!(card["manifest"]["train"][0]["project"], "fixes + others");
    sandbox.patchsift("train corpus --out absent/a.model").fails("cannot write");
}

#[test]
fn adapting_learns_verdicts_and_keeps_the_old_model_where_they_teach_nothing() {
    let sandbox = parrot_corpus();
    sandbox
        .patchsift("train corpus --adapt --model fast --out a.model")
        .exits(0)
        .says("1.000 after")
        .says("Wrote");
    let adapted = sandbox.patchsift("eval corpus --model a.model --format jsonl").exits(0).rows();
    assert_eq!(adapted[0]["roc_auc"], 1.0);

    let before = std::fs::read(sandbox.path("a.model")).unwrap();
    sandbox
        .patchsift("train corpus --adapt --model a.model --out a.model")
        .exits(0)
        .says("No clear gain");
    assert_eq!(before, std::fs::read(sandbox.path("a.model")).unwrap());
}

#[test]
fn a_cascade_joins_trained_stages() {
    let sandbox = parrot_corpus();
    sandbox.patchsift("train corpus --out a.model").exits(0);
    sandbox
        .patchsift("train corpus --model cascade --stage a.model --stage fast --out b.model")
        .exits(0)
        .says("auc 1.000");
    sandbox
        .patchsift("train corpus --model cascade --stage fast --stage b.model --out c.model")
        .fails("cannot be a cascade");
}

#[test]
fn completions_and_manual_pages_name_the_options() {
    let sandbox = Sandbox::new();
    assert!(sandbox.patchsift("completions bash").exits(0).out.contains("--fail-on"));
    assert!(sandbox.patchsift("man").exits(0).out.contains("patchsift\\-watch"));
    sandbox.patchsift("man pages").exits(0);
    let page = std::fs::read_to_string(sandbox.path("pages/patchsift-watch-run.1")).unwrap();
    assert!(page.contains("webhook"));
}

#[test]
fn a_wrong_model_is_an_error() {
    let sandbox = Sandbox::with_history();
    sandbox.scan("repo --model nope").fails("no model called `nope`");
    sandbox
        .write("cut.model", &include_bytes!("../../../../weights/multisem.safetensors")[..100_000]);
    sandbox.scan("repo --model cut.model").fails("damaged");
}

#[test]
fn every_embedded_model_ranks_a_fix_above_a_typo() {
    let sandbox = Sandbox::new();
    let names = sandbox.patchsift("models --format jsonl").exits(0).column("model");
    assert_eq!(names, ["cascade", "encoder", "espi", "fast", "multisem"]);
    for name in names {
        let run = sandbox
            .patchsift_with(&["scan", EXAMPLES, "--format", "jsonl", "--model", &name], b"")
            .exits(0);
        let score = |subject| run.row(subject)["score"].as_f64().unwrap();
        assert!(
            score("frame: check the name length before copying") > score("README: fix a typo"),
            "{name}"
        );
        let evidence = &run.rows()[0]["evidence"];
        assert!(evidence["words"][0].is_object() || evidence["lines"][0].is_object(), "{name}");
    }
}
