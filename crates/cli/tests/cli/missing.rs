//! Which fixes a copy lacks.

use serde_json::{Value, json};

use crate::support::Sandbox;

const FIX: &str = "Check both lengths to prevent an overflow";
const NEW_FILE_FIX: &str = "Check the frame size";
const NEW_FUNCTION_FIX: &str = "Check the trailer size";
const NAME_CHECK: &str = "\tif (name_length > sizeof(packet->name))\n\t\treturn ERROR_TOO_LONG;\n";
const BODY_CHECK: &str = "\tif (body_length > sizeof(packet->body))\n\t\treturn ERROR_TOO_LONG;\n";

/// A function that copies a `part`, with `check` before the copy.
fn function(part: &str, check: &str) -> String {
    format!(
        "int read_packet_{part}(struct packet *packet)\n{{\n\tsize_t {part}_length = next_{part}_length(packet);\n\
         \ttrace(\"reading the {part}\", packet);\n\tpacket->{part}_count += 1;\n{check}\
         \tmemcpy(packet->{part}, packet->input, {part}_length);\n\tpacket->input += {part}_length;\n\
         \treturn finish_{part}(packet);\n}}\n\n"
    )
}

fn packet(name_check: &str, body_check: &str) -> String {
    function("name", name_check) + &function("kind", "") + &function("body", body_check)
}

/// Upstream from the tag `old` on: one fix of old code, and two of code that came later.
fn upstream() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git("init -q -b main repo");
    sandbox.commit("Start", &[("src/packet.c", &packet("", "")), ("tests/a.c", "one();\n")]);
    sandbox.git("-C repo tag old");
    let fixed = packet(NAME_CHECK, BODY_CHECK);
    sandbox.commit(FIX, &[("src/packet.c", &fixed), ("tests/a.c", "one();\ntwo();\n")]);
    sandbox.git("-C repo tag fix");
    sandbox.commit(
        "Grow",
        &[
            ("src/frame.c", &function("frame", "")),
            ("src/packet.c", &(fixed.clone() + &function("trailer", ""))),
        ],
    );
    sandbox.commit(
        NEW_FILE_FIX,
        &[("src/frame.c", &function("frame", "\tassert(frame_length < 9);\n"))],
    );
    sandbox.commit(
        NEW_FUNCTION_FIX,
        &[("src/packet.c", &(fixed + &function("trailer", "\tassert(trailer_length < 9);\n")))],
    );
    sandbox
}

fn check(sandbox: &Sandbox, place: &str) -> crate::support::Run {
    sandbox.patchsift(&format!("missing repo --range old..main --all --format jsonl --in {place}"))
}

fn fix_in(sandbox: &Sandbox, place: &str) -> Value {
    check(sandbox, place).exits(0).row(FIX)
}

fn status_in_folder(files: &[(&str, &str)]) -> Value {
    let sandbox = upstream();
    files.iter().for_each(|(name, content)| sandbox.write(&format!("copy/{name}"), content));
    fix_in(&sandbox, "copy")["status"].clone()
}

#[test]
fn an_old_revision_lacks_the_fix_and_never_had_the_later_code() {
    let sandbox = upstream();
    let run = check(&sandbox, "old").exits(0);
    assert_eq!(
        (&run.row(FIX)["status"], &run.row(FIX)["applies"]),
        (&json!("missing"), &json!("cleanly"))
    );
    assert_eq!(run.row(NEW_FILE_FIX)["reason"], "your copy has no file src/frame.c under any name");
    assert_eq!(
        run.row(NEW_FUNCTION_FIX)["reason"],
        "your copy has no function read_packet_trailer under any name"
    );
    assert_eq!(check(&sandbox, "main").exits(0).column("status"), ["present"; 4]);
    sandbox
        .patchsift("missing repo --range old..fix --in old --fail-on medium")
        .exits(1)
        .says("1 missing");
    sandbox
        .patchsift("missing repo --range old..fix --in fix --fail-on medium")
        .exits(0)
        .says("1 present");
}

#[test]
fn fixed_code_is_found_despite_drift() {
    let fixed = packet(NAME_CHECK, BODY_CHECK);
    let restyled = fixed
        .replace('\t', "    ")
        .replace('\n', "\r\n")
        .replace("    packet->name_count += 1;", "    /* uncounted */");
    assert_eq!(status_in_folder(&[("third_party/lib/packet.c", &restyled)]), "present");
    assert_eq!(status_in_folder(&[("renamed.c", &fixed)]), "present");
    assert_eq!(
        status_in_folder(&[
            ("src/packet.c", &function("name", NAME_CHECK)),
            ("src/moved.c", &(function("kind", "") + &function("body", BODY_CHECK)))
        ]),
        "present"
    );
}

#[test]
fn unfixed_code_is_never_cleared() {
    let (old, fixed) = (packet("", ""), packet(NAME_CHECK, BODY_CHECK));
    assert_eq!(
        status_in_folder(&[("renamed.c", &old.replace("read_packet", "vendor_read"))]),
        "missing"
    );
    assert_eq!(status_in_folder(&[("src/packet.c", &packet(NAME_CHECK, ""))]), "missing");
    assert_eq!(
        status_in_folder(&[("a/src/packet.c", &fixed), ("b/src/packet.c", &old)]),
        "missing"
    );
    assert_eq!(
        status_in_folder(&[(
            "src/packet.c",
            &packet(NAME_CHECK, &BODY_CHECK.replace(" > ", " < "))
        )]),
        "unknown"
    );
}

