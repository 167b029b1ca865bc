//! Trains a tiny MultiSEM on invented commits, and scores ordinary and odd ones with it.

use std::sync::LazyLock;

use patchsift_commit::{Commit, Content, FileChange, Hunk, LineKind, Status};
use patchsift_model::corpus::{Label, Project, Record, Sample, Split};
use patchsift_model::{Bundle, Corpus, Model, Silent, Training};
use patchsift_multisem::view::{Mark, View};
use patchsift_multisem::{Options, load, train};
use patchsift_neural::TrainerOptions;

const CHECK: &str = "if (size > limit) return;";
const OTHER: &str = "draw(frame, colour);";

static WHOLE: LazyLock<Bundle> = LazyLock::new(|| trained(&tiny()).unwrap());

fn file(path: &str, lines: &[(LineKind, &str)]) -> FileChange {
    let mut hunk = Hunk::new(10, 20, "");
    for (kind, text) in lines {
        hunk.push(*kind, text);
    }
    let file = FileChange::new(path.into(), Status::Modified);
    FileChange { content: Content::Text, hunks: vec![hunk], ..file }
}

fn commit(message: &str, added: &str) -> Commit {
    let files = vec![file("a.c", &[(LineKind::Added, added)])];
    Commit { message: message.into(), files, ..Commit::default() }
}

fn tiny() -> Options {
    Options { embedding_size: 8, filters: 4, window: 4, dropout: 0.05, ..Options::default() }
}

fn trained(options: &Options) -> anyhow::Result<Bundle> {
    let folder = tempfile::tempdir()?;
    let corpus = &Corpus::open_or_create(&folder.path().join("corpus"))?;
    for (split, count) in [(Split::Train, 32), (Split::Validation, 2)] {
        let project = Project { name: "toy".into(), split, language: None, pooled: false };
        let mut writer = corpus.writer(project)?;
        let kinds = [(Label::Fix, "stop overflow", CHECK), (Label::Other, "add colours", OTHER)];
        for (n, (label, message, added)) in kinds.into_iter().cycle().take(count).enumerate() {
            let record = Record { id: n.to_string(), label, silent: false, cwes: vec![] };
            writer.push(record, &commit(message, added))?;
        }
        writer.finish()?;
    }
    let trainer =
        TrainerOptions { epochs: 2, batch_size: 2, learning_rate: 0.02, ..Default::default() };
    let (checkpoint, all) = (&folder.path().join("checkpoint"), Sample::ALL);
    let training =
        Training { corpus, train: all, validation: all, seed: 1, checkpoint, progress: &Silent };
    Bundle::from_bytes(train(options, &trainer, training)?.to_bytes()?)
}

#[test]
fn each_level_learns_alone_and_a_dropped_level_is_not_read() {
    for [no_tokens, no_lines, no_description] in
        [[false, true, true], [true, false, true], [true, true, false]]
    {
        let options = Options { no_tokens, no_lines, no_description, ..tiny() };
        let model = load(&trained(&options).unwrap()).unwrap();
        let logit = |message, added| model.judge(&commit(message, added)).logit;
        let (fix, other) = (logit("stop overflow", CHECK), logit("add colours", OTHER));
        assert!(fix > 0.0 && other < 0.0, "{options:?}: {fix}, {other}");
        assert_eq!(logit("stop overflow", OTHER), if no_description { other } else { fix });
    }
}

#[test]
fn empty_and_huge_commits_get_a_score() {
    let model = load(&WHOLE).unwrap();
    let long = |lines| {
        let files = vec![file("a.c", &vec![(LineKind::Added, CHECK); lines])];
        Commit { message: "é ".repeat(lines), files, ..Commit::default() }
    };
    let no_diff = Commit { message: "stop overflow".into(), ..Commit::default() };
    for commit in [Commit::default(), commit("", CHECK), no_diff, commit("\0", "\u{c}")] {
        assert!(model.judge(&commit).logit.is_finite());
    }
    // Nothing past the caps is read.
    assert_eq!(model.judge(&long(100_000)), model.judge(&long(1000)));
}

#[test]
fn advisory_ids_names_and_hashes_are_hidden() {
    let model = load(&WHOLE).unwrap();
    let message = "stop CVE-2099-0001 0123abcd\nSigned-off-by: A B\n(cherry picked from commit 1)";
    let loud = commit(message, "limit; // GHSA-aaaa-bbbb-cccc");
    assert_eq!(model.judge(&loud), model.judge(&commit("stop", "limit; //")));
}

#[test]
fn a_view_puts_code_first_and_points_back_at_its_source() {
    let text = "maxSize = 64; // CVE-2099-0001 é";
    let test = file("tests/a.c", &[(LineKind::Removed, "old"), (LineKind::Added, "new")]);
    let code = file("z.c", &[(LineKind::Context, " "), (LineKind::Removed, text)]);
    let view = View::of(&Commit { files: vec![test, code], ..Commit::default() }, &tiny());
    let places: Vec<_> = view.lines.iter().map(|l| (l.mark, l.file, l.number)).collect();
    let expected = [
        (Mark::Message, None, None),
        (Mark::Summary, None, None),
        (Mark::Path, Some(1), None),
        (Mark::Removed, Some(1), Some(11)),
        (Mark::Path, Some(0), None),
        (Mark::Test, Some(0), Some(20)),
    ];
    assert_eq!(places, expected);
    let (words, sources): (Vec<_>, Vec<_>) =
        view.words(&view.lines[3]).map(|(word, source)| (word, &text[source])).unzip();
    assert_eq!(words, ["<line>", "max", "size", "=", "<number>", ";", "//", "é"]);
    assert_eq!(sources, ["", "max", "Size", "=", "64", ";", "//", "é"]);
}

#[test]
fn unusable_options_and_settings_are_refused() {
    let refusal = |options| trained(&options).unwrap_err().to_string();
    assert!(refusal(Options { kernels: vec![2], ..tiny() }).contains("--kernels"));
    let nothing = Options { no_tokens: true, no_lines: true, no_description: true, ..tiny() };
    assert!(refusal(nothing).contains("nothing is left"));

    for (setting, value, cause) in [("window", 0, "--window"), ("filters", 5, "shape")] {
        let mut bundle = WHOLE.clone();
        bundle.card.settings[setting] = value.into();
        let error = load(&bundle).err().unwrap();
        assert!(format!("{error:#}").contains(cause), "{error:#}");
    }
}
