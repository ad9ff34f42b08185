//! Signature times: seconds since 1970 in 32 bits.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

use crate::text::{decimal, period, quote};

/// The two forms of RFC 4034, 3.2: `YYYYMMDDHHmmSS` or seconds.
pub(crate) fn parse_field(word: &[u8]) -> Option<i64> {
    if word.len() != 14 {
        return decimal::<u32>(word).map(i64::from);
    }
    let two = |at: usize| decimal::<i8>(&word[at..at + 2]);
    let time = DateTime::new(decimal(&word[..4])?, two(4)?, two(6)?, two(8)?, two(10)?, two(12)?, 0).ok()?;
    Some(Offset::UTC.to_timestamp(time).ok()?.as_second())
}

pub(crate) fn put_field(seconds: u32, out: &mut Vec<u8>) {
    let time = Offset::UTC.to_datetime(timestamp(seconds));
    let (century, year) = ((time.year() / 100) as i8, (time.year() % 100) as i8);
    for part in [century, year, time.month(), time.day(), time.hour(), time.minute(), time.second()] {
        out.extend([b'0' + part as u8 / 10, b'0' + part as u8 % 10]);
    }
}

/// Reads a time from the command line: RFC 3339, a date (midnight UTC), `YYYYMMDDHHmmSS` or Unix seconds.
pub fn parse_time(text: &str) -> Result<u32, String> {
    let midnight = || Offset::UTC.to_timestamp(text.parse::<Date>().ok()?.into()).ok();
    let seconds = match text.len() {
        // As seconds, 20260106 would silently be a day in 1970.
        8 => midnight().map(Timestamp::as_second),
        10 if text.contains('-') => midnight().map(Timestamp::as_second),
        _ => parse_field(text.as_bytes()).or_else(|| text.parse().ok().map(Timestamp::as_second)),
    };
    seconds.and_then(|seconds| seconds.try_into().ok()).ok_or_else(|| {
        format!(
            "{} is not a time from 1970 to 2105; write it as 2026-01-06T00:00:00Z",
            quote(text.as_bytes())
        )
    })
}

/// Reads a period from the command line, as a zone file has it.
pub fn parse_period(text: &str) -> Result<u32, String> {
    period(text.as_bytes()).ok_or_else(|| {
        format!("{} is not a period; write it as 7d, 1d12h or seconds", quote(text.as_bytes()))
    })
}

pub fn show_time(seconds: u32) -> String {
    timestamp(seconds).to_string()
}

pub fn now() -> u32 {
    Timestamp::now().as_second() as u32
}

fn timestamp(seconds: u32) -> Timestamp {
    Timestamp::from_second(seconds.into()).expect("jiff's range reaches the year 9999")
}
