//! BIND's `$GENERATE START-STOP[/STEP] OWNER [TTL] [CLASS] TYPE DATA`.

use super::Entry;
use crate::error::Parsed;
use crate::rdata::parse_type;
use crate::text::{decimal, parse_as, put_display, quote};

/// Both are for all the directives of a zone together.
const MAX_RECORDS: u64 = 1 << 22;
const MAX_TEXT_BYTES: u64 = 1 << 30;

enum Piece {
    Text(u8),
    Counter { offset: i32, width: usize, base: u8 },
}

pub(super) struct Template {
    start: u32,
    stop: u32,
    step: u32,
    pieces: Vec<Piece>,
}

/// What a zone's directives have asked for so far.
#[derive(Default)]
pub(super) struct Spent {
    records: u64,
    text_bytes: u64,
}

impl Template {
    pub fn parse(entry: &Entry, spent: &mut Spent) -> Parsed<Self> {
        let usage = |cause| format!("{cause}; write it as $GENERATE 1-100 host$ A 192.0.2.$");
        let range = entry.word(1).filter(|_| entry.word(4).is_some());
        let range = range.ok_or_else(|| usage("the line ends too early".into()))?;
        let wrong_range = || usage(format!("{} is not a rising range", quote(range)));
        let (start, stop, step) = parse_range(range).ok_or_else(wrong_range)?;
        let template = Self { start, stop, step, pieces: parse_pieces(&record_text(entry)).map_err(usage)? };

        let (count, mut longest) = (u64::from((stop - start) / step) + 1, Vec::new());
        template.expand(stop, &mut longest)?;
        spent.records += count;
        spent.text_bytes += count * longest.len() as u64;
        if spent.records > MAX_RECORDS || spent.text_bytes > MAX_TEXT_BYTES {
            return Err(format!(
                "$GENERATE may make {MAX_RECORDS} records and 1 GiB of text in all; narrow the range"
            ));
        }
        Ok(template)
    }

    pub fn counters(&self) -> impl Iterator<Item = u32> + use<> {
        (self.start..=self.stop).step_by(self.step as usize)
    }

    /// Makes `line` the record for one value of the counter.
    pub fn expand(&self, counter: u32, line: &mut Vec<u8>) -> Parsed<()> {
        line.clear();
        for piece in &self.pieces {
            match *piece {
                Piece::Text(byte) => line.push(byte),
                Piece::Counter { offset, width, base: b'd' } => {
                    put_display(format_args!("{:0width$}", i64::from(counter) + i64::from(offset)), line)
                }
                Piece::Counter { offset, width, base } => {
                    let value = counter.checked_add_signed(offset);
                    let value = value.ok_or_else(|| {
                        format!("{counter} with offset {offset} is out of range; change it")
                    })?;
                    put_counter(value, width, base, line);
                }
            }
        }
        Ok(())
    }
}

fn parse_range(word: &[u8]) -> Option<(u32, u32, u32)> {
    let text = std::str::from_utf8(word).ok()?;
    let (range, step) = text.split_once('/').unwrap_or((text, "1"));
    let (start, stop) = range.split_once('-')?;
    let [start, stop, step] = [start, stop, step].map(|part| decimal::<u32>(part.as_bytes()));
    (start? <= stop? && step? > 0).then_some((start?, stop?, step?))
}

/// As in BIND, quotes around the whole data only hold its fields together: `MX "10 mail$"`.
fn record_text(entry: &Entry) -> Vec<u8> {
    let type_at = (3..).map_while(|index| entry.word(index)).position(|word| parse_type(word).is_some());
    let lone_data_at = type_at.map(|at| at + 4).filter(|at| entry.word(at + 1).is_none());
    let mut text = Vec::new();
    for (index, word) in (2..).map_while(|index| Some((index, entry.word(index)?))) {
        if !entry.is_quoted(index) {
            text.extend(word);
        } else if Some(index) == lone_data_at {
            text.extend((0..word.len()).filter(|&at| !word[at..].starts_with(b"\\\"")).map(|at| word[at]));
        } else {
            text.extend([b"\"", word, b"\""].concat());
        }
        text.push(b' ');
    }
    text
}

fn parse_pieces(mut text: &[u8]) -> Parsed<Vec<Piece>> {
    let mut pieces = Vec::new();
    loop {
        text = match text {
            [] => return Ok(pieces),
            [b'\\', byte, rest @ ..] | [b'$', byte @ b'$', rest @ ..] => {
                pieces.extend([Piece::Text(b'\\'), Piece::Text(*byte)]);
                rest
            }
            [b'$', b'{', rest @ ..] => {
                let end = rest.iter().position(|&byte| byte == b'}').ok_or("'${' is not closed")?;
                pieces.push(parse_modifiers(&rest[..end])?);
                &rest[end + 1..]
            }
            [b'$', rest @ ..] => {
                pieces.push(Piece::Counter { offset: 0, width: 0, base: b'd' });
                rest
            }
            [byte, rest @ ..] => {
                pieces.push(Piece::Text(*byte));
                rest
            }
        };
    }
}

fn parse_modifiers(text: &[u8]) -> Parsed<Piece> {
    let mut parts = text.splitn(3, |&byte| byte == b',');
    let offset = parse_as(parts.next().unwrap_or_default(), "an offset")?;
    let width: u8 = parts.next().map_or(Ok(0), |width| parse_as(width, "a width from 0 to 255"))?;
    match parts.next().unwrap_or(b"d") {
        &[base] if b"doxXnN".contains(&base) => Ok(Piece::Counter { offset, width: width.into(), base }),
        other => Err(format!("the base {} is none of d, o, x, X, n, N", quote(other))),
    }
}

fn put_counter(mut value: u32, width: usize, base: u8, out: &mut Vec<u8>) {
    match base {
        b'o' => put_display(format_args!("{value:0width$o}"), out),
        b'x' => put_display(format_args!("{value:0width$x}"), out),
        b'X' => put_display(format_args!("{value:0width$X}"), out),
        // Nibbles, lowest first, as in ip6.arpa. The width counts the dots.
        _ => {
            let digits = if base == b'n' { b"0123456789abcdef" } else { b"0123456789ABCDEF" };
            for at in 0.. {
                if at > 0 && at >= width && value == 0 {
                    break;
                }
                if at % 2 == 0 {
                    out.push(digits[value as usize % 16]);
                    value /= 16;
                } else {
                    out.push(b'.');
                }
            }
        }
    }
}
