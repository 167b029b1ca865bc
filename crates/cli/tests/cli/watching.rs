//! `watch`: what is new, what has gone, and what survives a kill.

use std::time::{Duration, Instant};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::support::{CHECKED, FIX, Run, Sandbox};
use crate::web::{Mock, Served};

const RUN: &str = "watch run --model fast";

pub fn watched() -> Sandbox {
    let sandbox = Sandbox::with_history();
    sandbox.patchsift(&format!("watch add {} --db w.db", sandbox.url("repo"))).exits(0);
    sandbox
}

pub fn run(sandbox: &Sandbox, options: &str) -> Run {
    sandbox.patchsift(format!("{RUN} --db w.db {options}").trim())
}

#[test]
fn only_new_commits_are_scored_through_branches_and_force_pushes() {
    let sandbox = watched();
    run(&sandbox, "").exits(0).says("Scored 3 commits");
    run(&sandbox, "").exits(0).says("Scored 0 commits; 0 new");
    sandbox.git("-C repo checkout -q -b side");
    let fix = sandbox.commit_fix(1);
    run(&sandbox, "").exits(0).says("Scored 2 commits; 1 new");

    // The same change under a new hash is no new finding.
    sandbox.git("-C repo commit -q --amend --no-edit");
    run(&sandbox, "").exits(0).says("Scored 1 commit; 0 new");
    let served = Served::start(&sandbox, "--db w.db");
    let detail = || {
        served.get(&format!("/api/findings/{}", served.findings(&format!("text={fix}"))[0]["id"]))
    };
    assert_eq!(detail()["copies"][0], sandbox.git("-C repo rev-parse HEAD").trim());

    sandbox.git("-C repo checkout -q main");
    sandbox.git("-C repo branch -q -D side");
    run(&sandbox, "").exits(0).says("Scored 0 commits");
    assert_eq!(detail()["gone"], true);
    sandbox.git(&format!("-C repo branch back {fix}"));
    run(&sandbox, "").exits(0).says("Scored 0 commits");
    assert_eq!(detail()["gone"], false);
}

