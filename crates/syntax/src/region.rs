//! Chooses the lines worth parsing. Indentation finds the function around a change for a small
//! part of the cost of parsing the file; the syntax tree then has the last word.

use std::ops::Range;

use crate::source::{Source, SourceLine};

/// A longer function gives way to its largest block around the change that fits.
const MAX_LINES: usize = 200;
const MAX_BYTES: usize = 8 * 1024;
/// Such a block keeps the whole statements within this many lines of it, as context.
const NEIGHBOUR_LINES: usize = 20;

#[rustfmt::skip]
const MODIFIERS: &[&str] = &[
    "public", "private", "protected", "internal", "static", "final", "abstract", "sealed",
    "partial", "export", "default", "pub", "pub(crate)", "unsafe", "async",
];
const CONTAINERS: &[&str] = &["class", "interface", "namespace", "module", "mod", "impl", "trait"];
#[rustfmt::skip]
const STATEMENTS: &[&str] = &[
    "if", "for", "foreach", "while", "do", "switch", "case", "try", "return", "const", "let", "var",
    "function",
];
/// Words that go on with the block above them, at that block's own indentation.
#[rustfmt::skip]
const CONTINUATIONS: &[&str] = &[
    "end", "else", "elif", "elsif", "except", "catch", "finally", "rescue", "ensure", "where",
];

/// Lines that are parsed together.
pub(crate) struct Region<'a> {
    pub first_line: u32,
    pub lines: &'a [SourceLine<'a>],
    /// The lines seem to be members of a class.
    pub in_class: bool,
    /// Names the function, where the lines are only a part of it.
    pub heading: Option<&'a str>,
}

impl Region<'_> {
    pub fn bytes(&self) -> usize {
        bytes(self.lines)
    }
}

/// Regions that hold the source's changed lines, in order and without overlap.
pub(crate) fn changed<'a>(source: &'a Source<'a>) -> impl Iterator<Item = Region<'a>> {
    let lines = source.lines.as_slice();
    let layout = Layout { lines, shapes: lines.iter().map(|line| Shape::of(line.text)).collect() };
    let next_change = |from: usize| {
        (from..lines.len()).find(|&at| lines[at].changed && !lines[at].text.trim().is_empty())
    };
    let mut done = 0;
    std::iter::from_fn(move || {
        let change = next_change(done)?;
        let mut block = match source.bare_heading {
            Some(_) => Block { heading: source.bare_heading, ..Block::of(0..lines.len()) },
            None => layout.around(change),
        };
        block.lines.start = block.lines.start.max(done);
        if !layout.fits(&block.lines) {
            block.lines = layout.window(change.saturating_sub(3).max(done));
            block.in_class = false;
        }
        // Changed neighbours, such as a run of new constants, are one piece of code.
        while let Some(next) =
            next_change(block.lines.end).filter(|next| *next <= block.lines.end + 1)
        {
            let neighbour = layout.around(next);
            let joined = block.lines.start..neighbour.lines.end;
            if !layout.fits(&joined) {
                break;
            }
            block.lines = joined;
            block.in_class |= neighbour.in_class && source.bare_heading.is_none();
        }
        done = block.lines.end;
        Some(Region {
            first_line: source.first_line.saturating_add(block.lines.start as u32),
            lines: &lines[block.lines],
            in_class: block.in_class,
            heading: block.heading,
        })
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// Blank, a comment, a label or a directive: its indentation says nothing.
    Loose,
    /// Starts a statement or a declaration, at this indentation.
    Opens(usize),
    /// Goes on with or closes the block above it, as `{`, `} else {` and `end` do.
    Continues(usize),
}

impl Shape {
    fn of(line: &str) -> Self {
        let text = line.trim_ascii();
        let indent = line.bytes().map_while(|byte| match byte {
            b' ' => Some(1),
            b'\t' => Some(8),
            _ => None,
        });
        let word =
            text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default();
        match text.as_bytes() {
            [b'#', .., b'\\'] => Self::Opens(0),
            [] | [b'#', ..] | [b'/', b'/' | b'*', ..] | [b'*'] | [b'*', b' ' | b'/' | b'*', ..] => {
                Self::Loose
            }
            [b'{' | b'}' | b')' | b']', ..] => Self::Continues(indent.sum()),
            _ if CONTINUATIONS.contains(&word)
                && !text[word.len()..].trim_start().starts_with('=') =>
            {
                Self::Continues(indent.sum())
            }
            _ if &text[word.len()..] == ":" && word != "try" => Self::Loose,
            _ => Self::Opens(indent.sum()),
        }
    }

    fn indent(self) -> Option<usize> {
        match self {
            Self::Loose => None,
            Self::Opens(indent) | Self::Continues(indent) => Some(indent),
        }
    }
}

struct Block<'a> {
    lines: Range<usize>,
    in_class: bool,
    heading: Option<&'a str>,
}

impl Block<'_> {
    fn of(lines: Range<usize>) -> Self {
        Self { lines, in_class: false, heading: None }
    }
}

