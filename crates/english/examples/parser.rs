//! Trains and measures the message parser. `docs/parser.md` has the commands.

use std::io::{self, BufRead, BufWriter, Write};
use std::path::PathBuf;
use std::time::Instant;
use std::{fs, hint};

use anyhow::{Context, Result};
use clap::Parser;
use patchsift_english::training::{Agreement, Corpus, Counts, Settings, train};
use patchsift_english::{MessageGraph, clean};

/// Trains and measures the message parser. A corpus is named as `label.py`'s OUT.
#[derive(Parser)]
enum Command {
    /// Cleans messages from standard input, one JSON string a line
    Clean,
    /// Prints the graph of the message on standard input
    Show,
    /// Trains weights, and prints their agreement on `validation` after each epoch
    Train {
        corpus: String,
        validation: String,
        weights: PathBuf,
        #[arg(long, default_value_t = 12)]
        epochs: usize,
        #[arg(long, default_value_t = 0.002)]
        rate: f32,
        /// The weight of imitating spaCy's context vectors
        #[arg(long, default_value_t = 0.3)]
        imitation: f32,
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Prints how far the weights agree with spaCy
    Agree { corpus: String, weights: PathBuf },
    /// Times the embedded parser: its first message, then the whole corpus
    Time { corpus: String },
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Clean => {
            let mut out = BufWriter::new(io::stdout().lock());
            for line in io::stdin().lock().lines() {
                let message: String = serde_json::from_str(&line?)?;
                writeln!(out, "{}", serde_json::to_string(&clean(&message))?)?;
            }
            out.flush()?;
        }
        Command::Show => {
            print!("{}", MessageGraph::of(&io::read_to_string(io::stdin())?).to_text())
        }
        Command::Train { corpus, validation, weights, epochs, rate, imitation, seed } => {
            let (corpus, validation) = (Corpus::read(&corpus)?, Corpus::read(&validation)?);
            let save = |file: &[u8]| {
                fs::write(&weights, file).with_context(|| format!("cannot write {weights:?}"))
            };
            train(&corpus, Settings { epochs, rate, imitation, seed }, |file| {
                print_agreement(file, &validation)?;
                save(file)
            })?;
        }
        Command::Agree { corpus, weights } => {
            let file = fs::read(&weights).with_context(|| format!("cannot read {weights:?}"))?;
            print_agreement(&file, &Corpus::read(&corpus)?)?;
        }
        Command::Time { corpus } => time(&Corpus::read(&corpus)?),
    }
    Ok(())
}

fn print_agreement(file: &[u8], corpus: &Corpus) -> Result<()> {
    let agreement = Agreement::measure(file, corpus)?;
    let scores = |counts: Counts| {
        let [tokens, uas, las] =
            [counts.same_span, counts.same_head, counts.same_head_and_relation]
                .map(|same| same as f64 / counts.words as f64);
        format!("{} words, tokens {tokens:.4}, UAS {uas:.4}, LAS {las:.4}", counts.words)
    };
    let sentences = agreement.our_sentences + agreement.spacy_sentences;
    println!(
        "all: {}; without punctuation: {}; sentence F1 {:.4}",
        scores(agreement.all),
        scores(agreement.without_punctuation),
        2.0 * agreement.same_sentences as f64 / sentences as f64,
    );
    Ok(())
}

fn time(corpus: &Corpus) {
    let messages: Vec<String> = corpus.texts().collect();
    let start = Instant::now();
    hint::black_box(MessageGraph::of("Load the weights.\n\nCompile the patterns."));
    println!("first message: {:.1?}", start.elapsed());
    let start = Instant::now();
    let words: usize = messages.iter().map(|message| MessageGraph::of(message).words.len()).sum();
    println!("{words} words, {:.0} words a second", words as f64 / start.elapsed().as_secs_f64());
}
