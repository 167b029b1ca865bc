//! Parses a region with tree-sitter and copies out the trees of its changed functions.

use std::ops::{ControlFlow, Range};

use patchsift_commit::advisory;
use tree_sitter::{ParseOptions, ParseState, Tree, TreeCursor};

use crate::function::Node;
use crate::region::Region;
use crate::{Function, Language, Side, Terminal};

/// For one commit, in hundreds of parser steps. Error recovery can take far more steps than bytes.
const MAX_PROGRESS_REPORTS: usize = 1000;
/// A subtree below this depth counts as one terminal.
const MAX_DEPTH: usize = 128;
/// Well below `u16::MAX`, which is what indexes them.
const MAX_NODES: usize = 20_000;
const CLASS_START: &str = "class C {";

#[derive(Default)]
pub(crate) struct Parser {
    parser: tree_sitter::Parser,
    progress_reports: usize,
}

impl Parser {
    /// The region's changed functions, and then its changed code outside them.
    pub fn functions(
        &mut self,
        region: &Region,
        language: &'static Language,
        file: &str,
        side: Side,
    ) -> Vec<Function> {
        let wrapped = region.in_class && language.methods_need_class;
        let mut text = String::from(if wrapped { CLASS_START } else { "" });
        let start = text.len();
        region.lines.iter().for_each(|line| text.extend([line.text, "\n"]));
        let body = start..text.len();
        text.push_str(if wrapped { "}" } else { "" });
        let text = advisory::mask(&text);
        let Some(tree) = self.parse(&text, language) else { return Vec::new() };

        let reader = Reader { region, language, file, side, text: &text };
        let mut inner = Vec::new();
        let outside = reader.read(tree.root_node(), body, Some(&mut inner));
        let functions = inner.into_iter().map(|node| reader.read(node, node.byte_range(), None));
        functions.chain([outside]).filter(|function| !function.changed.is_empty()).collect()
    }

    fn parse(&mut self, text: &str, language: &Language) -> Option<Tree> {
        // This also forgets a parse that was stopped.
        self.parser.set_language(&language.grammar).expect("the grammars fit this tree-sitter");
        let mut count = |_: &ParseState| {
            self.progress_reports += 1;
            if self.progress_reports > MAX_PROGRESS_REPORTS {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let options = ParseOptions::new().progress_callback(&mut count);
        let mut read = |at: usize, _| text.as_bytes().get(at..).unwrap_or_default();
        self.parser.parse_with_options(&mut read, None, Some(options))
    }
}

struct Reader<'a> {
    region: &'a Region<'a>,
    language: &'static Language,
    file: &'a str,
    side: Side,
    text: &'a str,
}

impl Reader<'_> {
    /// Copies the tree under `root`, keeping the terminals within `bytes`. Given `inner`, it leaves
    /// functions out and lists the changed ones there.
    fn read<'tree>(
        &self,
        root: tree_sitter::Node<'tree>,
        bytes: Range<usize>,
        mut inner: Option<&mut Vec<tree_sitter::Node<'tree>>>,
    ) -> Function {
        let (name, first_row) = match inner {
            Some(_) => (self.region.heading.filter(|heading| !heading.is_empty()), 0),
            None => (self.name(root), root.start_position().row),
        };
        let mut function = Function {
            file: self.file.into(),
            language: self.language,
            side: self.side,
            name: name.map(|name| advisory::mask(name).into()),
            first_line: self.line(first_row),
            source: self.text.get(bytes.clone()).unwrap_or_default().into(),
            changed: Vec::new(),
            context: Vec::new(),
            nodes: Vec::new(),
        };
        let mut cursor = root.walk();
        let mut ancestors: Vec<u16> = Vec::new();
        while function.nodes.len() < MAX_NODES {
            let node = cursor.node();
            let index = function.nodes.len() as u16;
            let copy =
                Node { kind: node.kind_id(), parent: ancestors.last().copied().unwrap_or(0) };
            if let Some(inner) = inner.as_mut().filter(|_| self.is_function(node)) {
                inner.extend(self.is_changed(node).then_some(node));
            } else if ancestors.len() < MAX_DEPTH && cursor.goto_first_child() {
                function.nodes.push(copy);
                ancestors.push(index);
                continue;
            } else if let Some(terminal) = self.terminal(node, index, &bytes) {
                function.nodes.push(copy);
                if self.is_changed(node) { &mut function.changed } else { &mut function.context }
                    .push(terminal);
            }
            if !leave(&mut cursor, &mut ancestors) {
                break;
            }
        }
        function
    }

    /// `None` for a delimiter, which an abstract tree does not have.
    fn terminal(
        &self,
        node: tree_sitter::Node,
        index: u16,
        within: &Range<usize>,
    ) -> Option<Terminal> {
        let Range { start, end } = node.byte_range();
        let text =
            self.text.get(start..end).filter(|_| within.start <= start && end <= within.end)?;
        if text == "->"
            || text.bytes().all(|byte| byte <= b' ' || b"(){}[];,.:\"'`".contains(&byte))
        {
            return None;
        }
        let bytes =
            u16::try_from(start - within.start).ok()?..u16::try_from(end - within.start).ok()?;
        Some(Terminal { line: self.line(node.start_position().row), bytes, node: index })
    }

    fn is_function(&self, node: tree_sitter::Node) -> bool {
        node.child_count() > 0 && self.language.functions.contains(&node.kind())
    }

    fn is_changed(&self, node: tree_sitter::Node) -> bool {
        let (start, end) = (node.start_position(), node.end_position());
        let rows = (end.row - start.row + usize::from(end.column > 0)).max(1);
        self.region.lines.iter().skip(start.row).take(rows).any(|line| line.changed)
    }

    /// C and C++ keep the name at the end of a chain of declarators.
    fn name(&self, function: tree_sitter::Node) -> Option<&str> {
        let declarators =
            std::iter::successors(Some(function), |node| node.child_by_field_name("declarator"));
        let name =
            function.child_by_field_name("name").or_else(|| declarators.skip(1).take(8).last())?;
        self.text.get(name.byte_range())
    }

    fn line(&self, row: usize) -> u32 {
        self.region.first_line.saturating_add(row as u32)
    }
}

/// Moves to the next node in preorder that is not below this one, if there is one.
fn leave(cursor: &mut TreeCursor, ancestors: &mut Vec<u16>) -> bool {
    while !cursor.goto_next_sibling() {
        if ancestors.pop().is_none() {
            return false;
        }
        cursor.goto_parent();
    }
    true
}
