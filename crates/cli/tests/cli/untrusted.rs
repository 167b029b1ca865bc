//! A scanned input runs nothing, and reaches nothing outside its folder.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use crate::support::{CHECKED, FIX, Sandbox, UNCHECKED};

const HOOKS: [&str; 6] = [
    "reference-transaction",
    "post-checkout",
    "post-index-change",
    "post-update",
    "pre-auto-gc",
    "fsmonitor-watchman",
];
const PROGRAMS: [&str; 15] = [
    "core.fsmonitor",
    "core.pager",
    "core.sshCommand",
    "core.askPass",
    "core.alternateRefsCommand",
    "pager.rev-parse",
    "pager.for-each-ref",
    "diff.external",
    "diff.evil.textconv",
    "filter.evil.clean",
    "filter.evil.smudge",
    "merge.evil.driver",
    "gpg.program",
    "uploadpack.packObjectsHook",
    "remote.origin.uploadpack",
];

/// Every program that the repository names makes the file `ran`.
fn booby_trap(sandbox: &Sandbox) {
    sandbox.commit("Attributes", &[(".gitattributes", "* diff=evil filter=evil merge=evil\n")]);
    for hook in HOOKS.map(|hook| format!("repo/.git/hooks/{hook}")) {
        sandbox.write(
            &hook,
            format!("#!/bin/sh\ntouch '{}'\nexit 1\n", sandbox.path("ran").display()),
        );
        fs::set_permissions(sandbox.path(&hook), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let program = sandbox.path("repo/.git/hooks").join(HOOKS[0]);
    for key in PROGRAMS {
        sandbox.git(&format!("-C repo config {key} {}", program.display()));
    }
    // Asking this clone for an object that it lacks makes git start `remote.origin.uploadpack`.
    sandbox.git("-C repo config remote.origin.url .");
    sandbox.git("-C repo config remote.origin.promisor true");
}

#[test]
fn nothing_in_a_repository_is_run() {
    for option in ["--quiet", "--ref-format=reftable"] {
        let sandbox = Sandbox::new();
        if option.contains("reftable") && !sandbox.has_reftables() {
            continue;
        }
        sandbox.git(&format!("init {option} repo"));
        sandbox.add_history();
        let fix = sandbox.git("-C repo rev-parse v2^{}");
        sandbox.write("labels.csv", format!("repo,sha,label\nrepo,{},fix\n", fix.trim()));
        booby_trap(&sandbox);

        let (url, absent) = (sandbox.url("repo"), "1".repeat(40));
        for command in [
            "scan repo",
            &format!("scan {url}"),
            &format!("scan {url} --range v1.."),
            "explain repo v2",
            "missing repo --range v1.. --in v1",
            "missing repo --range v1.. --in ./repo",
            "dataset corpus --labels labels.csv",
            &format!("watch add repo {url} --db w.db"),
            "watch run --db w.db --model fast",
        ] {
            sandbox.patchsift(command).exits(0);
        }
        sandbox.scan(&format!("repo --range {absent}^{{commit}}")).exits(2);
        assert!(!sandbox.path("ran").exists());

        sandbox.command(Path::new("git"), &["-C", "repo", "diff", "v1"]).output().unwrap();
        assert!(sandbox.path("ran").exists(), "git itself springs the trap");
    }
}

#[test]
fn a_copy_cannot_borrow_a_fix_from_outside_its_folder() {
    let sandbox = Sandbox::with_history();
    let patch = sandbox.git("-C repo format-patch --stdout v1..v2");
    sandbox.write("outside/copy.c", CHECKED);
    sandbox.write("outside/fix.patch", &patch);
    sandbox.write("outside/series", "fix.patch\n");
    let absolute = sandbox.path("outside/fix.patch").display().to_string();
    let moved = "diff --git a/../outside/copy.c b/src/copy.c\nrename from ../outside/copy.c\nrename to src/copy.c\n";
    let cases = [
        ("series", "../../../outside/fix.patch", None),
        ("series", &absolute, None),
        ("series", "move.patch", None),
        ("series", "fix.patch", Some(("../../../outside/fix.patch", "debian/patches/fix.patch"))),
        ("../rules", "", Some(("../../outside", "debian/patches"))),
        ("../rules", "", Some(("/dev/zero", ".pc/applied-patches"))),
        ("other", "", Some(("/dev/zero", "debian/patches/series"))),
    ];
    for (number, (name, text, link)) in cases.into_iter().enumerate() {
        let write = |name: &str, text: &str| sandbox.write(&format!("{number}/{name}"), text);
        write("src/copy.c", UNCHECKED);
        write(".pc/.version", "2");
        write("debian/rules", "");
        if name != "../rules" {
            write(&format!("debian/patches/{name}"), text);
            write("debian/patches/move.patch", moved);
        }
        if let Some((target, name)) = link {
            symlink(target, sandbox.path(&format!("{number}/{name}"))).unwrap();
        }
        let run = sandbox
            .patchsift(&format!("missing repo --range v1..v2 --in ./{number} --format jsonl"));
        // A path in a patch loses its `..`, and so names a file that the copy lacks.
        let status = if text == "move.patch" { 0 } else { 3 };
        assert_eq!(run.exits(status).row(FIX)["status"], "missing", "case {number}");
    }
}

#[test]
fn an_archive_of_advisories_is_never_unpacked() {
    let sandbox = Sandbox::with_history();
    let draft = sandbox.patchsift("scan repo --top 1 --format osv").exits(0).out;
    sandbox.write("in/all.zip", "");
    let mut archive = zip::ZipWriter::new(fs::File::create(sandbox.path("in/all.zip")).unwrap());
    for name in ["../escaped.json", &sandbox.path("escaped.json").display().to_string()] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(draft.as_bytes()).unwrap();
    }
    archive.finish().unwrap();
    sandbox
        .patchsift("scan repo --advisories in/all.zip --unannounced")
        .exits(0)
        .says("1 announced");
    assert!(!sandbox.path("escaped.json").exists());
}