#[test]
fn verdicts_outlive_a_change_of_model_and_a_removal() {
    let sandbox = watched();
    run(&sandbox, "").exits(0);
    let served = Served::start(&sandbox, "--db w.db");
    let before = served.findings("text=overflow").remove(0);
    served.decide(&before, r#"{"verdict": "fix", "note": "=1+1"}"#);
    sandbox.patchsift("watch run --db w.db --model multisem").exits(0).says("Scored 3 commits");
    let after = served.findings("text=overflow");
    assert!(
        after.len() == 1 && after[0]["verdict"] == "fix" && after[0]["score"] != before["score"]
    );

    let remove = format!("watch remove {} --db w.db", sandbox.url("repo"));
    sandbox.patchsift(&remove).exits(0);
    sandbox.patchsift(&remove).fails("is not watched");
    assert!(served.findings("").is_empty());
    let labels = sandbox.patchsift("watch verdicts --db w.db").exits(0).out;
    assert!(labels.contains(&format!(r#""fix","{FIX}","'=1+1""#)), "{labels}");
    sandbox.write("labels.csv", labels);
    sandbox.patchsift("dataset corpus --labels labels.csv").exits(0).says("1 positive");
}

#[test]
fn a_remote_that_hangs_or_refuses_stops_nothing_and_shows_no_credentials() {
    let sandbox = watched();
    for mock in [Mock::start(&[0]), Mock::start(&[401])] {
        for login in ["s3cret-token", "me:s3cret/word"] {
            let add =
                format!("watch add http://{login}@{}/{}.git --db w.db", mock.address, login.len());
            assert!(!sandbox.patchsift(&add).exits(0).err.contains("s3cret"));
        }
    }
    let ran = run(&sandbox, "--timeout 2s --feed feed.xml")
        .exits(3)
        .says("did not finish within 2s")
        .says("1 of 5");
    let served = Served::start(&sandbox, "--db w.db");
    let listed = sandbox.patchsift("watch list --db w.db").exits(0).out;
    assert!(listed.contains("git could not clone"));
    for shown in [ran.err, listed, served.get("/api/repositories").to_string()] {
        assert!(!shown.contains("s3cret"), "{shown}");
    }
    assert!(std::fs::read_to_string(sandbox.path("feed.xml")).unwrap().contains(FIX));
}

#[test]
fn the_webhook_gets_each_finding_once_it_works_and_text_stays_text() {
    let sandbox = watched();
    let fix =
        sandbox.commit("Fix CVE-2099-0001 <!channel> & \x1b[2J\u{ffff}", &[("src/b.c", CHECKED)]);
    let mock = Mock::start(&[500, 429, 503, 500, 200]);
    let options = format!("--webhook http://{}/s3cret --feed feed.xml", mock.address);
    assert!(!run(&sandbox, &options).exits(3).says("wait for the next run").err.contains("s3cret"));
    run(&sandbox, &options).exits(0);
    run(&sandbox, &options).exits(0);
    assert_eq!(mock.commits().iter().filter(|commit| **commit == fix).count(), 1);
    let text = mock.accepted.lock().unwrap()[0]["text"].as_str().unwrap().to_owned();
    assert!(text.contains("&lt;!channel&gt; &amp; \\u{1b}"), "{text}");
    let feed = std::fs::read_to_string(sandbox.path("feed.xml")).unwrap();
    assert!(
        feed.contains(&fix) && !feed.contains("<!channel") && !feed.contains(['\x1b', '\u{ffff}'])
    );
}

#[test]
fn kills_skip_no_commit_and_repeat_no_finding() {
    let (sandbox, mock) = (watched(), Mock::start(&[200]));
    let options = format!("--webhook http://{}/", mock.address);
    let (mut random, mut fixes) = (Xoshiro256PlusPlus::seed_from_u64(1), Vec::new());
    let started = Instant::now();
    run(&sandbox, &options).exits(0);
    let whole: Duration = started.elapsed();
    for number in 0..12 {
        fixes.push(sandbox.commit_fix(number));
        let _running = sandbox.spawn(&format!("{RUN} --db w.db {options}"));
        std::thread::sleep(whole.mul_f64(random.random_range(0.0..1.2)));
    }
    run(&sandbox, &options).exits(0);
    assert_eq!(sandbox.patchsift("watch list --db w.db --format jsonl").rows()[0]["commits"], 27);
    let found = Served::start(&sandbox, "--db w.db").findings("text=CVE");
    assert_eq!(found.len(), fixes.len());
    assert!(
        fixes
            .iter()
            .all(|fix| mock.commits().contains(fix)
                && found.iter().any(|one| one["commit"] == **fix))
    );
}

#[test]
fn a_shallow_clone_is_never_up_to_date_until_it_is_whole() {
    let sandbox = Sandbox::with_history();
    sandbox.git(&format!("clone -q --depth 1 {} shallow", sandbox.url("repo")));
    sandbox.patchsift("watch add shallow --db w.db").exits(0);
    run(&sandbox, "").exits(3).says("shallow");
    sandbox.git("-C shallow fetch -q --unshallow");
    run(&sandbox, "").exits(0).says("Scored 3 commits");
}

#[test]
fn a_missing_foreign_or_newer_database_is_refused() {
    let sandbox = watched();
    sandbox.patchsift("watch run --db absent.db").fails("no database");
    sandbox.patchsift("watch add repo/src --db w.db").fails("a repository's own folder");
    let change = |name, sql| {
        rusqlite::Connection::open(sandbox.path(name)).unwrap().execute_batch(sql).unwrap()
    };
    change("other.db", "CREATE TABLE notes (text)");
    sandbox.patchsift("watch add repo --db other.db").fails("another program");
    change("w.db", "PRAGMA user_version = 99");
    run(&sandbox, "").fails("upgrade patchsift");
}
