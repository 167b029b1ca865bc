//! Calendar days in UTC.

use std::ops::RangeInclusive;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

const SECONDS_A_DAY: i64 = 86_400;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Day(Date);

impl Day {
    /// The day that holds a time in seconds since the Unix epoch.
    pub fn of(seconds: i64) -> Option<Self> {
        Some(Self(Offset::UTC.to_datetime(Timestamp::from_second(seconds).ok()?).date()))
    }

    pub fn year(self) -> i16 {
        self.0.year()
    }

    /// Every second from the start of `since` to the end of `until`.
    pub fn span(since: Option<Self>, until: Option<Self>) -> anyhow::Result<RangeInclusive<i64>> {
        if let (Some(since), Some(until)) = (since, until) {
            anyhow::ensure!(since <= until, "since ({since}) is after until ({until}): swap them");
        }
        let start = |day: Self| day.0.duration_since(Date::constant(1970, 1, 1)).as_secs();
        Ok(since.map_or(i64::MIN, start)
            ..=until.map_or(i64::MAX, |day| start(day) + SECONDS_A_DAY - 1))
    }
}

impl std::str::FromStr for Day {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // With the year in full and first, no order of day and month is in doubt.
        let starts_with_year = text.bytes().take_while(u8::is_ascii_digit).count() == 4;
        Date::strptime("%Y-%m-%d", text.trim_end_matches(" 00:00:00").replace(['/', '.'], "-"))
            .ok()
            .filter(|_| starts_with_year)
            .map(Self)
            .ok_or_else(|| format!("`{text}` is not a day written as YYYY-MM-DD"))
    }
}

impl TryFrom<String> for Day {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl std::fmt::Display for Day {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(out)
    }
}
