//! A changed function: its text, its tree and its terminals.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use crate::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The paper's pre-function, whose changed lines are the removed ones.
    Before,
    /// The paper's post-function, whose changed lines are the added ones.
    After,
}

/// A function on one side of a change, or changed code that lies in no function.
#[derive(Clone, Debug)]
pub struct Function {
    pub file: String,
    pub language: &'static Language,
    pub side: Side,
    /// From the tree. For a part of a function, its first line or the hunk's heading.
    pub name: Option<String>,
    /// Counted from 1, in the file on this side.
    pub first_line: u32,
    /// With advisory ids blanked.
    pub source: String,
    /// The terminals on changed lines. There is at least one.
    pub changed: Vec<Terminal>,
    /// All the others.
    pub context: Vec<Terminal>,
    pub(crate) nodes: Vec<Node>,
}

/// A leaf of the tree: a name, literal, comment, keyword or operator.
#[derive(Clone, Debug, Hash)]
pub struct Terminal {
    pub line: u32,
    pub(crate) bytes: Range<u16>,
    pub(crate) node: u16,
}

/// Nodes are in preorder, so a parent comes before its children. The root is its own parent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub kind: u16,
    pub parent: u16,
}

/// The tree follows from the rest.
impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.language.name, self.side, &self.source, &self.changed).hash(state);
    }
}

impl Function {
    /// A longer path loses its middle.
    pub const MAX_PATH_NODES: usize = 16;

    pub fn text(&self, terminal: &Terminal) -> &str {
        self.source.get(terminal.bytes.start.into()..terminal.bytes.end.into()).unwrap_or_default()
    }

    /// The node types along the shortest path between two terminals, both included.
    pub fn types_between(&self, start: &Terminal, end: &Terminal) -> Vec<&'static str> {
        let (mut from, mut to) = (start.node, end.node);
        let (mut up, mut down) = (Vec::with_capacity(32), Vec::with_capacity(16));
        while from != to {
            // In preorder, the later of two nodes cannot be the other's ancestor.
            let (later, trail) =
                if from > to { (&mut from, &mut up) } else { (&mut to, &mut down) };
            trail.push(*later);
            *later = self.nodes[usize::from(*later)].parent;
        }
        up.push(from);
        up.extend(down.iter().rev());
        if up.len() > Self::MAX_PATH_NODES {
            up.drain(Self::MAX_PATH_NODES / 2..up.len() - Self::MAX_PATH_NODES / 2);
        }
        up.iter().map(|node| self.language.kind_name(self.nodes[usize::from(*node)].kind)).collect()
    }
}
