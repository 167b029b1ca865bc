//! Chooses the words that a model knows, and numbers them.

use std::cmp::Reverse;

use anyhow::Result;
use patchsift_model::Bundle;
use rustc_hash::FxHashMap;

/// A word in fewer commits cannot be learned.
const LEAST_COMMITS: u32 = 4;
/// With fewer projects, a word's spread says little.
const PROJECTS_TO_JUDGE_SPREAD: u32 = 10;
const LEAST_PROJECTS: u32 = 3;
/// A word that one project uses this much of is that project's own, such as its name.
const MOST_SHARE_OF_ONE_PROJECT: f64 = 0.75;

/// Words numbered from 1. Every other word is [`Vocabulary::UNKNOWN`].
#[derive(Clone, Default, PartialEq)]
pub struct Vocabulary {
    words: Vec<Box<str>>,
    /// Most words fit in the key itself, which saves following a pointer for each token.
    short_ids: FxHashMap<u64, u32>,
    long_ids: FxHashMap<Box<str>, u32>,
}

/// A word of up to 7 bytes as one number. The leading 1 keeps lengths apart.
fn packed(word: &str) -> Option<u64> {
    (word.len() < 8).then(|| word.bytes().fold(1, |key, byte| key << 8 | u64::from(byte)))
}

impl Vocabulary {
    pub const UNKNOWN: u32 = 0;

    /// No word may hold a line feed.
    pub fn new<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        let mut vocabulary = Self::default();
        for (word, id) in words.into_iter().zip(1..) {
            vocabulary.words.push(word.into());
            match packed(word) {
                Some(key) => vocabulary.short_ids.insert(key, id),
                None => vocabulary.long_ids.insert(word.into(), id),
            };
        }
        vocabulary
    }

    pub fn id(&self, word: &str) -> u32 {
        let id =
            packed(word).map_or_else(|| self.long_ids.get(word), |key| self.short_ids.get(&key));
        id.copied().unwrap_or(Self::UNKNOWN)
    }

    /// How many ids there are, with the unknown word's.
    pub fn size(&self) -> usize {
        self.words.len() + 1
    }

    /// The known words in the order of their ids.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(AsRef::as_ref)
    }

    pub fn store(&self, name: &str, bundle: &mut Bundle) {
        bundle.put_words(name, &self.words);
    }

    pub fn load(name: &str, bundle: &Bundle) -> Result<Self> {
        Ok(Self::new(bundle.words(name)?))
    }
}

impl std::fmt::Debug for Vocabulary {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.words.fmt(out)
    }
}

/// In how many commits and projects each word occurs.
#[derive(Default)]
pub struct WordCounts {
    counts: FxHashMap<Box<str>, Count>,
    project: Option<String>,
    projects: u32,
    commits: u32,
}

#[derive(Default)]
struct Count {
    commits: u32,
    projects: u32,
    last_commit: u32,
    last_project: u32,
    in_last_project: u32,
    most_in_a_project: u32,
}

impl WordCounts {
    /// Counts one commit's words. A project's commits must come one after another.
    pub fn add(&mut self, project: &str, words: impl IntoIterator<Item = impl AsRef<str>>) {
        if self.project.as_deref() != Some(project) {
            self.project = Some(project.into());
            self.projects += 1;
        }
        self.commits += 1;
        for word in words {
            let count = match self.counts.get_mut(word.as_ref()) {
                Some(count) => count,
                None => self.counts.entry(word.as_ref().into()).or_default(),
            };
            if count.last_project != self.projects {
                (count.last_project, count.in_last_project) = (self.projects, 0);
                count.projects += 1;
            }
            if count.last_commit != self.commits {
                count.last_commit = self.commits;
                count.commits += 1;
                count.in_last_project += 1;
                count.most_in_a_project = count.most_in_a_project.max(count.in_last_project);
            }
        }
    }

    /// At most `most_words` words, the most widespread first.
    pub fn vocabulary(&self, most_words: usize) -> Vocabulary {
        let is_widespread = |count: &Count| {
            let share = f64::from(count.most_in_a_project) / f64::from(count.commits);
            count.projects >= LEAST_PROJECTS && share <= MOST_SHARE_OF_ONE_PROJECT
        };
        let mut kept: Vec<_> = (self.counts.iter())
            .filter(|(word, count)| count.commits >= LEAST_COMMITS && !word.contains('\n'))
            .filter(|(_, count)| self.projects < PROJECTS_TO_JUDGE_SPREAD || is_widespread(count))
            .map(|(word, count)| (Reverse((count.projects, count.commits)), word.as_ref()))
            .collect();
        kept.sort_unstable();
        Vocabulary::new(kept.into_iter().take(most_words).map(|(_, word)| word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_and_long_words_keep_their_own_ids() {
        let words = ["", "\0", "a", "\0a", "overrun", "overruns", "é"];
        let vocabulary = Vocabulary::new(words);
        assert_eq!(words.map(|word| vocabulary.id(word)), [1, 2, 3, 4, 5, 6, 7]);
        assert_eq!(vocabulary.id("underruns"), Vocabulary::UNKNOWN);
    }

    #[test]
    fn a_project_name_is_not_learned_though_others_mention_it() {
        let mut counts = WordCounts::default();
        for project in 0..12 {
            for commit in 0..20 {
                let mut words = vec!["fix", "fix"];
                words.extend((project == 0 || project < 4 && commit == 0).then_some("zorblib"));
                words.extend((commit == 0).then_some("leak"));
                words.extend((project < 3 && commit == 0).then_some("rare"));
                counts.add(&project.to_string(), words);
            }
        }
        let vocabulary = counts.vocabulary(9);
        assert_eq!(vocabulary.words().collect::<Vec<_>>(), ["fix", "leak"]);
        assert_eq!((vocabulary.id("leak"), vocabulary.id("zorblib")), (2, Vocabulary::UNKNOWN));
        assert_eq!(counts.vocabulary(1).size(), 2);
    }
}