struct Layout<'a> {
    lines: &'a [SourceLine<'a>],
    shapes: Vec<Shape>,
}

impl<'a> Layout<'a> {
    /// The outermost block that holds the line, fits, and is not a class or the like.
    fn around(&self, line: usize) -> Block<'a> {
        let is_firm = |at: &usize| self.shapes[*at] != Shape::Loose;
        let nearby = line.saturating_sub(MAX_LINES)..self.lines.len().min(line + MAX_LINES);
        let anchor = (line..nearby.end).find(is_firm);
        let gap_start = (nearby.start..line).rfind(is_firm).map_or(nearby.start, |at| at + 1);
        let mut best = Block::of(gap_start..anchor.unwrap_or(nearby.end).max(line + 1));
        let Some(anchor) = anchor else { return best };

        let mut within = self.shapes[anchor].indent().unwrap_or_default() + 1;
        let (mut best_indent, mut is_in_container, mut is_cut) = (None, false, false);
        for at in (nearby.start..=anchor).rev() {
            let Shape::Opens(indent) = self.shapes[at] else { continue };
            if indent >= within {
                continue;
            }
            within = indent;
            let keyword = keyword(self.lines[at].text);
            if CONTAINERS.contains(&keyword) && at < line {
                is_in_container = true;
                break;
            }
            let lines = self.lead_in(at, indent)..self.end(at, indent);
            if lines.contains(&line) && self.fits(&lines) {
                best = Block {
                    in_class: indent > 0 && !STATEMENTS.contains(&keyword),
                    ..Block::of(lines)
                };
                best_indent = Some(indent);
            } else if at < line {
                (is_cut, best.in_class) = (true, false);
                best.heading = (!STATEMENTS.contains(&keyword)).then(|| self.lines[at].text.trim());
            }
        }
        // The function is too long, or it starts above the excerpt.
        let is_part = is_cut || within > 0 && !is_in_container && !self.may_declare(&best.lines);
        if let Some(indent) = best_indent.filter(|_| is_part) {
            best.lines = self.with_neighbours(best.lines, indent);
        }
        best
    }

    /// Whether the block may be a method whose class starts above the excerpt.
    fn may_declare(&self, block: &Range<usize>) -> bool {
        block.len() > 2 && !STATEMENTS.contains(&keyword(self.lines[block.start].text))
    }

    fn with_neighbours(&self, block: Range<usize>, indent: usize) -> Range<usize> {
        let is_inside = |at: &usize| self.shapes[*at].indent().is_none_or(|other| other >= indent);
        let opens = |at: &usize| self.shapes[*at] == Shape::Opens(indent);
        let above = (0..block.start).rev().take(NEIGHBOUR_LINES).take_while(is_inside);
        let below = (block.end..self.lines.len()).take(NEIGHBOUR_LINES).take_while(is_inside);
        let ends = below.filter(opens).map(|at| self.end(at, indent));
        let wider = above.filter(opens).last().unwrap_or(block.start)
            ..ends.filter(|end| *end <= block.end + NEIGHBOUR_LINES).last().unwrap_or(block.end);
        if self.fits(&wider) { wider } else { block }
    }

    /// Takes in a return type or an annotation on the line above a signature.
    fn lead_in(&self, header: usize, indent: usize) -> usize {
        let leads = |at: &usize| {
            let is_open = |c: char| c.is_ascii_alphanumeric() || "_*>&".contains(c);
            self.shapes[*at] == Shape::Opens(indent)
                && self.lines[*at].text.trim_end().ends_with(is_open)
        };
        header.checked_sub(1).filter(leads).unwrap_or(header)
    }

    fn end(&self, header: usize, indent: usize) -> usize {
        let mut end = header + 1;
        for (at, shape) in self.shapes.iter().enumerate().skip(end).take(MAX_LINES) {
            match *shape {
                Shape::Loose => {}
                Shape::Opens(other) if other <= indent => break,
                Shape::Continues(other) if other < indent => break,
                _ => end = at + 1,
            }
        }
        end
    }

    fn fits(&self, lines: &Range<usize>) -> bool {
        lines.len() <= MAX_LINES && bytes(&self.lines[lines.clone()]) <= MAX_BYTES
    }

    /// As many lines from `start` as fit.
    fn window(&self, start: usize) -> Range<usize> {
        let mut used = 0;
        let fitting = self.lines[start..].iter().take(MAX_LINES).take_while(|line| {
            used += line.text.len() + 1;
            used <= MAX_BYTES
        });
        start..start + fitting.count()
    }
}

/// The first word that is not a modifier.
fn keyword(line: &str) -> &str {
    let word = line.split_ascii_whitespace().find(|word| !MODIFIERS.contains(word));
    word.and_then(|word| word.split(['(', '<', '{']).next()).unwrap_or_default()
}

fn bytes(lines: &[SourceLine]) -> usize {
    lines.iter().map(|line| line.text.len() + 1).sum()
}
