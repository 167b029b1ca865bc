//! The formats, and that a commit's text stays text in them.

use crate::support::{EXAMPLES, FIX, Sandbox};

#[test]
fn hostile_text_stays_text() {
    let sandbox = Sandbox::with_history();
    sandbox.commit(
        "=cmd() \x1b[2J \u{9b}31m \u{202e}gnp\n\n\x1b]0;title\x07",
        &[("\x1b[1m.c", "int \x1b[2J;\n")],
    );
    let views =
        ["diff", "functions", "paths", "graph"].map(|view| format!("explain repo --view {view}"));
    let scans = ["table", "jsonl", "csv", "html", "markdown", "sarif", "osv"]
        .map(|format| format!("scan repo --format {format}"));
    for words in views.iter().chain(&scans) {
        let run = sandbox.patchsift(words).exits(0);
        assert!(
            !run.out.is_empty() && !run.out.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']),
            "{words}: {}",
            run.out
        );
    }
    assert!(sandbox.patchsift("scan repo --format csv").out.contains(",\"'=cmd() "));
    sandbox.scan("repo").row("=cmd() \x1b[2J \u{9b}31m \u{202e}gnp");
}

#[test]
fn the_table_shows_the_top_25() {
    let sandbox = Sandbox::with_history();
    let log = sandbox.git("-C repo log -p").repeat(10);
    let run = sandbox
        .patchsift_with(&["scan", "-"], log.as_bytes())
        .exits(0)
        .says("Read 30 commits")
        .says("top 25");
    assert_eq!(run.out.lines().filter(|line| !line.starts_with(' ')).count(), 26);
    assert_eq!(
        run.out.split_whitespace().take(7).collect::<Vec<_>>(),
        ["#", "score", "confidence", "commit", "date", "subject", "1"]
    );
    assert_eq!(
        sandbox.patchsift("scan repo --top 1 --format jsonl").rows(),
        sandbox.scan("repo").rows()[..1]
    );
}

#[test]
fn csv_and_json_agree() {
    let sandbox = Sandbox::with_history();
    let text = sandbox.patchsift("scan repo --format csv").exits(0).out;
    let records: Vec<_> =
        csv::Reader::from_reader(text.as_bytes()).records().map(Result::unwrap).collect();
    let rows = sandbox.scan("repo").rows();
    assert_eq!(records.len(), rows.len());
    for (record, row) in records.iter().zip(rows) {
        assert_eq!(
            (Some(&record[0]), record[2].parse().ok()),
            (row["commit"].as_str(), row["score"].as_f64())
        );
    }
}

#[test]
fn explain_shows_one_commit() {
    let sandbox = Sandbox::with_history();
    let shown = |words| sandbox.patchsift(words).exits(0).out;
    assert!(shown("explain repo v2").contains("+\tif (len < 0 || len > MAX_LEN)"));
    assert!(shown("explain repo v2 --view functions").contains("int copy("));
    assert!(shown("explain repo v2 --view graph --format dot").starts_with("digraph"));
    assert!(
        sandbox.patchsift_with(&["explain", EXAMPLES, "2"], b"").exits(0).out.contains("name_len")
    );
    sandbox.patchsift_with(&["explain", EXAMPLES], b"").fails("one of its 6 commits");
    sandbox.patchsift("explain repo v9").fails("unknown revision");
}

#[test]
fn markup_stays_text() {
    let sandbox = Sandbox::with_history();
    let markup = "</script><img src=x> [a](//x) | @all {0}";
    sandbox.commit(markup, &[("<img>.c", markup)]);
    sandbox.git("-C repo remote add origin git@example.org:me/repo.git");
    let shown = |format| sandbox.patchsift(&format!("scan repo --format {format}")).exits(0).out;
    let (html, markdown, sarif) = (shown("html"), shown("markdown"), shown("sarif"));
    assert!(!html.contains("<img") && html.matches("</script>").count() == 1);
    assert!(
        html.contains("href=\"https://example.org/me/repo/commit/")
            && html.contains("added evidence")
    );
    assert!(markdown.contains("&lt;img src=x&gt; \\[a\\](//x) \\| @\u{200b}all"), "{markdown}");
    assert!(sarif.contains(r"\\[a\\](//x) | @all {{0}}") && sarif.contains("%3Cimg%3E.c"));
}

#[test]
fn draft_records_read_back_as_advisories() {
    let sandbox = Sandbox::with_history();
    sandbox.write("drafts.json", sandbox.patchsift("scan repo --top 1 --format osv").exits(0).out);
    assert_eq!(
        sandbox.scan("repo --advisories drafts.json --unannounced").exits(0).column("subject"),
        ["Spell hello", "Start"]
    );
}

#[test]
fn a_finding_carries_its_words_and_lines() {
    let evidence = &Sandbox::with_history().scan("repo").row(FIX)["evidence"];
    assert!(evidence["words"].as_array().unwrap().iter().any(|word| word["text"] == "overflow"));
    assert_eq!(
        (evidence["lines"][0]["line"].as_u64(), evidence["lines"][0]["change"].as_str()),
        (Some(3), Some("added"))
    );
}
