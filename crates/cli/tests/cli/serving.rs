//! `serve`: the API, and what it refuses.

use serde_json::json;

use crate::support::{EXAMPLES, Sandbox};
use crate::watching::{run, watched};
use crate::web::{Answer, Served};

#[test]
fn a_posted_patch_scores_as_on_the_command_line() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox, "");
    let path = format!("{EXAMPLES}/0002-frame-check-the-name-length-before-copying.patch");
    let mut row = served
        .send("POST /api/score", "", &std::fs::read_to_string(&path).unwrap())
        .json()["findings"][0]
        .clone();
    row["source"] = json!(path);
    assert_eq!(
        row,
        sandbox
            .patchsift_with(&["scan", &path, "--model", "fast", "--format", "jsonl"], b"")
            .rows()[0]
    );
    // A path or a URL is only text with no diff in it.
    for body in [&path, "file:///", ""] {
        assert_eq!(served.send("POST /api/score", "", body).status, 422);
    }
}

#[test]
fn pages_hold_every_finding_once_and_verdicts_filter_them() {
    let sandbox = watched();
    (0..5).for_each(|number| _ = sandbox.commit_fix(number));
    let served = Served::start(&sandbox, "--db w.db");
    run(&sandbox, "").exits(0);
    for order in ["score", "date"] {
        let (mut paged, mut after) = (Vec::new(), Some(String::new()));
        while let Some(cursor) = after {
            let page = served.get(&format!("/api/findings?order={order}&limit=2{cursor}"));
            paged.extend(page["findings"].as_array().unwrap().clone());
            after = page["next"].as_str().map(|next| format!("&after={next}"));
        }
        assert!(paged.len() >= 6 && paged == served.findings(&format!("order={order}")));
    }

    let all = served.findings("");
    served.decide(&all[0], r#"{"note": "100% sure"}"#);
    let decided = served.decide(&all[0], r#"{"verdict": "other"}"#);
    assert_eq!(
        decided,
        json!({"verdict": "other", "note": "100% sure", "before": {"verdict": null, "note": "100% sure"}})
    );
    let counts = ["state=other", "state=open", "text=%25", "repository=9"]
        .map(|query| served.findings(query).len());
    assert_eq!(counts, [1, all.len() - 1, 1, 0]);
    assert_eq!(served.get("/api/timeline")[0]["findings"], all.len());
    let metrics = served.send("GET /metrics", "", "").body;
    assert!(metrics.contains(&format!("patchsift_findings_open {}\n", all.len() - 1)), "{metrics}");
}

#[test]
fn every_described_route_answers() {
    let sandbox = watched();
    run(&sandbox, "").exits(0);
    let served = Served::start(&sandbox, "--db w.db");
    let description = served.get("/openapi.json");
    for (path, methods) in description["paths"].as_object().unwrap() {
        for (method, operation) in
            methods.as_object().unwrap().iter().filter(|(key, _)| *key != "parameters")
        {
            let body = operation["requestBody"]["content"]["text/plain"]["example"]
                .as_str()
                .unwrap_or("{}");
            let answer = served.send(
                &format!("{} {}", method.to_uppercase(), path.replace("{id}", "1")),
                "",
                body,
            );
            let kind = operation["responses"]["200"]["content"]
                .as_object()
                .unwrap()
                .keys()
                .next()
                .unwrap();
            assert!(
                answer.status == 200 && answer.head.contains(kind),
                "{method} {path}: {}",
                answer.head
            );
        }
    }
}

#[test]
fn other_hosts_other_sites_and_bad_input_are_refused() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox, "");
    for (request, headers, body, status) in [
        ("GET /", "Host: rebound.example\r\n", "", 403),
        ("POST /api/score", "Origin: http://other.example\r\n", "", 403),
        ("POST /api/score", "Origin: null\r\n", "", 403),
        ("GET /../../etc/passwd", "", "", 404),
        ("GET /api/findings?limit=0", "", "", 400),
        ("GET /api/findings?after=NaN_1", "", "", 400),
        ("GET /api/findings?verdict=fix", "", "", 400),
        ("GET /api/findings/x", "", "", 400),
        ("PATCH /api/findings/1", "", r#"{"verdict": "fix"}"#, 404),
        ("PATCH /api/findings/1", "", r#"{"verdict": "maybe"}"#, 422),
    ] {
        let answer = served.send(request, headers, body);
        assert!(
            answer.status == status && answer.body.starts_with(r#"{"error":"#),
            "{request}: {}",
            answer.head
        );
        assert!(answer.head.contains("default-src 'none'"));
    }
    assert_eq!(Answer::read(served.begin("POST /api/score", "", 9 << 20)).status, 413);
}

#[test]
fn overload_is_refused_while_health_answers() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox, "");
    let begin = |_| {
        // The server asks for the body once it has set room aside.
        let stream = served.begin("POST /api/score", "Expect: 100-continue\r\n", 8 << 20);
        stream.peek(&mut [0]).unwrap();
        stream
    };
    let _unfinished: Vec<_> = (0..8).map(begin).collect();
    let answer = served.send("POST /api/score", "", "x");
    assert!(answer.status == 429 && answer.head.contains("retry-after"));
    assert_eq!(served.get("/health")["status"], "ok");
}

#[test]
fn another_address_needs_a_token_and_a_token_is_checked() {
    let sandbox = Sandbox::new();
    sandbox.patchsift("serve --listen 0.0.0.0:0").fails("needs a token");
    sandbox.write("token", "short");
    sandbox.patchsift("serve --token-file token").fails("16 or more");
    sandbox.write("token", "\u{feff}0123456789abcdef\r\n");
    let served = Served::start(&sandbox, "--token-file token");
    let logins =
        ["", "Bearer 0123456789abcde", "Bearer 0123456789abcdef", "Basic eDowMTIzNDU2Nzg5YWJjZGVm"];
    let status =
        |login| served.send("GET /api/findings", &format!("Authorization: {login}\r\n"), "").status;
    assert_eq!(logins.map(status), [401, 401, 200, 200]);
    assert_eq!(served.get("/health")["status"], "ok");
}
