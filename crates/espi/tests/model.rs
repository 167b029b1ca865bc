//! Trains on a small invented corpus, then scores and explains commits through the public interface.

use patchsift_commit::{Commit, FileChange, Hunk, LineKind, Status};
use patchsift_espi::{KIND, Options, Views};
use patchsift_model::corpus::{Label, Project, Record, Sample, Split};
use patchsift_model::{Bundle, Corpus, Model, Silent, Training};
use patchsift_neural::TrainerOptions;

const FIX: (&str, &str) = ("Reject overflow", "if (n) abort();");
const CHORE: (&str, &str) = ("Add logging", "log(n);");

fn commit(path: &str, (message, added): (&str, &str)) -> Commit {
    let mut hunk = Hunk::new(7, 7, "");
    hunk.push(LineKind::Context, "int f() {");
    added.lines().for_each(|line| _ = hunk.push(LineKind::Added, line));
    hunk.push(LineKind::Context, "}");
    let file = FileChange { hunks: vec![hunk], ..FileChange::new(path.into(), Status::Modified) };
    Commit { message: message.into(), files: vec![file], ..Commit::default() }
}

fn train(options: Options) -> anyhow::Result<Bundle> {
    let folder = tempfile::tempdir()?;
    let corpus = Corpus::open_or_create(&folder.path().join("corpus"))?;
    for (split, commits) in [(Split::Train, 8), (Split::Validation, 2)] {
        let mut writer =
            corpus.writer(Project { name: "p".into(), split, language: None, pooled: false })?;
        for (id, (label, change)) in
            [(Label::Fix, FIX), (Label::Other, CHORE)].into_iter().cycle().take(commits).enumerate()
        {
            let record = Record { id: id.to_string(), label, silent: false, cwes: vec![] };
            writer.push(record, &commit("a.c", change))?;
        }
        writer.finish()?;
    }
    let checkpoint = &folder.path().join("checkpoint");
    let training = Training {
        corpus: &corpus,
        train: Sample::ALL,
        validation: Sample::ALL,
        seed: 1,
        checkpoint,
        progress: &Silent,
    };
    let trainer = TrainerOptions { epochs: 1, batch_size: 4, ..TrainerOptions::default() };
    let bundle = patchsift_espi::train(&Options { paths: 6, ..options }, &trainer, training)?;
    Bundle::from_bytes(bundle.to_bytes()?)
}

#[test]
fn each_encoder_learns_alone_and_ignores_the_other_input() {
    let mixed = commit("a.c", (FIX.0, CHORE.1));
    for (options, reads_as) in [
        (Options { code_only: true, ..Options::default() }, CHORE),
        (Options { message_only: true, ..Options::default() }, FIX),
    ] {
        let model = patchsift_espi::load(&train(options).unwrap()).unwrap();
        let logit = |change| model.judge(&commit("a.c", change)).logit;
        assert!(logit(FIX) > logit(CHORE));
        assert_eq!(model.judge(&mixed).logit, logit(reads_as));
    }
}

#[test]
fn odd_commits_get_a_score_and_a_note() {
    let model = patchsift_espi::load(&train(Options::default()).unwrap()).unwrap();
    let deep = format!("n =\n{}1;", format!("{}\n", "-(".repeat(200)).repeat(40));
    for (commit, note) in [
        (commit("a.c", FIX), ""),
        (commit("a.c", ("", &deep)), ""),
        (commit("a.zig", FIX), "message alone"),
        (commit("README.md", ("修复缓冲区溢出", "x")), "message alone"),
        (Commit::default(), "nothing to score"),
    ] {
        let judgement = model.judge(&commit);
        assert!(judgement.logit.is_finite());
        assert_eq!(judgement.note.is_some_and(|given| given.contains(note)), !note.is_empty());
        assert_eq!(judgement, model.judge(&commit));
    }
}

#[test]
fn bad_options_and_bundles_are_refused() {
    let error = |options| train(options).unwrap_err().to_string();
    assert!(error(Options { ratio: f64::NAN, ..Options::default() }).contains("--ratio"));
    assert!(
        error(Options { no_context: true, no_changes: true, ..Options::default() })
            .contains("no paths")
    );
    for options in [Options::default(), Options { hops: usize::MAX, ..Options::default() }] {
        let refusal = patchsift_espi::load(&Bundle::new(KIND, &options).unwrap()).err().unwrap();
        assert!(refusal.to_string().contains("train it again"));
    }
}

#[test]
fn views_show_functions_paths_and_the_graph() {
    let views = Views::of(&commit("a.c", FIX));
    assert_eq!(
        views.functions_text(),
        "a.c:7 f (C, after)\n     7   int f() {\n     8 + if (n) abort();\n     9   }\n"
    );
    assert_eq!(views.paths_text().lines().count(), 1 + 3 * 2 + 3 * 2);
    assert!(views.paths_text().contains(
        "within-changes  if:8  [if if_statement parenthesized_expression identifier]  n:8"
    ));
    let json = serde_json::to_value(&views).unwrap();
    assert_eq!(json["graph"]["tokens"], serde_json::json!(["reject", "overflow"]));
    assert_eq!(json["paths"][0]["start"]["subtokens"], serde_json::json!(["<added>", "if"]));
}

#[test]
fn dot_labels_cannot_break_out_of_their_quotes() {
    let dot = Views::of(&commit("a\"\n.c", ("", r#"n = 1; /* "]; evil \ */"#))).paths_dot();
    assert!(dot.contains(r#"/* \"]; evil \\"#));
    for line in dot.lines() {
        assert!(
            line.replace(r"\\", "").replace("\\\"", "").matches('"').count() % 2 == 0,
            "{line}"
        );
    }
}
