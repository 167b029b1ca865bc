//! Dates as git, hg, svn and mail write them.

use jiff::fmt::{rfc2822, strtime};
use jiff::{Timestamp, civil};

/// Seconds since the Unix epoch. A time with no zone is taken as UTC.
pub fn parse(text: &str) -> Option<i64> {
    let text = text.trim();
    let first_word = text.split(' ').next()?;
    let unix = || first_word.parse().ok().filter(|_| first_word.len() > 8);
    let zoned = |format, text| strtime::parse(format, text).ok()?.to_timestamp().ok();
    let timestamp = || {
        (zoned("%b %d %H:%M:%S %Y %z", text[first_word.len()..].trim_start()))
            .or_else(|| {
                rfc2822::DateTimeParser::new().relaxed_weekday(true).parse_timestamp(text).ok()
            })
            .or_else(|| zoned("%Y-%m-%d %H:%M:%S %z", text))
            .or_else(|| text.parse::<Timestamp>().ok())
            .or_else(|| {
                jiff::tz::Offset::UTC.to_timestamp(text.parse::<civil::DateTime>().ok()?).ok()
            })
    };
    unix().or_else(|| timestamp().map(|time| time.as_second()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_spelling_gives_the_same_instant() {
        for text in [
            "Tue Mar 5 10:00:00 2024 +0100",
            "Tue Mar 05 10:00:00 2024 +0100",
            "Tue, 5 Mar 2024 10:00:00 +0100",
            "Wed, 5 Mar 2024 09:00:00 GMT",
            "Tue, 5 Mar 2024 10:00:00 +0100 (CET)",
            "2024-03-05 10:00:00 +0100",
            "2024-03-05T10:00:00+01:00",
            "1709629200 -3600",
        ] {
            assert_eq!(super::parse(text), Some(1_709_629_200), "{text}");
        }
        assert_eq!(super::parse("2024-03-05"), Some(1_709_596_800));
        assert_eq!(super::parse("3 days ago"), None);
    }
}
