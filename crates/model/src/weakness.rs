//! Groups CWE ids into families of weakness.

#[derive(Debug, PartialEq, Eq)]
pub struct Family {
    pub name: &'static str,
    pub cwes: &'static [u32],
}

/// Bundles store weights in this order.
pub static FAMILIES: [Family; 11] = [
    Family {
        name: "out-of-bounds",
        cwes: &[
            119, 120, 121, 122, 124, 125, 126, 127, 129, 131, 193, 680, 786, 787, 788, 805, 823,
        ],
    },
    Family {
        name: "lifetime",
        cwes: &[401, 415, 416, 457, 590, 672, 763, 772, 824, 825, 908, 909],
    },
    Family { name: "null-or-assert", cwes: &[248, 369, 476, 617, 754, 755] },
    Family { name: "integer", cwes: &[189, 190, 191, 195, 197, 681, 682] },
    Family {
        name: "exhaustion",
        cwes: &[399, 400, 405, 407, 409, 674, 770, 776, 789, 834, 835, 1333],
    },
    Family { name: "xss", cwes: &[79, 80, 83, 87, 116] },
    Family {
        name: "injection",
        cwes: &[
            74, 77, 78, 88, 89, 90, 91, 93, 94, 95, 113, 444, 470, 502, 611, 915, 917, 918, 1321,
            1336,
        ],
    },
    Family { name: "path", cwes: &[22, 23, 24, 29, 36, 59, 61, 73, 434] },
    Family {
        name: "access",
        cwes: &[
            264, 269, 276, 284, 285, 287, 288, 290, 306, 307, 352, 384, 601, 613, 639, 732, 862,
            863,
        ],
    },
    Family {
        name: "crypto",
        cwes: &[203, 208, 295, 297, 310, 319, 326, 327, 330, 338, 345, 347, 354],
    },
    Family { name: "disclosure", cwes: &[200, 201, 209, 212, 312, 522, 532, 668] },
];

impl Family {
    pub fn all_of(cwes: &[u32]) -> impl Iterator<Item = &'static Self> {
        FAMILIES.iter().filter(|family| cwes.iter().any(|cwe| family.cwes.contains(cwe)))
    }

    /// The family of a fix whose CWEs fall in exactly one.
    pub fn of(cwes: &[u32]) -> Option<&'static Self> {
        let mut matching = Self::all_of(cwes);
        matching.next().filter(|_| matching.next().is_none())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_family_counts() {
        let name = |cwes| Family::of(cwes).map(|family| family.name);
        assert_eq!(
            [name(&[125, 787, 20]), name(&[125, 79]), name(&[20])],
            [Some("out-of-bounds"), None, None]
        );
    }
}
