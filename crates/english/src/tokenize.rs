//! Cuts a run of non-space text into words where spaCy's English tokenizer would.
//!
//! Punctuation comes off both ends until a known word or nothing removable is left. The rest is
//! cut at hyphens, slashes and the like, unless it looks like a host name.

use std::ops::Range;

const BRACKETS_AND_STOPS: &str = "…,:;!?¿¡()[]{}<>_#*&。？！，、；：～·（）「」【】《》";
const QUOTES: &str = "'\"”“`‘´’‚,„»«";
const CURRENCIES: &str = "$£€¥";
const UNITS: &[&str] = &[
    "km", "m", "dm", "cm", "mm", "ha", "nm", "yd", "in", "ft", "kg", "g", "mg", "t", "lb", "oz",
    "mb", "MB", "kb", "KB", "gb", "GB", "tb", "TB", "T", "G", "M", "K", "%",
];

/// Emoticons of two characters. In commit messages they are accidents, as in `fix(core):`.
const EMOTICONS: &[&str] =
    &["):", ":)", ":(", "(:", ";)", "(;", "(=", "=(", "=)", ":*", ":/", ":>", ":]", "[:", "8)"];
const WHOLE_WORDS: &[&str] = &[
    "'s", "’s", "''", "C++", "and/or", "w/o", "e.g.", "E.g.", "i.e.", "I.e.", "vs.", "a.m.",
    "p.m.", "co.", "Co.", "Inc.", "Ltd.", "Dr.", "Mr.", "Id.", ":-)", ":-(", ";-)", ":()", ":D",
];
const NEGATED: &[&str] = &[
    "ai", "are", "ca", "could", "did", "do", "does", "had", "has", "have", "is", "might", "must",
    "need", "should", "was", "were", "wo", "would",
];
const PRONOUNS: &[&str] = &[
    "i", "you", "he", "she", "it", "we", "they", "that", "there", "this", "these", "those", "who",
    "what", "could", "might", "must", "should", "would",
];

/// The words of the `chunks` of `text`, as ranges of `text`.
pub(crate) fn words(text: &str, chunks: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut words = Vec::new();
    chunks.for_each(|chunk| split(text, chunk, &mut words));
    words
}

fn split(text: &str, chunk: Range<usize>, words: &mut Vec<Range<usize>>) {
    let first = words.len();
    let Range { mut start, mut end } = chunk;
    let mut suffixes = Vec::new();
    while start < end && !is_whole_word(&text[start..end]) {
        let prefix = prefix_len(&text[start..end]);
        if prefix > 0 {
            words.push(start..start + prefix);
            start += prefix;
            if is_whole_word(&text[start..end]) {
                break;
            }
        }
        let suffix = suffix_len(&text[start..end]);
        if suffix > 0 {
            suffixes.push(end - suffix..end);
            end -= suffix;
        } else if prefix == 0 {
            break;
        }
    }
    let mut from = start;
    for cut in cuts(&text[start..end]).into_iter().map(|cut| start + cut).chain([end]) {
        if cut > from {
            words.push(from..cut);
            from = cut;
        }
    }
    words.extend(suffixes.into_iter().rev());
    if words.len() > first + 1 {
        rejoin_emoticons(text, words, first);
    }
}

fn is_whole_word(text: &str) -> bool {
    matches!(text.as_bytes(), [b'a'..=b'z', b'.']) || text.len() <= 6 && WHOLE_WORDS.contains(&text)
}

fn is_symbol(c: char) -> bool {
    matches!(c, '©' | '®' | '°' | '™' | '\u{2500}'..='\u{27bf}' | '\u{2b00}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}')
}

/// Whether `c` comes off either end of a word.
fn is_loose(c: char) -> bool {
    !c.is_alphanumeric()
        && (BRACKETS_AND_STOPS.contains(c)
            || QUOTES.contains(c)
            || "—–".contains(c)
            || is_symbol(c))
}

fn leading_dots(text: &str) -> usize {
    text.len() - text.trim_start_matches('.').len()
}

fn prefix_len(text: &str) -> usize {
    let mut chars = text.chars();
    match chars.next() {
        Some('.') if text.starts_with("..") => leading_dots(text),
        Some('+') => usize::from(!chars.next().is_some_and(|c| c.is_ascii_digit())),
        Some(c) if c.is_alphanumeric() => 0,
        Some(c) if is_loose(c) || "§%=".contains(c) || CURRENCIES.contains(c) => c.len_utf8(),
        _ => 0,
    }
}

fn suffix_len(text: &str) -> usize {
    let mut chars = text.chars().rev();
    let Some(last) = chars.next() else { return 0 };
    let (before, earlier) = (chars.next().unwrap_or(' '), chars.next().unwrap_or(' '));
    match last {
        '.' if before == '.' => text.len() - text.trim_end_matches('.').len(),
        '.' => usize::from(
            before.is_lowercase()
                || before.is_ascii_digit()
                || "%-+|".contains(before)
                || is_loose(before)
                || before.is_uppercase() && earlier.is_uppercase(),
        ),
        's' | 'S' if "'’".contains(before) => before.len_utf8() + 1,
        _ if is_loose(last) => last.len_utf8(),
        _ if before.is_ascii_digit() && (last == '+' || CURRENCIES.contains(last)) => {
            last.len_utf8()
        }
        _ if before.is_ascii_digit() && UNITS.contains(&&text[text.len() - last.len_utf8()..]) => 1,
        _ if earlier.is_ascii_digit() => {
            UNITS.iter().find(|unit| unit.len() == 2 && text.ends_with(*unit)).map_or(0, |_| 2)
        }
        _ => 0,
    }
}

