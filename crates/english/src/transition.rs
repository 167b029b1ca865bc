//! The arc-hybrid transition system (Kuhlmann, Gómez-Rodríguez and Satta, 2011) over a paragraph.
//!
//! An unseen root lies under the stack. Attaching a word to it empties the stack and so ends a
//! sentence: the same moves parse the text and split it.

use crate::Relation;

/// A word's place in its sentence's tree: its head's index and its relation, or none for the root.
pub(crate) type Attachment = Option<(usize, Relation)>;

/// The relations that the parser assigns: all but `Neigh`.
pub(crate) const LABELS: usize = Relation::Neigh as usize;
/// The words that decide a move: the next one and the top three of the stack.
pub(crate) const SLOTS: usize = 4;
pub(crate) const TRAITS: usize = 8;
/// Each trait is a label or none, or a smaller number.
pub(crate) const TRAIT_VALUES: usize = LABELS + 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Move {
    /// Pushes the next word.
    Shift,
    /// Pops a word and makes the next word its head.
    Left,
    /// Pops a word and makes the word under it its head.
    Right,
}

impl Move {
    pub const ALL: [Self; 3] = [Self::Shift, Self::Left, Self::Right];
}

pub(crate) struct State {
    pub stack: Vec<usize>,
    pub next: usize,
    pub attachments: Vec<Attachment>,
    /// For each word, the labels of its outermost dependents so far: on the left, on the right.
    outermost: Vec<[usize; 2]>,
}

impl State {
    pub fn new(words: usize) -> Self {
        let (attachments, outermost) = (vec![None; words], vec![[LABELS; 2]; words]);
        Self { stack: Vec::with_capacity(words), next: 0, attachments, outermost }
    }

    /// Makes the move that an empty stack forces, and says whether any word still lacks a head.
    pub fn advance(&mut self) -> bool {
        if self.stack.is_empty() && self.next_word().is_some() {
            self.apply(Move::Shift, None);
        }
        !self.stack.is_empty()
    }

    pub fn next_word(&self) -> Option<usize> {
        (self.next < self.attachments.len()).then_some(self.next)
    }

    /// The word that lies `depth` below the top of the stack.
    pub fn stacked(&self, depth: usize) -> Option<usize> {
        self.stack.iter().rev().nth(depth).copied()
    }

    pub fn allows(&self, step: Move) -> bool {
        step == Move::Right || self.next_word().is_some()
    }

    /// The head that `step` gives the top word; none for a shift or a sentence's root.
    pub fn head_after(&self, step: Move) -> Option<usize> {
        match step {
            Move::Shift => None,
            Move::Left => self.next_word(),
            Move::Right => self.stacked(1),
        }
    }

    /// `label` is there exactly when [`Self::head_after`] gives a head.
    pub fn apply(&mut self, step: Move, label: Option<usize>) {
        let head = self.head_after(step);
        if step == Move::Shift {
            self.stack.push(self.next);
            self.next += 1;
        } else if let (Some(word), Some(head), Some(label)) = (self.stack.pop(), head, label) {
            self.attachments[word] = Some((head, Relation::ALL[label]));
            self.outermost[head][usize::from(step == Move::Right)] = label;
        }
    }

    pub fn slots(&self) -> [Option<usize>; SLOTS] {
        [self.next_word(), self.stacked(0), self.stacked(1), self.stacked(2)]
    }

    /// Small facts about the tree so far, each as an index below `TRAITS * TRAIT_VALUES`.
    #[inline(always)]
    pub fn traits(&self) -> [usize; TRAITS] {
        let [next, top, second, _] = self.slots();
        let label = |word: Option<usize>, side| word.map_or(LABELS, |at| self.outermost[at][side]);
        let gap = |left: Option<usize>, right: Option<usize>| {
            left.zip(right).map_or(0, |(left, right)| (right - left).min(12))
        };
        let values = [
            label(next, 0),
            label(top, 0),
            label(top, 1),
            label(second, 0),
            label(second, 1),
            gap(top, next),
            gap(second, top),
            self.stack.len().min(6),
        ];
        std::array::from_fn(|index| index * TRAIT_VALUES + values[index])
    }
}
