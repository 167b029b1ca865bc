//! Bundles: as bytes, and forged, which gets changed settings and tensors past the checksum.

use std::sync::LazyLock;

use patchsift::{Input, Ranker, registry};
use patchsift_commit::Commit;
use patchsift_model::Bundle;

use crate::{check_shown, joined, parts, small_bundle, stored};

static ORIGINALS: LazyLock<Vec<Bundle>> =
    LazyLock::new(|| registry::KINDS.iter().map(|kind| small_bundle(kind.name)).collect());
static PROBE: LazyLock<Vec<Commit>> =
    LazyLock::new(|| Input::commits_in(&std::fs::read(stored("probe.patch")).unwrap(), 1).unwrap());

pub(crate) fn check(input: &[u8]) {
    let bundle = Bundle::from_bytes(input.to_vec()).ok().or_else(|| forged(input));
    if let Some(ranker) = bundle.and_then(|bundle| Ranker::new("", &bundle).ok()) {
        check_shown(&ranker, &PROBE[0]);
    }
}

/// From a kind, its settings, a tensor's name and its bytes.
fn forged(input: &[u8]) -> Option<Bundle> {
    let [kind, settings, name, bytes] = parts(input);
    let mut bundle = ORIGINALS.iter().find(|bundle| bundle.card.kind.as_bytes() == kind)?.clone();
    bundle.card.settings = serde_json::from_slice(settings).ok()?;
    bundle.put_bytes(&String::from_utf8_lossy(name), bytes.into());
    Some(bundle)
}

pub(crate) fn samples() -> Vec<Vec<u8>> {
    let mut samples = vec![std::fs::read(stored("fast.model")).unwrap()];
    for bundle in &*ORIGINALS {
        let (kind, settings) = (bundle.card.kind.as_bytes(), bundle.card.settings.to_string());
        // Weights have a fixed shape. The others are read by their content.
        let weights = bundle.matrices().unwrap();
        let others = bundle
            .names()
            .filter(|name| !weights.contains_key(*name) && !name.ends_with(".scales"));
        for name in others.chain([""]) {
            let bytes = bundle.bytes(name).unwrap_or_default();
            samples.push(joined([kind, settings.as_bytes(), name.as_bytes(), bytes]));
        }
    }
    samples
}
