//! Advisory ids: reported as evidence, and hidden from every model.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

// No `\b`: file names such as `0003_CVE-2020-1234.patch` join the id with an underscore.
static ID: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?xi-u)
          CVE [-_\x20]? \d{4} [-_] \d{3,}
        | GHSA (?: -[a-z0-9]{4} ){3}
        | (?: RUSTSEC | PYSEC | OSV ) -\d{4}-\d+
        | \b GO -20\d\d-\d{4,}",
    )
    .expect("the pattern is valid")
});

/// The ids in `text`, in their databases' own spelling.
pub fn ids(text: &str) -> impl Iterator<Item = String> {
    ID.find_iter(text).map(|found| {
        let id = found.as_str().to_ascii_uppercase().replace('_', "-");
        if let Some(rest) = id.strip_prefix("CVE") {
            format!("CVE-{}", rest.trim_start_matches(['-', ' ']))
        } else if let Some(rest) = id.strip_prefix("GHSA") {
            format!("GHSA{}", rest.to_ascii_lowercase())
        } else {
            id
        }
    })
}

/// `text` with each id blanked by as many spaces, so that positions still hold.
pub fn mask(text: &str) -> Cow<'_, str> {
    ID.replace_all(text, |found: &regex::Captures| " ".repeat(found[0].len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_normalised() {
        let text = "01_cve_2099_0001.patch, CVE 2099-12345, ghsa-AAAA-bbbb-22cc, cargo-2099-0001";
        let found: Vec<_> = ids(text).collect();
        assert_eq!(found, ["CVE-2099-0001", "CVE-2099-12345", "GHSA-aaaa-bbbb-22cc"]);
    }

    #[test]
    fn masking_keeps_positions() {
        assert_eq!(mask("a GO-2099-0001 b"), "a              b");
    }
}
