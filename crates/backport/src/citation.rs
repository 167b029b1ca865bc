//! What a message says about other commits.

/// Git's shortest abbreviation.
pub const MIN_HASH_DIGITS: usize = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// This commit is a backport of that one.
    Copies,
    Reverts,
    Mentions,
}

/// Words that, earlier in a hash's sentence, say that the commit only builds on it.
const BUILDS_ON: [&str; 8] =
    ["fixes", "follow", "regress", "introduc", "since", "caused", "broke", "not "];
const COPIES: [&str; 7] =
    ["cherry", "backport", "back-port", "upstream", "origin:", "from commit", "merged from"];
/// How far before a hash such words are looked for.
const REACH_BYTES: usize = 160;

/// Whether a word could be a whole or shortened hash.
pub fn is_hash(word: &str) -> bool {
    (MIN_HASH_DIGITS..=64).contains(&word.len())
        && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Each hash that the message holds, in lower case and perhaps cut short.
pub fn hashes(message: &str) -> impl Iterator<Item = (String, Relation)> {
    words(message)
        .filter(|(_, word)| is_hash(word))
        .map(move |(at, word)| (word.to_ascii_lowercase(), relation(message, at, at + word.len())))
}

/// The numbers of the pull requests and tickets that it names as `#123`.
pub fn ticket_numbers(message: &str) -> impl Iterator<Item = u32> {
    // Stack traces number their frames from `#0`.
    words(message)
        .filter(|(at, word)| message[..*at].ends_with('#') && word.len() > 2)
        .filter_map(|(_, word)| word.parse().ok())
}

/// The subject that git quotes in the subject of a revert.
pub fn reverted_subject(subject: &str) -> Option<&str> {
    let quoted = &subject[subject.find("Revert \"")? + "Revert \"".len()..];
    Some(&quoted[..quoted.rfind('"')?])
}

/// Without case, or a leading tag such as `[4.2.x]`.
pub fn plain_subject(subject: &str) -> String {
    let untagged = subject
        .strip_prefix('[')
        .and_then(|rest| rest.split_once(']'))
        .map_or(subject, |(_, rest)| rest);
    untagged.trim().to_lowercase()
}

fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .map(move |word| (word.as_ptr() as usize - text.as_ptr() as usize, word))
}

fn relation(message: &str, start: usize, end: usize) -> Relation {
    let before = message[message.floor_char_boundary(start.saturating_sub(REACH_BYTES))..start]
        .to_ascii_lowercase();
    // A hash may have been wrapped onto a line of its own.
    let line = before.trim_end().rsplit('\n').next().unwrap_or_default();
    let sentence = line.rsplit(". ").next().unwrap_or_default();
    let says = |words: &[&str]| words.iter().any(|word| sentence.contains(word));
    if says(&["revert"]) {
        Relation::Reverts
    } else if !says(&BUILDS_ON)
        && (says(&COPIES)
            || message[end..].starts_with(" upstream")
            || message[end..].starts_with(" from master"))
    {
        Relation::Copies
    } else {
        Relation::Mentions
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_takes_its_meaning_from_its_sentence() {
        for (message, relation) in [
            ("(cherry picked from commit abc1234)", Relation::Copies),
            ("Backport of\nabc1234 from main.", Relation::Copies),
            ("commit ABC1234 upstream.", Relation::Copies),
            ("Origin: upstream, https://example.org/commit/abc1234", Relation::Copies),
            ("This reverts commit abc1234.", Relation::Reverts),
            ("Fixes: abc1234", Relation::Mentions),
            ("We do not backport abc1234", Relation::Mentions),
            ("Follow-up to upstream abc1234", Relation::Mentions),
        ] {
            assert_eq!(
                hashes(message).collect::<Vec<_>>(),
                [("abc1234".into(), relation)],
                "{message}"
            );
        }
    }
}
