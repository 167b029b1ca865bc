//! Groups CWE ids into families of weakness.

const FAMILIES: [(&str, &[u32]); 11] = [
    (
        "out-of-bounds",
        &[119, 120, 121, 122, 124, 125, 126, 127, 129, 131, 193, 680, 786, 787, 788, 805, 823],
    ),
    ("lifetime", &[401, 415, 416, 457, 590, 672, 763, 772, 824, 825, 908, 909]),
    ("null-or-assert", &[248, 369, 476, 617, 754, 755]),
    ("integer", &[189, 190, 191, 195, 197, 681, 682]),
    ("exhaustion", &[399, 400, 405, 407, 409, 674, 770, 776, 789, 834, 835, 1333]),
    ("xss", &[79, 80, 83, 87, 116]),
    (
        "injection",
        &[
            74, 77, 78, 88, 89, 90, 91, 93, 94, 95, 113, 444, 470, 502, 611, 915, 917, 918, 1321,
            1336,
        ],
    ),
    ("path", &[22, 23, 24, 29, 36, 59, 61, 73, 434]),
    (
        "access",
        &[264, 269, 276, 284, 285, 287, 288, 290, 306, 307, 352, 384, 601, 613, 639, 732, 862, 863],
    ),
    ("crypto", &[203, 208, 295, 297, 310, 319, 326, 327, 330, 338, 345, 347, 354]),
    ("disclosure", &[200, 201, 209, 212, 312, 522, 532, 668]),
];

/// The family of a fix whose CWEs fall in exactly one.
pub(crate) fn family(cwes: &[u32]) -> Option<&'static str> {
    let mut matching =
        FAMILIES.iter().filter(|(_, members)| cwes.iter().any(|cwe| members.contains(cwe)));
    matching.next().filter(|_| matching.next().is_none()).map(|(name, _)| *name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_family_counts() {
        assert_eq!(
            [family(&[125, 787, 20]), family(&[125, 79]), family(&[20])],
            [Some("out-of-bounds"), None, None]
        );
    }
}
