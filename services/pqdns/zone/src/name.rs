//! Names as slices of valid, uncompressed wire form: a zone holds too many to allocate each.
//!
//! Whatever compares names here takes them in lower case.

use std::cmp::Ordering;

use pqdns_wire::{Bytes, Name, name_len, show_name};
use rand::Rng;

use crate::error::Parsed;
use crate::text::{escaped_byte, put_escape, quote};

pub(crate) const MAX_BYTES: usize = 255;
const MAX_LABEL_BYTES: u8 = 63;

/// Appends the name that `word` spells, in its own case. A relative name ends in `origin`.
pub(crate) fn parse(word: &[u8], origin: &[u8], out: &mut Vec<u8>) -> Parsed<()> {
    let wrong = |cause: &str| Err(format!("the name {} {cause}", quote(word)));
    let start = out.len();
    match word {
        b"" => return wrong("is empty"),
        b"@" => out.extend(origin),
        b"." => out.push(0),
        mut rest => {
            let mut label = start;
            out.push(0);
            while let Some((&byte, tail)) = rest.split_first() {
                rest = tail;
                if byte == b'.' {
                    if out[label] == 0 {
                        return wrong("has an empty label");
                    }
                    label = out.len();
                    out.push(0);
                    continue;
                }
                if out[label] == MAX_LABEL_BYTES {
                    return wrong("has a label of more than 63 bytes");
                }
                let value;
                (value, rest) = if byte == b'\\' { escaped_byte(rest)? } else { (byte, rest) };
                out.push(value);
                out[label] += 1;
            }
            if out[label] != 0 {
                out.extend(origin);
            }
        }
    }
    if out.len() - start > MAX_BYTES { wrong("has more than 255 bytes") } else { Ok(()) }
}

/// The length of the name at the front of unchecked `bytes`.
pub(crate) fn length(bytes: &[u8]) -> Option<usize> {
    name_len(bytes).ok()
}

/// Escapes more than it must, and only as `\DDD`: the one form on which all readers agree.
pub(crate) fn put(name: &[u8], out: &mut Vec<u8>) {
    static IS_PLAIN: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0u8);
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'*');
            byte += 1;
        }
        table
    };
    let is_plain = |&byte: &u8| IS_PLAIN[usize::from(byte)];
    if name == [0] {
        out.push(b'.');
    }
    for label in labels(name) {
        if label.iter().all(is_plain) {
            out.extend_from_slice(label);
        } else {
            label
                .iter()
                .for_each(|byte| if is_plain(byte) { out.push(*byte) } else { put_escape(*byte, out) });
        }
        out.push(b'.');
    }
}

pub(crate) fn to_owned(name: &[u8]) -> Name {
    Name::from_octets(Bytes::copy_from_slice(name)).expect("names are checked as they are read")
}

pub(crate) fn show(name: &[u8]) -> String {
    show_name(&to_owned(name))
}

pub(crate) fn parent(name: &[u8]) -> Option<&[u8]> {
    (name[0] != 0).then(|| &name[1 + usize::from(name[0])..])
}

/// The name, its parent, and so on to the root.
pub(crate) fn suffixes(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::successors(Some(name), |name| parent(name))
}

/// Empty for the root.
pub(crate) fn first_label(name: &[u8]) -> &[u8] {
    &name[1..1 + usize::from(name[0])]
}

fn labels(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    suffixes(name).map(first_label).take_while(|label| !label.is_empty())
}

pub(crate) fn is_wildcard(name: &[u8]) -> bool {
    first_label(name) == b"*"
}

/// `parent` has a longer name below it, so there is room.
pub(crate) fn wildcard(parent: &[u8]) -> Vec<u8> {
    [b"\x01*", parent].concat()
}

/// `None` if it would be too long.
pub(crate) fn child(label: &[u8], parent: &[u8]) -> Option<Vec<u8>> {
    let fits = label.len() <= MAX_LABEL_BYTES.into() && 1 + label.len() + parent.len() <= MAX_BYTES;
    fits.then(|| [&[label.len() as u8], label, parent].concat())
}

/// With a label of `length` random letters.
pub(crate) fn random_child(parent: &[u8], length: usize, random: &mut impl Rng) -> Option<Vec<u8>> {
    child(&Vec::from_iter((0..length).map(|_| random.random_range(b'a'..=b'z'))), parent)
}

/// The child of `ancestor` on the way down to `name`.
pub(crate) fn step_toward<'a>(name: &'a [u8], ancestor: &[u8]) -> &'a [u8] {
    suffixes(name).take_while(|suffix| suffix.len() > ancestor.len()).last().unwrap_or(name)
}

/// RFC 4034, 3.1.3.
pub(crate) fn rrsig_labels(name: &[u8]) -> u8 {
    labels(name).count() as u8 - u8::from(is_wildcard(name))
}

/// Whether `name` is `ancestor` or lies below it.
pub(crate) fn is_within(name: &[u8], ancestor: &[u8]) -> bool {
    suffixes(name).find(|suffix| suffix.len() <= ancestor.len()) == Some(ancestor)
}

/// RFC 4034, 6.1.
pub(crate) fn compare(a: &[u8], b: &[u8]) -> Ordering {
    let (a_count, b_count) = (labels(a).count(), labels(b).count());
    let shared = a_count.min(b_count);
    let pairs = labels(a).skip(a_count - shared).zip(labels(b).skip(b_count - shared));
    // The rightmost difference decides.
    pairs.fold(a_count.cmp(&b_count), |order, (a, b)| a.cmp(b).then(order))
}

/// A number that orders names within `origin` as `compare` does, or ties. It spares most comparisons.
pub(crate) fn sort_prefix(name: &[u8], origin: &[u8]) -> u64 {
    let label = suffixes(name).take_while(|suffix| suffix.len() > origin.len()).last().map(first_label);
    let mut prefix = [0; 8];
    prefix.iter_mut().zip(label.unwrap_or_default()).for_each(|(slot, &byte)| *slot = byte);
    u64::from_be_bytes(prefix)
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn order_ancestry_and_text_agree_with_the_domain_crate() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let mut draw = || {
            let mut name = Vec::new();
            for _ in 0..random.random_range(0..4) {
                let length = [1, 1, 2, 9][random.random_range(0..4)];
                name.push(length);
                name.extend((0..length).map(|_| b"\0\x01a.\xff"[random.random_range(0..5)]));
            }
            name.push(0);
            name
        };
        for _ in 0..20_000 {
            let (a, b) = (draw(), draw());
            let order = to_owned(&a).cmp(&to_owned(&b));
            assert_eq!(compare(&a, &b), order);
            assert_eq!(sort_prefix(&a, &[0]).cmp(&sort_prefix(&b, &[0])).then(order), order);
            assert_eq!(is_within(&a, &b), to_owned(&a).ends_with(&to_owned(&b)));
            let (mut text, mut again) = (Vec::new(), Vec::new());
            put(&a, &mut text);
            parse(&text, b"\x01x\0", &mut again).unwrap();
            assert_eq!(again, a);
        }
    }
}
