//! Keeps out other sites, other hosts and those without the token.

use std::net::IpAddr;

use anyhow::{Result, ensure};
use axum::extract::{Request, State as With};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use constant_time_eq::constant_time_eq;

use crate::State;
use crate::failure::{Answer, Failure};

/// Needs no token, and tells nothing.
pub(crate) const OPEN_PATH: &str = "/health";
const LEAST_TOKEN_BYTES: usize = 16;
const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub(crate) struct Guard {
    token: Option<String>,
}

impl Guard {
    pub fn new(address: IpAddr, token: Option<&str>) -> Result<Self> {
        ensure!(
            token.is_some() || address.is_loopback(),
            "others can reach {address}, so it needs a token: set PATCHSIFT_TOKEN, or give --token-file"
        );
        ensure!(
            token.is_none_or(|token| token.len() >= LEAST_TOKEN_BYTES
                && token.bytes().all(|b| b.is_ascii_graphic())),
            "a token is {LEAST_TOKEN_BYTES} or more ASCII characters with no space: try `openssl rand -hex 16`"
        );
        Ok(Self { token: token.map(Into::into) })
    }

    fn admit(&self, headers: &HeaderMap, path: &str) -> Answer<()> {
        let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let host = text(header::HOST).unwrap_or_default();
        // A site can point its own name at this machine, but it cannot know the token.
        if self.token.is_none() && !names_loopback(host) {
            return Err(Failure::new(
                StatusCode::FORBIDDEN,
                "without a token, Host must be localhost or a loopback address",
            ));
        }
        let is_own = |origin: &str| {
            origin.split_once("://").is_some_and(|(_, own)| own.eq_ignore_ascii_case(host))
        };
        if !text(header::ORIGIN).is_none_or(is_own) {
            return Err(Failure::new(
                StatusCode::FORBIDDEN,
                "requests from other sites are refused",
            ));
        }
        let given = text(header::AUTHORIZATION).and_then(token_in).unwrap_or_default();
        match &self.token {
            Some(token)
                if path != OPEN_PATH && !constant_time_eq(token.as_bytes(), given.as_bytes()) =>
            {
                Err(Failure::new(
                    StatusCode::UNAUTHORIZED,
                    "give the token as a bearer token, or as the password",
                ))
            }
            _ => Ok(()),
        }
    }
}

fn names_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        !host.contains('@')
            && (name.eq_ignore_ascii_case("localhost")
                || name.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback()))
    })
}

/// Browsers and feed readers know only passwords.
fn token_in(authorization: &str) -> Option<String> {
    let (scheme, rest) = authorization.split_once(' ')?;
    match &*scheme.to_ascii_lowercase() {
        "bearer" => Some(rest.trim().into()),
        "basic" => {
            let login = String::from_utf8(BASE64_STANDARD.decode(rest.trim()).ok()?).ok()?;
            Some(login.split_once(':')?.1.into())
        }
        _ => None,
    }
}

pub(crate) async fn check(With(app): State, request: Request, next: Next) -> Response {
    let mut response = match app.guard.admit(request.headers(), request.uri().path()) {
        Ok(()) => next.run(request).await,
        Err(failure) => failure.into_response(),
    };
    let fixed = |(name, value)| (HeaderName::from_static(name), HeaderValue::from_static(value));
    response.headers_mut().extend(HEADERS.map(fixed));
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_names_pass() {
        for host in ["localhost", "LOCALHOST:80", "127.0.0.1:7878", "[::1]:1"] {
            assert!(names_loopback(host), "{host}");
        }
        for host in ["", "localhost.example.org", "127.0.0.1.example.org", "a@localhost", "0.0.0.0"]
        {
            assert!(!names_loopback(host), "{host}");
        }
    }
}
