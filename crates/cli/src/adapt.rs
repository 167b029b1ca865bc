//! `patchsift train --adapt`.

use std::path::Path;

use anyhow::Result;
use patchsift::adapt::{Adapted, adapt};
use patchsift::dataset::{Builder, Clones};
use patchsift::{Tally, registry};
use patchsift_model::corpus::Split;
use patchsift_model::{Corpus, write_atomically};

use crate::progress::Bar;
use crate::{Exit, print};

pub fn run(verdicts: &Path, model: &str, out: &Path, seed: u64) -> Result<Exit> {
    let (base, bar, scratch) = (registry::bundle(model)?, Bar::new(), tempfile::tempdir()?);
    let (corpus, tally) = if verdicts.is_dir() {
        (Corpus::open(verdicts)?, Tally::default())
    } else {
        let corpus = Corpus::open_or_create(scratch.path())?;
        let builder = Builder::new(corpus.clone(), Some(Split::Train), &bar);
        builder.add_labelled(verdicts, None, &Clones { place: None, negatives: 0 })?;
        (corpus, builder.finish().tally)
    };
    print::failures(&tally);
    let Adapted { bundle, fixes, others, auc: [before, after] } =
        adapt(&base, &corpus, seed, &bar)?;
    drop(bar);

    print::remark(format_args!(
        "AUC on held-out verdicts ({fixes} fixes, {others} others): {before:.3} before, {after:.3} after, a gain of {:+.3}.",
        after - before
    ));
    let place = out.display();
    match bundle {
        Some(bundle) => {
            write_atomically(out, &bundle.to_bytes()?)?;
            print::remark(format_args!("Wrote {place}."));
        }
        None if out.exists() => {
            print::remark(format_args!("No clear gain: kept {place} as it was."))
        }
        None => {
            write_atomically(out, &base.to_bytes()?)?;
            print::remark(format_args!("No clear gain: kept {model}, and wrote it to {place}."));
        }
    }
    Ok(if tally.failed == 0 { Exit::EverythingRead } else { Exit::Partial })
}
