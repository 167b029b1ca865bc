//! Pairs deleted files with added ones.

use gix::ObjectId;
use patchsift_commit::{Content, FileChange, Role, Status};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::Error;
use crate::objects::{Blob, Objects};
use crate::trees::Sides;

/// Git's default: half of the larger file is in both.
const MIN_SIMILARITY: f32 = 0.5;
const MAX_COMPARED_PAIRS: usize = 400;

type Files = Vec<(FileChange, Sides)>;

/// Pairs equal files, then similar files of one name, then any similar ones if few are left.
pub(crate) fn detect(files: &mut Files, objects: &mut Objects) -> Result<(), Error> {
    let unpaired = |files: &Files, status| -> Vec<usize> {
        let is_open = |(file, sides): &(FileChange, Sides)| {
            file.status == status
                && file.content == Content::Unread
                && sides.old.or(sides.new).is_some()
        };
        (0..files.len()).filter(|&at| is_open(&files[at])).collect()
    };
    let open = |files: &Files| (unpaired(files, Status::Deleted), unpaired(files, Status::Added));

    let (deleted, added) = open(files);
    if deleted.is_empty() || added.is_empty() {
        return Ok(());
    }
    for (from, to) in matched_by(&deleted, &added, |at| files[at].1.old.or(files[at].1.new)) {
        join(files, from, to);
    }

    let (deleted, added) = open(files);
    let mut namesakes = matched_by(&deleted, &added, |at| files[at].0.name());
    namesakes.truncate(MAX_COMPARED_PAIRS);
    join_similar(files, namesakes, objects)?;

    let (deleted, added) = open(files);
    if deleted.len() * added.len() <= MAX_COMPARED_PAIRS {
        let pairs = deleted.iter().flat_map(|&from| added.iter().map(move |&to| (from, to)));
        join_similar(files, pairs.collect(), objects)?;
    }
    files.retain(|(_, sides)| sides.old.or(sides.new).is_some());
    Ok(())
}

/// Pairs of a deleted and an added file with equal keys, each file used once.
fn matched_by<K: Eq + std::hash::Hash>(
    deleted: &[usize],
    added: &[usize],
    key: impl Fn(usize) -> K,
) -> Vec<(usize, usize)> {
    let mut waiting: FxHashMap<K, Vec<usize>> = FxHashMap::default();
    for &from in deleted.iter().rev() {
        waiting.entry(key(from)).or_default().push(from);
    }
    added.iter().filter_map(|&to| Some((waiting.get_mut(&key(to))?.pop()?, to))).collect()
}

/// Turns the addition into a rename and empties the deletion.
fn join(files: &mut Files, from: usize, to: usize) {
    files[to].1.old = files[from].1.old.take();
    files[to].0.old_path = Some(files[from].0.path.clone());
    files[to].0.status = Status::Renamed;
}

fn join_similar(
    files: &mut Files,
    pairs: Vec<(usize, usize)>,
    objects: &mut Objects,
) -> Result<(), Error> {
    let mut prints: FxHashMap<Option<ObjectId>, Fingerprint> = FxHashMap::default();
    let mut similar = Vec::new();
    for (from, to) in pairs.into_iter().filter(|(_, to)| files[*to].0.role != Role::Asset) {
        let (old, new) = (files[from].1.old, files[to].1.new);
        for id in [old, new] {
            if let std::collections::hash_map::Entry::Vacant(slot) = prints.entry(id) {
                slot.insert(Fingerprint::of(objects.blob(id)?));
            }
        }
        similar.push((prints[&old].similarity(&prints[&new]), from, to));
    }
    similar.retain(|(similarity, ..)| *similarity >= MIN_SIMILARITY);
    similar.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, from, to) in similar {
        if files[from].1.old.is_some() && files[to].1.old.is_none() {
            join(files, from, to);
        }
    }
    Ok(())
}

/// How many bytes each distinct piece of a file takes. As in git, a piece is a line or 64 bytes of one.
#[derive(Default)]
struct Fingerprint {
    bytes_by_piece: FxHashMap<u32, u32>,
    bytes: usize,
}

impl Fingerprint {
    /// The start of a large file stands for all of it, which bounds the memory of many pairs.
    const MAX_BYTES: usize = 256 << 10;

    fn of(blob: Blob) -> Self {
        let Blob::Present(content) = blob else { return Self::default() };
        let content = &content[..content.len().min(Self::MAX_BYTES)];
        let mut print = Self { bytes: content.len(), ..Self::default() };
        for piece in imara_diff::sources::byte_lines(content).flat_map(|line| line.chunks(64)) {
            *print.bytes_by_piece.entry(xxh3_64(piece) as u32).or_default() += piece.len() as u32;
        }
        print
    }

    fn similarity(&self, other: &Self) -> f32 {
        let shared = |(piece, bytes): (&u32, &u32)| {
            other.bytes_by_piece.get(piece).map_or(0, |theirs| *bytes.min(theirs))
        };
        self.bytes_by_piece.iter().map(shared).sum::<u32>() as f32
            / self.bytes.max(other.bytes).max(1) as f32
    }
}
