//! The message graph, through the embedded weights.

use patchsift_english::{MessageGraph, Relation, clean};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

#[test]
fn sentences_are_trees_joined_by_neigh_edges() {
    let graph = MessageGraph::of("Fix a leak in the parser\n\nWe freed it. It was empty.");
    let word = |index: u32| &graph.words[index as usize].text;
    let edges = graph
        .edges
        .iter()
        .map(|e| format!("{} {} {}", word(e.from), e.relation.name(), word(e.to)));
    let edges: Vec<_> = edges.collect();
    for wanted in
        ["Fix dobj leak", "in pobj parser", "parser neigh We", "freed nsubj We", ". neigh It"]
    {
        assert!(edges.iter().any(|edge| edge == wanted), "no {wanted} in {edges:?}");
    }
    assert!(graph.to_text().starts_with("  0 Fix\n  1 a  <-det- 2 leak\n"));
}

#[test]
fn nothing_but_noise_gives_an_empty_graph() {
    for message in ["", " \n\n\0", "https://example.org\n\nAcked-by: A Person"] {
        assert_eq!(MessageGraph::of(message), MessageGraph::default());
    }
    assert_eq!(MessageGraph::default().to_dot(), "digraph message {\n}\n");
}

#[test]
fn dot_labels_are_escaped() {
    let dot = MessageGraph::of(r#"a"b\N&lt;c d"#).to_dot();
    assert!(dot.contains(r#"  w0 [label="a\"b\\N&amp;lt;c"];"#), "{dot}");
}

#[test]
fn long_messages_stop_at_the_cap() {
    for unit in ["(", "word\n\n"] {
        assert_eq!(MessageGraph::of(&unit.repeat(60_000)).words.len(), MessageGraph::MAX_WORDS);
    }
}

#[test]
fn any_text_gives_a_connected_graph_over_its_cleaned_form() {
    let pieces = [
        "fix",
        "n't",
        "'s",
        "é",
        "溢出",
        "✅",
        "İ",
        " ",
        " ",
        "\n",
        "\n\n",
        "\r",
        "\0",
        "\u{a0}",
        ".",
        "..",
        "-",
        "(",
        ")",
        ":",
        "’",
        "1",
        "KB",
        "€",
        "* ",
        "Cc: ",
        "http://",
        "a@b.org",
        "0123abc",
        "CVE-2099-0001",
    ];
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..60 {
        let length = rng.random_range(0..16);
        let message: String = (0..length).map(|_| *pieces.choose(&mut rng).unwrap()).collect();
        let MessageGraph { words, edges } = MessageGraph::of(&message);

        assert!(words.iter().all(|word| message[word.span.clone()] == word.text));
        let joined: String = words.iter().map(|word| word.text.as_str()).collect();
        assert_eq!(joined, clean(&message).replace([' ', '\n'], ""), "{message:?}");
        assert!(edges.iter().all(|e| e.relation != Relation::Neigh || e.to == e.from + 1));

        assert_eq!(edges.len(), words.len().saturating_sub(1));
        let mut parts: Vec<usize> = (0..words.len()).collect();
        for edge in edges {
            let (kept, merged) = (parts[edge.from as usize], parts[edge.to as usize]);
            assert_ne!(kept, merged, "a cycle in {message:?}");
            parts.iter_mut().filter(|part| **part == merged).for_each(|part| *part = kept);
        }
    }
}
