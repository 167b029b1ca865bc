//! Advisories and `patchsift.toml`.

use std::io::Write;

use serde_json::json;

use crate::support::{FIX, Sandbox};

fn advisory_of(sandbox: &Sandbox, revision: &str) -> String {
    let events = json!([{ "introduced": "0" }, { "fixed": sandbox.git(&format!("-C repo rev-parse {revision}")).trim() }]);
    let affected = json!([{ "ranges": [{ "type": "GIT", "repo": "https://example.org/me/repo", "events": events }] }]);
    json!({ "id": "X-1", "affected": affected, "database_specific": { "cwe_ids": ["CWE-79"], "severity": "LOW" } }).to_string()
}

#[test]
fn an_announced_fix_is_listed_wherever_it_ranks() {
    let sandbox = Sandbox::with_history();
    let record = advisory_of(&sandbox, "v3");
    sandbox.write("osv/a.json", format!("\u{feff}{record}"));
    let mut zip = zip::ZipWriter::new(std::fs::File::create(sandbox.path("all.zip")).unwrap());
    zip.start_file("a.json", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(record.as_bytes()).unwrap();
    zip.finish().unwrap();

    for place in ["osv", "osv/a.json", "all.zip"] {
        let run = sandbox
            .patchsift(&format!("scan repo --top 1 --format jsonl --advisories {place}"))
            .exits(0);
        assert_eq!(run.column("subject"), [FIX, "Spell hello"]);
        assert_eq!(
            run.row("Spell hello")["announced"],
            json!([{ "id": "X-1", "aliases": [], "cwes": [79], "severity": "low" }])
        );
    }
    sandbox.write("osv/bad.json", "{");
    let run = sandbox
        .scan("repo --advisories osv --unannounced")
        .exits(3)
        .says("bad.json")
        .says("1 announced");
    assert_eq!(run.column("subject"), [FIX, "Start"]);
}

#[test]
fn an_announced_merge_passes_to_its_commit_in_scans_and_corpora() {
    let sandbox = Sandbox::with_history();
    sandbox.git("-C repo checkout -q -b side");
    sandbox.commit("On the side", &[("side.c", "escape(name);\n")]);
    sandbox.git("-C repo checkout -q main");
    sandbox.git("-C repo merge -q --no-ff -m Merge side");
    sandbox.write("a.json", advisory_of(&sandbox, "HEAD"));
    assert_eq!(
        sandbox.scan("repo --advisories a.json").row("On the side")["announced"][0]["id"],
        "X-1"
    );

    sandbox
        .patchsift("dataset corpus --osv a.json --clones .")
        .exits(0)
        .says("1 positive, 3 negative");
    sandbox.write("held.txt", "anyone/repo\n");
    sandbox
        .patchsift("dataset other --osv a.json --clones . --hold-out held.txt")
        .fails("is held out");
}

#[test]
fn a_rerun_fails_only_on_what_is_not_decided() {
    let sandbox = Sandbox::with_history();
    sandbox.patchsift("scan repo --range v1.. --fail-on high").exits(1);
    let fix = sandbox.git("-C repo rev-parse --short v2^{}");
    sandbox.write(
        "patchsift.toml",
        format!("\u{feff}[[decision]]\r\ncommit = \"{}\"\r\nreason = \"taken\"\r\n", fix.trim()),
    );
    assert!(
        !sandbox
            .patchsift("scan repo --range v1.. --fail-on high")
            .exits(0)
            .says("1 already decided")
            .out
            .contains(FIX)
    );
    assert_eq!(
        sandbox.scan("repo --range v1.. --fail-on high").exits(0).row(FIX)["decision"],
        "taken"
    );
}

#[test]
fn terms_and_paths_come_from_the_configuration() {
    let sandbox = Sandbox::with_history();
    let plain = sandbox.scan("repo");
    sandbox
        .write("patchsift.toml", "extra_terms = [\"SPELL\"]\nignored_terms = [\"an overflow\"]\n");
    let run = sandbox.scan("repo").exits(0);
    assert!(run.row("Spell hello")["score"].as_f64() > plain.row("Spell hello")["score"].as_f64());
    assert!(run.row(FIX)["score"].as_f64() < plain.row(FIX)["score"].as_f64());
    sandbox.write("patchsift.toml", "exclude = [\"README\"]\n");
    sandbox.scan("repo").exits(0).says("1 outside the paths");
    sandbox.write("patchsift.toml", "\nexclud = []\n");
    sandbox.scan("repo").fails("line 2: unknown field `exclud`");
}

#[test]
fn a_configuration_reads_the_same_however_notepad_saved_it() {
    let sandbox = Sandbox::with_history();
    sandbox.commit("Débordement", &[("a.c", "a\n")]);
    let text = "extra_terms = [\"débordement\"]\r\n";
    let marked = format!("\u{feff}{text}");
    let wide = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
    for bytes in
        [text.into(), marked.clone().into_bytes(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)]
    {
        sandbox.write("patchsift.toml", bytes);
        assert_eq!(sandbox.scan("repo").exits(0).row("Débordement")["term"], "Débordement");
    }
    sandbox.write("patchsift.toml", b"extra_terms = [\"d\xe9bordement\"]\r\n");
    sandbox.scan("repo").fails("line 1 is not UTF-8");
}

#[test]
fn a_scanned_repository_cannot_configure_its_scan() {
    let sandbox = Sandbox::with_history();
    sandbox.write("repo/patchsift.toml", "exclude = [\"src\"]\n");
    sandbox.scan("repo --config repo/patchsift.toml").fails("not trusted");
    sandbox.git("init -q .");
    sandbox.git("pull -q repo main");
    sandbox.write("patchsift.toml", "exclude = [\"src\"]\n");
    sandbox.scan(".").exits(0).says("it is not read").row(FIX);
}
