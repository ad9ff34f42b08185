//! The smallest pieces of presentation form (RFC 1035, 5.1): escapes, numbers and periods.

use std::io::Write;

use crate::error::Parsed;

/// A word of the user's, safe and short enough to put in a message.
pub(crate) fn quote(word: &[u8]) -> String {
    const SHOWN: usize = 60;
    let shown =
        word.iter().take(SHOWN).map(|&byte| if (0x20..0x7f).contains(&byte) { byte as char } else { '?' });
    format!("'{}{}'", shown.collect::<String>(), if word.len() > SHOWN { "..." } else { "" })
}

/// The value that `word` names.
pub(crate) fn choose<T: Copy>(word: &str, choices: &[T], name: fn(T) -> &'static str) -> Parsed<T> {
    let names = || choices.iter().copied().map(name).collect::<Vec<_>>().join(", ");
    let chosen = choices.iter().copied().find(|&choice| name(choice) == word);
    chosen.ok_or_else(|| format!("use one of: {}", names()))
}

/// The byte that `\X` or `\DDD` stands for, given what follows the backslash; and the text after it.
pub(crate) fn escaped_byte(text: &[u8]) -> Parsed<(u8, &[u8])> {
    let found = match text {
        [byte, rest @ ..] if !byte.is_ascii_digit() => Some((*byte, rest)),
        _ => text.split_at_checked(3).and_then(|(digits, rest)| Some((decimal(digits)?, rest))),
    };
    found.ok_or_else(|| r"a backslash needs one character or three digits, \000 to \255, after it".into())
}

pub(crate) fn unescape(mut text: &[u8], out: &mut Vec<u8>) -> Parsed<()> {
    while let Some((&byte, rest)) = text.split_first() {
        let (byte, rest) = if byte == b'\\' { escaped_byte(rest)? } else { (byte, rest) };
        out.push(byte);
        text = rest;
    }
    Ok(())
}

/// Digits only: no sign, no blank.
pub(crate) fn decimal<T: TryFrom<u64>>(word: &[u8]) -> Option<T> {
    let digit =
        |sum: u64, &byte: &u8| sum.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?.into());
    word.first()?;
    word.iter().try_fold(0, digit)?.try_into().ok()
}

/// A number that fills an unsigned `T` of at most 32 bits.
pub(crate) fn number<T: TryFrom<u64>>(word: &[u8]) -> Parsed<T> {
    let highest = (1u64 << (8 * size_of::<T>())) - 1;
    decimal(word).ok_or_else(|| format!("{} is not a number from 0 to {highest}", quote(word)))
}

/// The number in `TYPE65534` or `CLASS1`.
pub(crate) fn numbered(prefix: &str, word: &[u8]) -> Option<u16> {
    let (start, digits) = word.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix.as_bytes()).then(|| decimal(digits))?
}

/// Seconds, or BIND's form with units: `1h30m`.
pub(crate) fn period(word: &[u8]) -> Option<u32> {
    if word.last()?.is_ascii_digit() {
        return decimal(word);
    }
    word.split_inclusive(u8::is_ascii_alphabetic).try_fold(0u32, |sum, part| {
        let (unit, digits) = part.split_last()?;
        let seconds = match unit.to_ascii_lowercase() {
            b's' => 1,
            b'm' => 60,
            b'h' => 3_600,
            b'd' => 86_400,
            b'w' => 604_800,
            _ => return None,
        };
        sum.checked_add(decimal::<u32>(digits)?.checked_mul(seconds)?)
    })
}

/// Anything that the standard library reads, such as an address.
pub(crate) fn parse_as<T: std::str::FromStr>(word: &[u8], what: &str) -> Parsed<T> {
    let parsed = std::str::from_utf8(word).ok().and_then(|text| text.parse().ok());
    parsed.ok_or_else(|| format!("{} is not {what}", quote(word)))
}

pub(crate) fn put_display(value: impl std::fmt::Display, out: &mut Vec<u8>) {
    write!(out, "{value}").expect("a Vec takes every write");
}

/// The same as `put_display`, in a fraction of the time.
pub(crate) fn put_number(value: u32, out: &mut Vec<u8>) {
    out.extend(itoa::Buffer::new().format(value).as_bytes());
}

pub(crate) fn put_escape(byte: u8, out: &mut Vec<u8>) {
    out.extend([b'\\', b'0' + byte / 100, b'0' + byte / 10 % 10, b'0' + byte % 10]);
}
