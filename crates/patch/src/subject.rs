//! Parts a mail's subject from the prefixes that tools and lists put before it.

#[derive(Debug, Default, PartialEq)]
pub struct Subject<'a> {
    pub text: &'a str,
    pub is_patch: bool,
    pub is_cover_letter: bool,
    pub is_reply: bool,
}

/// `git format-patch` adds one prefix, so in what comes `from_git` any later one is the author's.
pub fn parse(subject: &str, from_git: bool) -> Subject<'_> {
    let mut found = Subject { text: subject.trim(), ..Subject::default() };
    let mut rest = found.text;
    loop {
        if let Some((word, after)) = rest.split_once(':')
            && ["re", "fwd"].iter().any(|known| word.eq_ignore_ascii_case(known))
            && !found.is_patch
        {
            found.is_reply |= word.eq_ignore_ascii_case("re");
            rest = after.trim_start();
            found.text = rest;
        } else if let Some((tag, after)) = rest.strip_prefix('[').and_then(|r| r.split_once(']')) {
            rest = after.trim_start();
            let tag = tag.to_ascii_uppercase();
            let words = || tag.split([' ', ',', '-', '_', ':']);
            let number = words().find_map(number_in_series);
            let is_patch = words().any(is_patch_word) || number.is_some();
            if is_patch || words().any(|word| word == "RFC" || word == "RESEND") {
                // Tags before the prefix name the list.
                found.text = rest;
                found.is_patch |= is_patch;
                found.is_cover_letter |= number == Some(0);
            } else if found.is_patch {
                return found;
            }
            if from_git && is_patch {
                return found;
            }
        } else {
            return found;
        }
    }
}

/// `PATCH`, `PATCHV2` or `RFC/PATCH`, but not `DISPATCH`.
fn is_patch_word(word: &str) -> bool {
    let mut ends = word.split('/').filter_map(|part| part.strip_prefix("PATCH"));
    ends.any(|end| end.bytes().all(|byte| byte == b'V' || byte.is_ascii_digit()))
}

/// The 2 of `2/3`.
fn number_in_series(word: &str) -> Option<u32> {
    let (number, total) = word.split_once('/')?;
    total.parse::<u32>().ok().and(number.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn prefixes_go_and_the_authors_tags_stay() {
        for (subject, from_git, text) in [
            ("[PATCH v2 1/3] [net] fix", false, "[net] fix"),
            ("[list] [RFC][PATCHv2] fix", false, "fix"),
            ("Re: [list] [v3,02/10] fix", false, "fix"),
            ("[dispatch] fix", false, "[dispatch] fix"),
            ("[PATCH] [RFC 7230] fix", true, "[RFC 7230] fix"),
            ("[PATCH] re: fix", true, "re: fix"),
        ] {
            assert_eq!(parse(subject, from_git).text, text, "{subject}");
        }
        assert!(parse("[PATCH 00/12] all", true).is_cover_letter);
        assert!(!parse("[PATCH 10/12] one", true).is_cover_letter);
    }
}
