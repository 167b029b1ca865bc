//! A corpus of one project, from its index, its commits and its sources.

use std::fs;

use patchsift_model::corpus::{Sample, Split};
use patchsift_model::{Corpus, Silent};

use crate::patches::RANKER;
use crate::{check_shown, joined, parts, paths, stored};

const PACKED: [&str; 2] = ["commits.jsonl.zst", "sources.jsonl.zst"];

pub(crate) fn check(input: &[u8]) {
    let [index, commits, sources] = parts(input);
    let folder = tempfile::tempdir().unwrap();
    fs::copy(stored("corpus/corpus.json"), folder.path().join("corpus.json")).unwrap();
    let project = folder.path().join("test/project");
    fs::create_dir_all(&project).unwrap();
    fs::write(project.join("index.json"), index).unwrap();
    for (name, lines) in PACKED.into_iter().zip([commits, sources]) {
        fs::write(project.join(name), zstd::bulk::compress(lines, 1).unwrap()).unwrap();
    }
    let corpus = Corpus::open(folder.path()).unwrap();
    _ = corpus.view(Split::Test, Sample::ALL, true, &Silent, |commit| {
        check_shown(&RANKER, &commit);
        paths::check_views(&commit);
    });
}

pub(crate) fn samples() -> Vec<Vec<u8>> {
    let mut projects = fs::read_dir(stored("corpus/validation")).unwrap();
    let project = projects.next().unwrap().unwrap().path();
    let read = |name| fs::read(project.join(name)).unwrap();
    let [commits, sources] = PACKED.map(|name| zstd::decode_all(&read(name)[..]).unwrap());
    vec![joined([&read("index.json"), &commits, &sources])]
}