#[test]
fn a_missing_fix_says_how_it_applies() {
    let sandbox = upstream();
    let old = packet("", "");
    for (code, test, applies, blocking) in [
        (old.clone(), "other();\n", "without-tests", "tests/a.c"),
        (old.replace("reading the name", "name"), "one();\n", "three-way", "src/packet.c"),
        (old.replace("name_count += 1", "name_count++"), "one();\n", "conflicts", "src/packet.c"),
    ] {
        sandbox.write("copy/src/packet.c", &code);
        sandbox.write("copy/tests/a.c", test);
        let row = fix_in(&sandbox, "copy");
        assert_eq!(
            (&row["status"], &row["applies"], &row["blocking_files"]),
            (&json!("missing"), &json!(applies), &json!([blocking]))
        );
        assert_eq!(std::fs::read_to_string(sandbox.path("copy/src/packet.c")).unwrap(), code);
    }
}

#[test]
fn a_backport_counts_until_it_is_reverted() {
    let sandbox = upstream();
    sandbox.git("clone -q repo fork");
    sandbox.git("-C fork checkout -q -b stable old");
    sandbox.git("-C fork cherry-pick -x fix");
    assert!(fix_in(&sandbox, "fork")["reason"].as_str().unwrap().contains("same patch-id"));
    assert_eq!(fix_in(&sandbox, "fork --at old")["status"], "missing");
    sandbox.git("-C fork revert --no-edit HEAD");
    let row = fix_in(&sandbox, "fork");
    assert!(
        row["status"] == "missing" && row["reason"].as_str().unwrap().contains("reverts it"),
        "{row}"
    );
}

#[test]
fn a_citation_vouches_for_a_rewrite_but_not_for_half_a_fix() {
    let sandbox = upstream();
    let citation = format!("Backport of {}", sandbox.git("-C repo rev-parse --short=12 fix"));
    sandbox.git("-C repo checkout -q -b half old");
    sandbox.commit(&citation, &[("src/packet.c", &packet(NAME_CHECK, ""))]);
    sandbox.git("-C repo checkout -q -b rewritten old");
    sandbox.commit(&citation, &[("src/packet.c", &packet(NAME_CHECK, "\tREQUIRE_FITS(body);\n"))]);
    assert_eq!(fix_in(&sandbox, "half")["status"], "missing");
    assert_eq!(fix_in(&sandbox, "rewritten")["status"], "present");
}

#[test]
fn patches_count_only_if_the_series_applies_them() {
    let sandbox = upstream();
    sandbox.write("copy/src/packet.c", packet("", ""));
    sandbox.write(
        "copy/debian/patches/fix.patch",
        sandbox.git("-C repo format-patch --stdout old..fix"),
    );
    sandbox.write("copy/debian/patches/undo.patch", sandbox.git("-C repo diff fix old"));
    for (series, status) in [
        ("fix.patch\n", "present"),
        ("# fix.patch\n", "missing"),
        ("fix.patch\nundo.patch\n", "missing"),
    ] {
        sandbox.write("copy/debian/patches/series", series);
        assert_eq!(fix_in(&sandbox, "copy")["status"], status, "{series}");
    }
    assert_eq!(
        fix_in(&sandbox, "old --patches copy/debian/patches/fix.patch")["status"],
        "present"
    );
    assert_eq!(
        fix_in(&sandbox, "fix --patches copy/debian/patches/fix.patch")["status"],
        "present"
    );
    sandbox.write("unfit.patch", sandbox.git("-C repo diff old fix").replace("memcpy", "other"));
    assert_eq!(
        check(&sandbox, "old --patches unfit.patch").exits(3).says("does not apply").row(FIX)["status"],
        "missing"
    );
}

#[test]
fn a_top_that_is_present_hides_no_missing_fix() {
    let sandbox = upstream();
    let later = function(
        "frame",
        "\tif (frame_length > sizeof(packet->frame))\n\t\treturn ERROR_TOO_LONG;\n",
    );
    sandbox.git("-C repo tag ours");
    let lacking =
        sandbox.commit("Reject a frame with an invalid length", &[("src/frame.c", &later)]);
    let run = sandbox.patchsift(
        "missing repo --range old..main --in ours --top 1 --format hashes --fail-on medium",
    );
    assert_eq!(run.exits(1).out.trim(), lacking);
}

#[test]
fn an_unrelated_or_absent_copy_is_an_error() {
    let sandbox = upstream();
    sandbox.write(
        "other/src/packet.c",
        "int unrelated_function(void)\n{\n\treturn something_else();\n}\n",
    );
    check(&sandbox, "other").fails("shares no code");
    check(&sandbox, "nowhere").fails("no folder, git URL or revision");
    sandbox.write("old/file", "");
    check(&sandbox, "old").fails("both a folder and a revision");
}
