//! Splits code or prose, in any language, into identifier parts, numbers and operators.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    /// As written: the case is kept.
    pub text: &'a str,
    /// The byte offset in the text that was split.
    pub start: usize,
    pub kind: TokenKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A run of ASCII letters within an identifier, or one other character.
    Word,
    Number,
    Operator,
}

impl Token<'_> {
    pub fn is_word(&self) -> bool {
        self.kind == TokenKind::Word
    }
}

/// `readHTTPHeader(n_max >= 10)` gives `read HTTP Header ( n max >= 10 )`.
pub fn subtokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        at = run_end(bytes, at, |byte| *byte <= b' ' || *byte == b'_');
        let start = at;
        let kind;
        (kind, at) = match bytes.get(start)? {
            b'a'..=b'z' | b'A'..=b'Z' => (TokenKind::Word, word_end(bytes, start)),
            b'0'..=b'9' => (TokenKind::Number, number_end(bytes, start)),
            0x80.. => (TokenKind::Word, text.ceil_char_boundary(start + 1)),
            _ => (TokenKind::Operator, operator_end(bytes, start)),
        };
        Some(Token { text: &text[start..at], start, kind })
    })
}

fn run_end(bytes: &[u8], from: usize, within: impl Fn(&u8) -> bool) -> usize {
    from + bytes[from..].iter().take_while(|byte| within(byte)).count()
}

#[inline]
fn word_end(bytes: &[u8], start: usize) -> usize {
    let capitals_end = run_end(bytes, start, u8::is_ascii_uppercase);
    if capitals_end - start <= 1 {
        run_end(bytes, capitals_end, u8::is_ascii_lowercase)
    } else {
        // In `HTTPHeader` the last capital starts the next word.
        capitals_end - usize::from(bytes.get(capitals_end).is_some_and(u8::is_ascii_lowercase))
    }
}

#[inline]
fn number_end(bytes: &[u8], start: usize) -> usize {
    match bytes[start..] {
        [b'0', b'x' | b'X', ..] => run_end(bytes, start + 2, u8::is_ascii_hexdigit),
        _ => run_end(bytes, start, u8::is_ascii_digit),
    }
}

#[inline]
fn operator_end(bytes: &[u8], start: usize) -> usize {
    let length = match bytes[start..] {
        [b'=' | b'!', b'=', b'=', ..] => 3,
        [b'=' | b'!' | b'<' | b'>' | b'+' | b'-' | b'*' | b'|' | b'&' | b':', b'=', ..]
        | [b'-' | b'=', b'>', ..]
        | [b'/', b'*', ..]
        | [b'*', b'/', ..] => 2,
        [first, second, ..] if first == second && b"&|<>+-:/.".contains(&first) => 2,
        _ => 1,
    };
    start + length
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_split_at_case_and_underscores() {
        let parts: Vec<_> =
            subtokens("readHTTPHeader(n_max >= 0xFF) é->utf8").map(|t| t.text).collect();
        assert_eq!(parts.join(" "), "read HTTP Header ( n max >= 0xFF ) é -> utf 8");
    }
}
