//! Type sequences as a prefix tree, so that an LSTM reads each shared prefix once.

/// The distinct prefixes of some sequences, by length.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trie {
    pub levels: Vec<Level>,
    pub sequences: usize,
}

/// The prefixes of one length.
#[derive(Clone, Debug, Default)]
pub(crate) struct Level {
    /// Each prefix's last type.
    pub types: Vec<u32>,
    /// The prefixes of the level above that go on, in order.
    pub stems: Vec<u32>,
    /// For each prefix, its place in `stems`. Never decreasing, and empty on the first level.
    pub stem_of: Vec<u32>,
    /// The sequences that end here, each with its prefix.
    pub finished: Vec<(u32, u32)>,
}

impl Trie {
    /// No sequence may be empty.
    pub fn of(sequences: &[Vec<u32>]) -> Self {
        let mut order: Vec<usize> = (0..sequences.len()).collect();
        order.sort_unstable_by_key(|index| &sequences[*index]);
        let mut levels: Vec<Level> = Vec::new();
        let mut previous: &[u32] = &[];
        // In sorted order a sequence's prefixes are the last on their levels.
        let last = |level: &Level| level.types.len() as u32 - 1;
        for index in order {
            let sequence = &sequences[index];
            levels.resize_with(levels.len().max(sequence.len()), Level::default);
            let shared = previous.iter().zip(sequence).take_while(|(a, b)| a == b).count();
            for depth in shared..sequence.len() {
                let stem = depth.checked_sub(1).map(|above| last(&levels[above]));
                let level = &mut levels[depth];
                level.types.push(sequence[depth]);
                if let Some(stem) = stem {
                    if level.stems.last() != Some(&stem) {
                        level.stems.push(stem);
                    }
                    level.stem_of.push(level.stems.len() as u32 - 1);
                }
            }
            let level = &mut levels[sequence.len() - 1];
            level.finished.push((index as u32, last(level)));
            previous = sequence;
        }
        Self { levels, sequences: sequences.len() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefixes_are_shared() {
        let trie = Trie::of(&[vec![1, 2, 4], vec![5], vec![1, 2], vec![1, 2, 3]]);
        let types: Vec<&[u32]> = trie.levels.iter().map(|level| level.types.as_slice()).collect();
        assert_eq!(types, [&[1, 5][..], &[2], &[3, 4]]);
        assert_eq!((&trie.levels[2].stems, &trie.levels[2].stem_of), (&vec![0], &vec![0, 0]));
        assert_eq!(trie.levels[2].finished, [(3, 0), (0, 1)]);
    }
}