/// The rising offsets at which a word that has lost its outer punctuation is cut.
fn cuts(text: &str) -> Vec<usize> {
    if let Some(cut) = contraction_cut(text) {
        return vec![cut];
    }
    let mut cuts = Vec::new();
    if text.bytes().all(|b| b.is_ascii_alphanumeric()) || is_whole_word(text) || is_host(text) {
        return cuts;
    }
    let mut before = ' ';
    for (at, c) in text.char_indices() {
        if at > 0 && cuts.last().is_none_or(|&cut| at >= cut) && !c.is_alphanumeric() {
            let length = infix_len(before, c, &text[at..]);
            if length > 0 {
                cuts.extend([at, at + length]);
            }
        }
        before = c;
    }
    cuts
}

/// Where `don't`, `we've` or `cannot` falls in two.
fn contraction_cut(text: &str) -> Option<usize> {
    let after = |stems: &[&str], ending: &str| {
        let stem = text.strip_suffix(ending)?;
        stems.iter().any(|known| known.eq_ignore_ascii_case(stem)).then_some(stem.len())
    };
    match text.as_bytes() {
        b"cannot" | b"Cannot" | b"gonna" => Some(3),
        b"id" | b"Id" | b"im" | b"Im" => Some(1),
        b"thats" | b"whats" | b"theres" => Some(text.len() - 1),
        [.., b't'] => ["n't", "n’t", "nt"].iter().find_map(|ending| after(NEGATED, ending)),
        _ => after(PRONOUNS, &text[text.find(['\'', '’'])?..]).filter(|&cut| {
            matches!(text[cut..].trim_start_matches(['\'', '’']), "d" | "ll" | "m" | "re" | "ve")
        }),
    }
}

/// The length of the separator that `rest` starts with, whose first character is `c`, or 0.
fn infix_len(before: char, c: char, rest: &str) -> usize {
    let next_after = |length: usize| rest[length..].chars().next().unwrap_or(' ');
    let next = next_after(c.len_utf8());
    let separates = match c {
        '.' if next == '.' => return leading_dots(rest),
        '.' => {
            (before.is_lowercase() || QUOTES.contains(before))
                && (next.is_uppercase() || QUOTES.contains(next))
        }
        '+' | '-' | '*' | '^' if before.is_ascii_digit() && matches!(next, '0'..='9' | '-') => true,
        '-' if before.is_alphanumeric() => {
            let dashes = rest.bytes().take(3).take_while(|&b| b == b'-').count();
            return if next_after(dashes).is_alphabetic() { dashes } else { 0 };
        }
        ',' => before.is_alphabetic() && next.is_alphabetic(),
        '–' | '—' | '~' | ':' | '<' | '>' | '=' | '/' => {
            before.is_alphanumeric() && next.is_alphabetic()
        }
        _ => c == '…' || is_symbol(c),
    };
    if separates { c.len_utf8() } else { 0 }
}

/// Whether `text` reads as a host with an optional port and path, as `my-file.txt` does.
fn is_host(text: &str) -> bool {
    let authority = text.split(['/', '?', '#']).next().unwrap_or_default();
    let host = match authority.rsplit_once(':') {
        Some((host, port)) if port.len() >= 2 && port.parse::<u16>().is_ok() => host,
        _ => authority,
    };
    let is_label = |label: &str| {
        label.ends_with(char::is_alphanumeric)
            && label.starts_with(char::is_alphanumeric)
            && label.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
    };
    host.rsplit_once('.').is_some_and(|(labels, top)| {
        top.len() >= 2 && top.chars().all(char::is_lowercase) && labels.split('.').all(is_label)
    })
}

/// Joins neighbours in `words[first..]` that spell an emoticon.
fn rejoin_emoticons(text: &str, words: &mut Vec<Range<usize>>, first: usize) {
    let mut last = first;
    for next in first + 1..words.len() {
        let pair = words[last].start..words[next].end;
        if pair.len() == 2 && EMOTICONS.contains(&&text[pair.clone()]) {
            words[last] = pair;
        } else {
            last += 1;
            words.swap(last, next);
        }
    }
    words.truncate(last + 1);
}

#[cfg(test)]
mod tests {
    use crate::clean::chunks;

    #[test]
    fn words_are_those_that_spacy_gave() {
        let cases = [
            (
                "Don't free (or re-use) it's buf, e.g. on EOF.",
                "Do n't free ( or re - use ) it 's buf , e.g. on EOF .",
            ),
            (
                "fix(core): read/write 4KB at a->b[0]...",
                "fix(core ): read / write 4 KB at a->b[0 ] ...",
            ),
            (
                "Bump my-file.txt to v1.2-3; we've C++ and/or --flag=on",
                "Bump my-file.txt to v1.2 - 3 ; we 've C++ and/or --flag = on",
            ),
            (
                "cannot call Foo.Bar() with \"x\" or `y_z`!",
                "can not call Foo . Bar ( ) with \" x \" or ` y_z ` !",
            ),
            ("修复：溢出。 café—naïve ✅done", "修复：溢出 。 café — naïve ✅ done"),
        ];
        for (text, wanted) in cases {
            let words = super::words(text, chunks(text)).into_iter().map(|span| &text[span]);
            assert_eq!(words.collect::<Vec<_>>().join(" "), wanted);
        }
    }
}
