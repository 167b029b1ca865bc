//! Trains a bag-of-words model on invented commits, of which the fixes say "overflow".

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use burn::tensor::Tensor;
use patchsift_model::corpus::{Label, Project, Record, Sample, Split, Viewed};
use patchsift_model::{Bundle, Corpus, Progress, Silent, Training};
use patchsift_neural::{
    Architecture, Compute, Data, Groups, Init, Linear, Network, Parameters, Random, Table,
    TrainerOptions, Weights, dropout, fit, kernels, load, logit,
};
use tempfile::{TempDir, tempdir};

const OVERFLOW: u32 = 9;

#[derive(Debug)]
struct Bag;

struct BagNetwork<B: Compute> {
    words: Table<B>,
    output: Linear<B>,
}

impl Architecture for Bag {
    type View = Vec<u32>;
    type Network<B: Compute> = BagNetwork<B>;
    const COMMITS_PER_PASS: usize = 3;

    fn build<B: Compute>(&self, parameters: &mut Parameters<B>) -> Result<BagNetwork<B>> {
        Ok(BagNetwork {
            words: parameters.table("words", [10, 8], Init::Spread(0.1))?,
            output: parameters.linear("output", 8, 1)?,
        })
    }

    fn length(view: &Vec<u32>) -> usize {
        view.len()
    }
}

impl<B: Compute> Network<B> for BagNetwork<B> {
    type View = Vec<u32>;

    fn logits(&self, views: &[&Vec<u32>], random: Option<&mut Random>) -> Tensor<B, 2> {
        let bags: Groups = views.iter().map(|view| view.iter().copied()).collect();
        self.output.forward(dropout(kernels::tanh(self.words.sums(bags)), 0.1, random))
    }
}

fn data(commits: u32, pooled: bool) -> Data<Vec<u32>> {
    let row = |n: u32| {
        let label = if n.is_multiple_of(2) { Label::Fix } else { Label::Other };
        let words = (0..n % 3).chain([n % 7]).chain(label.is_positive().then_some(OVERFLOW));
        (Record { id: n.to_string(), label, silent: false, cwes: vec![] }, words.collect())
    };
    let split = |split| {
        let project = Project { name: "toy".into(), split, language: None, pooled };
        vec![Viewed { project, rows: (0..commits).map(row).collect() }]
    };
    Data { train: split(Split::Train), validation: split(Split::Validation) }
}

fn options() -> TrainerOptions {
    let (epochs, patience, batch_size, epoch_negatives) = (9, 2, 8, 16);
    let quick = TrainerOptions { learning_rate: 0.05, checkpoint_every: 0, ..Default::default() };
    TrainerOptions { epochs, patience, batch_size, epoch_negatives, ..quick }
}

fn train(
    folder: &TempDir,
    data: &Data<Vec<u32>>,
    options: &TrainerOptions,
    seed: u64,
    progress: &dyn Progress,
) -> Result<Weights> {
    let corpus = &Corpus::open_or_create(&folder.path().join("corpus"))?;
    let (checkpoint, all) = (&folder.path().join("checkpoint"), Sample::ALL);
    let training = Training { corpus, train: all, validation: all, seed, checkpoint, progress };
    fit(&Bag, data, options, training)
}

#[derive(Default)]
struct Notes(Mutex<Vec<String>>);

impl Progress for Notes {
    fn note(&self, line: &str) {
        self.0.lock().unwrap().push(line.into());
    }
}

/// Stands in for a kill, after this many reports.
struct Fuse(AtomicUsize);

impl Progress for Fuse {
    fn advance(&self, _: usize) {
        assert!(self.0.fetch_sub(1, Ordering::Relaxed) != 1, "killed");
    }
}

#[test]
fn it_learns_stops_early_and_keeps_the_best_epoch() {
    let (data, notes) = (data(48, false), Notes::default());
    let weights = train(&tempdir().unwrap(), &data, &options(), 1, &notes).unwrap();
    let notes = notes.0.into_inner().unwrap();
    let best = 1 + notes.iter().position(|note| note.contains("accuracy 1.000")).unwrap();
    assert_eq!(notes[best + 2..], [format!("keeping epoch {best}")]);
    let until_best = TrainerOptions { epochs: best, ..options() };
    assert_eq!(train(&tempdir().unwrap(), &data, &until_best, 1, &Silent).unwrap(), weights);

    let mut bundle = Bundle::new("bag", &()).unwrap();
    weights.store(&mut bundle);
    let network = load(&Bag, &bundle).unwrap();
    assert!(logit(&network, &vec![3, OVERFLOW]) > 0.0 && logit(&network, &vec![3]) < 0.0);
}

#[test]
fn a_killed_run_resumes_to_the_same_state() {
    let data = data(48, true);
    let finish = |folder: &TempDir, seed| {
        train(folder, &data, &options(), seed, &Silent).unwrap();
        std::fs::read(folder.path().join("checkpoint")).unwrap()
    };
    let unbroken = finish(&tempdir().unwrap(), 1);
    // In the first epoch, in its validation and in the second epoch.
    for reports in [2, 9, 24] {
        let (folder, fuse) = (tempdir().unwrap(), Fuse(reports.into()));
        let killed = AssertUnwindSafe(|| train(&folder, &data, &options(), 1, &fuse));
        assert!(catch_unwind(killed).is_err());
        assert!(folder.path().join("checkpoint").exists());
        assert!(finish(&folder, 1) == unbroken, "after {reports} reports");
    }
    assert!(finish(&tempdir().unwrap(), 2) != unbroken);
}

#[test]
fn the_number_of_threads_does_not_matter() {
    let on_threads = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| train(&tempdir().unwrap(), &data(48, true), &options(), 1, &Silent))
    };
    assert_eq!(on_threads(1).unwrap(), on_threads(3).unwrap());
}

#[test]
fn a_checkpoint_of_other_options_or_data_is_refused() {
    let (folder, first) = (tempdir().unwrap(), data(8, false));
    train(&folder, &first, &options(), 1, &Silent).unwrap();
    let mut edited = data(8, false);
    edited.train[0].rows[0].1.push(1);
    let slower = TrainerOptions { learning_rate: 0.01, ..options() };
    for (data, options, seed) in
        [(&edited, options(), 1), (&first, slower, 1), (&first, options(), 2)]
    {
        let error = train(&folder, data, &options, seed, &Silent).unwrap_err();
        assert!(format!("{error:#}").contains("other options or other data"), "{error:#}");
    }
}

#[test]
fn unusable_options_and_data_are_named() {
    let error =
        |data, options| train(&tempdir().unwrap(), &data, &options, 1, &Silent).unwrap_err();
    let no_batch = TrainerOptions { batch_size: 0, ..options() };
    assert!(error(data(8, false), no_batch).to_string().contains("--batch-size"));
    assert!(error(data(1, false), options()).to_string().contains("both fixes and other"));
}
