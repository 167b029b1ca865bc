//! What the model sees of a commit, in forms that people and other programs can read.

use patchsift_commit::Commit;
use patchsift_english::MessageGraph;
use patchsift_syntax::{Changes, Function, Path, PathKind, Side};
use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use crate::Options;
use crate::tokens::{End, word_token};

/// A commit's functions, AST paths and message graph, at the paper's settings.
#[derive(Clone, Debug, Serialize)]
pub struct Views {
    pub functions: Vec<FunctionView>,
    /// The sample that is scored.
    pub paths: Vec<PathView>,
    /// Serialised as `words`, their `tokens`, and `edges` of the form `[from, to, relation]`.
    #[serde(serialize_with = "serialize_graph")]
    pub graph: MessageGraph,
}

/// A function on one side of the change, or changed code that lies in no function.
#[derive(Clone, Debug, Serialize)]
pub struct FunctionView {
    pub file: String,
    pub language: &'static str,
    /// `before` or `after`.
    pub side: &'static str,
    pub name: Option<String>,
    /// Counted from 1, in the file on this side.
    pub first_line: u32,
    /// The lines on which a changed terminal starts, in order.
    pub changed_lines: Vec<u32>,
    pub source: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct PathView {
    /// An index into [`Views::functions`].
    pub function: usize,
    /// `within-changes` or `within-context`.
    pub kind: &'static str,
    pub start: EndView,
    /// Node types, those of both ends included.
    pub types: Vec<&'static str>,
    pub end: EndView,
}

#[derive(Clone, Debug, Serialize)]
pub struct EndView {
    pub text: String,
    pub line: u32,
    /// What equation 4 sums.
    pub subtokens: Vec<String>,
}

impl Views {
    pub fn of(commit: &Commit) -> Self {
        let changes = Changes::of(commit);
        let paths = changes.paths(Options::default().sampling(), 0);
        Self {
            functions: changes.functions.iter().map(FunctionView::of).collect(),
            paths: paths.iter().map(|path| PathView::of(path, &changes)).collect(),
            graph: MessageGraph::of(&commit.message),
        }
    }

    /// Each function under a heading, with numbered lines and the changed ones marked.
    pub fn functions_text(&self) -> String {
        self.by_function(|_, function| {
            let marker = if function.side == "before" { '-' } else { '+' };
            let lines = function.source.lines().zip(u64::from(function.first_line)..).map(
                |(text, line)| {
                    let is_changed =
                        function.changed_lines.iter().any(|changed| u64::from(*changed) == line);
                    format!("{line:>6} {} {text}\n", if is_changed { marker } else { ' ' })
                },
            );
            lines.collect()
        })
    }

    /// One line for each path, under its function's heading.
    pub fn paths_text(&self) -> String {
        self.by_function(|index, _| {
            let lines = self.paths_in(index).map(|PathView { kind, start, types, end, .. }| {
                format!("  {kind}  {}  [{}]  {}\n", start.label(), types.join(" "), end.label())
            });
            lines.collect()
        })
    }

    /// In Graphviz's language: a cluster for each function and an edge for each path, dashed if it
    /// ends in the context. Terminals with one text on one line share a node.
    pub fn paths_dot(&self) -> String {
        let mut dot = String::from("digraph paths {\n  rankdir=LR;\n  node [shape=box];\n");
        for (index, function) in self.functions.iter().enumerate() {
            dot += &format!(
                "  subgraph cluster_{index} {{\n    label={};\n",
                quote(&function.heading())
            );
            let mut labels: Vec<String> = Vec::new();
            for path in self.paths_in(index) {
                let [start, end] = [&path.start, &path.end].map(|end| {
                    let label = end.label();
                    labels.iter().position(|known| *known == label).unwrap_or_else(|| {
                        dot +=
                            &format!("    t{index}_{} [label={}];\n", labels.len(), quote(&label));
                        labels.push(label);
                        labels.len() - 1
                    })
                });
                let style = if path.kind == WITHIN_CONTEXT { "dashed" } else { "solid" };
                let types = quote(&path.types.join(" "));
                dot += &format!(
                    "    t{index}_{start} -> t{index}_{end} [label={types}, style={style}];\n"
                );
            }
            dot += "  }\n";
        }
        dot + "}\n"
    }

    pub fn graph_text(&self) -> String {
        if self.graph.words.is_empty() {
            "The message has no words.\n".into()
        } else {
            self.graph.to_text()
        }
    }

    pub fn graph_dot(&self) -> String {
        self.graph.to_dot()
    }

    fn paths_in(&self, function: usize) -> impl Iterator<Item = &PathView> {
        self.paths.iter().filter(move |path| path.function == function)
    }

    fn by_function(&self, body: impl Fn(usize, &FunctionView) -> String) -> String {
        if self.functions.is_empty() {
            return "No code changed in a language that E-SPI parses.\n".into();
        }
        let sections = self.functions.iter().enumerate();
        let sections =
            sections.map(|(index, function)| function.heading() + "\n" + &body(index, function));
        sections.collect::<Vec<_>>().join("\n")
    }
}

const WITHIN_CONTEXT: &str = "within-context";

impl FunctionView {
    fn of(function: &Function) -> Self {
        let mut changed_lines: Vec<u32> =
            function.changed.iter().map(|terminal| terminal.line).collect();
        changed_lines.dedup();
        Self {
            file: function.file.clone(),
            language: function.language.name,
            side: if function.side == Side::Before { "before" } else { "after" },
            name: function.name.clone(),
            first_line: function.first_line,
            changed_lines,
            source: function.source.clone(),
        }
    }

    fn heading(&self) -> String {
        let Self { file, first_line, language, side, .. } = self;
        let name = self.name.as_deref().unwrap_or("in no named function");
        format!("{file}:{first_line} {name} ({language}, {side})")
    }
}

impl PathView {
    fn of(path: &Path, changes: &Changes) -> Self {
        let [start, end] = End::both(path);
        Self {
            function: changes
                .functions
                .element_offset(path.function)
                .expect("the path came from them"),
            kind: if path.kind == PathKind::WithinChanges {
                "within-changes"
            } else {
                WITHIN_CONTEXT
            },
            start: EndView::of(start, path.start.line),
            types: path.types(),
            end: EndView::of(end, path.end.line),
        }
    }
}

impl EndView {
    fn of(end: End, line: u32) -> Self {
        let subtokens = end.subtokens().map(String::from).collect();
        Self { text: end.text.into(), line, subtokens }
    }

    /// Short and on one line, though a comment may be neither.
    fn label(&self) -> String {
        let text = self.text.trim().lines().next().unwrap_or_default();
        format!("{}:{}", &text[..text.floor_char_boundary(40)], self.line)
    }
}

/// Graphviz also reads HTML entities inside quoted strings.
fn quote(text: &str) -> String {
    let text = text.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", text.replace(char::is_control, " "))
}

fn serialize_graph<S: Serializer>(graph: &MessageGraph, serializer: S) -> Result<S::Ok, S::Error> {
    let words: Vec<&str> = graph.words.iter().map(|word| word.text.as_str()).collect();
    let tokens: Vec<_> = words.iter().map(|word| word_token(word)).collect();
    let edges: Vec<_> =
        graph.edges.iter().map(|edge| (edge.from, edge.to, edge.relation.name())).collect();
    let mut fields = serializer.serialize_struct("MessageGraph", 3)?;
    fields.serialize_field("words", &words)?;
    fields.serialize_field("tokens", &tokens)?;
    fields.serialize_field("edges", &edges)?;
    fields.end()
}
