//! A running `serve`, and a stand-in for whatever patchsift connects to. Both are on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::support::{Running, Sandbox};

pub struct Served {
    pub address: String,
    _process: Running,
}

pub struct Answer {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Served {
    pub fn start(sandbox: &Sandbox, options: &str) -> Self {
        let mut process =
            sandbox.spawn(format!("serve --listen 127.0.0.1:0 --model fast {options}").trim());
        let mut line = String::new();
        BufReader::new(process.0.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        let address =
            line.trim().strip_prefix("Listening on http://").unwrap_or_else(|| panic!("{line}"));
        Self { address: address.into(), _process: process }
    }

    /// Sends a request's head. `headers` end with CRLF, and replace `Host` if they name it.
    pub fn begin(&self, request: &str, headers: &str, length: usize) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let host = if headers.contains("Host:") {
            String::new()
        } else {
            format!("Host: {}\r\n", self.address)
        };
        let head = format!(
            "{request} HTTP/1.1\r\n{host}{headers}Connection: close\r\nContent-Length: {length}\r\n\r\n"
        );
        stream.write_all(head.as_bytes()).unwrap();
        stream
    }

    pub fn send(&self, request: &str, headers: &str, body: &str) -> Answer {
        let mut stream = self.begin(request, headers, body.len());
        _ = stream.write_all(body.as_bytes());
        Answer::read(stream)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.send(&format!("GET {path}"), "", "").json()
    }

    pub fn findings(&self, query: &str) -> Vec<Value> {
        self.get(&format!("/api/findings?{query}"))["findings"].as_array().unwrap().clone()
    }

    #[track_caller]
    pub fn decide(&self, finding: &Value, change: &str) -> Value {
        self.send(&format!("PATCH /api/findings/{}", finding["id"]), "", change).json()
    }
}

impl Answer {
    pub fn read(mut stream: TcpStream) -> Self {
        // A refusal may be followed by a reset.
        let mut bytes = Vec::new();
        _ = stream.read_to_end(&mut bytes);
        let text = String::from_utf8(bytes).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Self { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        serde_json::from_str(&self.body).unwrap()
    }
}

/// Answers with each of `statuses` in turn, and then with the last. A status of 0 is no answer at all.
pub struct Mock {
    pub address: String,
    /// The bodies that were answered with 200.
    pub accepted: Arc<Mutex<Vec<Value>>>,
}

impl Mock {
    pub fn start(statuses: &'static [u16]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock =
            Self { address: listener.local_addr().unwrap().to_string(), accepted: Arc::default() };
        let accepted = mock.accepted.clone();
        std::thread::spawn(move || {
            let mut held = Vec::new();
            for (number, stream) in listener.incoming().flatten().enumerate() {
                let (status, mut reader) =
                    (statuses[number.min(statuses.len() - 1)], BufReader::new(&stream));
                let head = reader
                    .by_ref()
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty());
                let lengths =
                    head.filter_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                let mut body = vec![0; lengths.last().unwrap_or(0)];
                if status == 0 {
                    held.push(stream);
                } else if reader.read_exact(&mut body).is_ok() {
                    accepted
                        .lock()
                        .unwrap()
                        .extend(serde_json::from_slice(&body).ok().filter(|_| status == 200));
                    let headers = "Retry-After: 0\r\nContent-Length: 0\r\nConnection: close";
                    _ = write!(&stream, "HTTP/1.1 {status} Mock\r\n{headers}\r\n\r\n");
                }
            }
        });
        mock
    }

    pub fn commits(&self) -> Vec<String> {
        let accepted = self.accepted.lock().unwrap();
        let findings = accepted.iter().flat_map(|body| body["findings"].as_array().unwrap());
        findings.map(|finding| finding["commit"].as_str().unwrap().into()).collect()
    }
}
