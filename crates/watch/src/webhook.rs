//! Posts new findings. One is marked as sent only once it is accepted, so none is lost.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use patchsift::output::printable;
use patchsift::short_hash;
use serde_json::json;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};

use crate::{Item, Store};

const FINDINGS_PER_POST: u16 = 20;
const TIMEOUT: Duration = Duration::from_secs(20);
/// Seconds before each further try, unless the answer names a time.
const PAUSES: [u64; 2] = [1, 4];
const LONGEST_PAUSE: u64 = 60;

/// Its address is a secret, and appears in no error.
pub struct Webhook {
    address: Uri,
    agent: ureq::Agent,
}

impl Webhook {
    pub fn new(address: &str) -> Result<Self> {
        let is_web = |address: &Uri| matches!(address.scheme_str(), Some("http" | "https"));
        let address = address.trim().parse().ok().filter(is_web);
        let agent = ureq::Agent::config_builder()
            .timeout_global(Some(TIMEOUT))
            .http_status_as_error(false)
            .max_redirects(0)
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .build();
        Ok(Self {
            address: address.context("--webhook must be an http or https URL")?,
            agent: agent.into(),
        })
    }

    /// Stops at the first post that keeps failing.
    pub fn deliver(&self, store: &Store) -> Result<()> {
        loop {
            let items = store.unsent(FINDINGS_PER_POST)?;
            if items.is_empty() {
                return Ok(());
            }
            self.post(&message(&items))
                .context("the webhook failed, so its findings wait for the next run")?;
            store.mark_sent(&items)?;
        }
    }

    fn post(&self, body: &str) -> Result<()> {
        let mut pauses = PAUSES.into_iter();
        loop {
            let (cause, asked) =
                match self.agent.post(&self.address).content_type("application/json").send(body) {
                    Ok(answer) if answer.status().is_success() => return Ok(()),
                    Ok(answer) => {
                        let (status, asked) =
                            (answer.status(), answer.headers().get("retry-after"));
                        if !status.is_server_error() && ![408, 429].contains(&status.as_u16()) {
                            bail!("it answered {status}");
                        }
                        (
                            format!("it answered {status}"),
                            asked.and_then(|time| time.to_str().ok()?.parse().ok()),
                        )
                    }
                    Err(error @ (ureq::Error::Io(_) | ureq::Error::Timeout(_))) => {
                        (error.to_string(), None)
                    }
                    // Other errors may quote the address.
                    Err(_) => {
                        ("it cannot be reached: check its address and certificate".into(), None)
                    }
                };
            let pause = pauses.next().context(cause)?;
            std::thread::sleep(Duration::from_secs(asked.unwrap_or(pause).min(LONGEST_PAUSE)));
        }
    }
}

/// Slack shows `text`, and other receivers read `findings`.
fn message(items: &[Item]) -> String {
    // With these escaped, a subject can neither mention a channel nor disguise a link.
    let escaped = |text: &str| {
        printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
    };
    let line = |item: &Item| {
        let commit = item.url.as_deref().unwrap_or(short_hash(&item.commit));
        escaped(&format!(
            "{:.2} {} in {}: {} ({commit})",
            item.score, item.confidence, item.repository, item.subject
        ))
    };
    let lines: Vec<String> = items.iter().map(line).collect();
    let text = format!("Likely security fixes:\n{}", lines.join("\n"));
    json!({ "text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false, "findings": items }).to_string()
}
