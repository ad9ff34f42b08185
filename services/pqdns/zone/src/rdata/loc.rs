//! LOC (RFC 1876).

use super::Words;
use super::field::OwnSyntax;
use crate::error::Parsed;
use crate::text::{decimal, quote};

const EQUATOR: u32 = 1 << 31;
const MILLISECONDS_PER_DEGREE: u32 = 3_600_000;
/// Altitudes count from 100,000 m below the spheroid.
const BASE_CENTIMETRES: i64 = 10_000_000;

pub(super) const LOC: OwnSyntax = OwnSyntax { parse, is_valid };

fn parse(words: &mut Words, out: &mut Vec<u8>) -> Parsed<()> {
    let (latitude, longitude) = (angle(words, *b"NS", 90)?, angle(words, *b"EW", 180)?);
    let word = words.required()?;
    let altitude = match word.strip_prefix(b"-") {
        Some(depth) => -centimetres(depth)?,
        None => centimetres(word)?,
    };
    let altitude = u32::try_from(altitude + BASE_CENTIMETRES);
    let altitude = altitude.map_err(|_| format!("the altitude {} is out of range", quote(word)))?;
    out.push(0);
    for default in [100, 1_000_000, 1_000] {
        let size = words.next().map_or(Ok(default), centimetres)?;
        let exponent = size.checked_ilog10().unwrap_or(0);
        if exponent > 9 {
            return Err("a size or precision is at most 90000000m".into());
        }
        out.push(((size / 10i64.pow(exponent)) as u8) << 4 | exponent as u8);
    }
    out.extend([latitude, longitude, altitude].into_iter().flat_map(u32::to_be_bytes));
    Ok(())
}

fn is_valid(data: &[u8]) -> bool {
    let within = |at: usize, degrees: u32| {
        let angle = u32::from_be_bytes([data[at], data[at + 1], data[at + 2], data[at + 3]]);
        angle.abs_diff(EQUATOR) <= degrees * MILLISECONDS_PER_DEGREE
    };
    let is_size = |size: &u8| *size == 0 || (1..=9).contains(&(size >> 4)) && size & 15 <= 9;
    // Only version 0 has a known form.
    if data.first().is_some_and(|&version| version != 0) {
        return true;
    }
    data.len() == 16 && data[1..4].iter().all(is_size) && within(4, 90) && within(8, 180)
}

/// `degrees [minutes [seconds]] hemisphere`.
fn angle(words: &mut Words, [positive, negative]: [u8; 2], max_degrees: i64) -> Parsed<u32> {
    // Each part's decimal places, highest value and weight.
    let mut parts = [(0, max_degrees, MILLISECONDS_PER_DEGREE), (0, 59, 60_000), (3, 59_999, 1)].into_iter();
    let mut milliseconds = None;
    loop {
        let word = words.required()?;
        match (word, milliseconds) {
            ([letter], Some(sum)) if letter.eq_ignore_ascii_case(&positive) => return Ok(EQUATOR + sum),
            ([letter], Some(sum)) if letter.eq_ignore_ascii_case(&negative) => return Ok(EQUATOR - sum),
            _ => {}
        }
        let part = parts.next().and_then(|(places, highest, weight)| {
            fixed_point(word, places).filter(|&value| value <= highest).map(|value| value as u32 * weight)
        });
        let part =
            part.ok_or_else(|| format!("{} does not belong in a latitude or longitude", quote(word)))?;
        milliseconds = Some(milliseconds.unwrap_or(0) + part);
    }
}

fn centimetres(word: &[u8]) -> Parsed<i64> {
    let metres = word.strip_suffix(b"m").or(word.strip_suffix(b"M")).unwrap_or(word);
    fixed_point(metres, 2).ok_or_else(|| format!("{} is not metres with at most two decimals", quote(word)))
}

/// The number times 10 to the `places`.
fn fixed_point(word: &[u8], places: u32) -> Option<i64> {
    let mut parts = word.strip_prefix(b"+").unwrap_or(word).splitn(2, |&byte| byte == b'.');
    let (whole, fraction) = (parts.next()?, parts.next().filter(|digits| !digits.is_empty()));
    let whole = if whole.is_empty() && fraction.is_some() { 0 } else { decimal::<u32>(whole)? };
    let whole = i64::from(whole) * 10i64.pow(places);
    let Some(fraction) = fraction else { return Some(whole) };
    let unused = places.checked_sub(fraction.len() as u32)?;
    Some(whole + decimal::<i64>(fraction)? * 10i64.pow(unused))
}
