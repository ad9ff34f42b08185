//! Seeded zones with the shape of a real top-level domain's.
//!
//! The counts are those of Table IV of the TLD signing paper, from August 2024. All else is made up: hosts lie under
//! `example.`, and addresses are for documentation.

use std::io::Write;
use std::path::Path;
use std::str::FromStr;

use data_encoding::HEXUPPER;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use crate::error::Result;
use crate::output::Output;
use crate::text::choose;

const MAX_SCALE: f64 = 10.0;
const BLOCK_BYTES: usize = 1 << 20;
const HOSTER_BITS: u32 = 12;
/// Names alternate between these, which are in canonical order.
const LETTERS: [&[u8]; 2] = [b"bcdfghjklmnprstvwz", b"aeiouy"];

#[derive(Debug, Clone, Copy)]
pub struct Shape {
    id: &'static str,
    delegations: u64,
    signed_delegations: u64,
    /// Every other RRset of the real zone is taken to be glue.
    glue_rrsets: u64,
    bytes: u64,
}

#[rustfmt::skip]
const SHAPES: [Shape; 3] = [
    Shape { id: "nu", delegations: 216_317, signed_delegations: 118_224, glue_rrsets: 1_083, bytes: 40_902_886 },
    Shape { id: "se", delegations: 1_411_206, signed_delegations: 840_878, glue_rrsets: 14_971, bytes: 268_483_576 },
    Shape { id: "nl", delegations: 6_210_813, signed_delegations: 3_834_915, glue_rrsets: 18_357, bytes: 1_174_758_893 },
];

impl FromStr for Shape {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        choose(text.trim_matches('.'), &SHAPES, |shape| shape.id)
    }
}

/// A zone's size as a multiple of the real one's.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Scale(f64);

impl FromStr for Scale {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let scale = text.parse().ok().filter(|&scale| scale > 0.0 && scale <= MAX_SCALE);
        scale.map(Self).ok_or_else(|| format!("use a number above 0 and at most {MAX_SCALE}, such as 0.1"))
    }
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Generated {
    pub shape: &'static str,
    pub origin: String,
    pub delegations: u64,
    pub signed_delegations: u64,
    pub records: u64,
    pub bytes: u64,
}

impl Shape {
    pub fn scaled(self, scale: Scale) -> Self {
        self.with_delegations(((self.delegations as f64 * scale.0).round() as u64).max(1))
    }

    pub(crate) fn with_delegations(self, delegations: u64) -> Self {
        let part = |count: u64| (count as f64 * delegations as f64 / self.delegations as f64).round() as u64;
        Self {
            id: self.id,
            delegations,
            signed_delegations: part(self.signed_delegations),
            glue_rrsets: part(self.glue_rrsets),
            bytes: part(self.bytes),
        }
    }

    pub(crate) fn delegations(self) -> u64 {
        self.delegations
    }

    /// Without a path, it only counts.
    pub fn generate(self, seed: u64, path: Option<&Path>) -> Result<Generated> {
        let Some(path) = path else { return self.stream(seed, |_| Ok(())) };
        let mut output = Output::create(path, "the zone", &[], self.bytes)?;
        let generated = self.stream(seed, |text| output.write(text))?;
        output.put_in_place().map(|()| generated)
    }

    /// The zone comes in canonical order, with absolute names, as a zone transfer prints it.
    pub(crate) fn stream(self, seed: u64, mut sink: impl FnMut(&[u8]) -> Result<()>) -> Result<Generated> {
        let mut registry = Registry {
            random: ChaCha8Rng::seed_from_u64(seed),
            text: Vec::new(),
            made: Generated { shape: self.id, origin: format!("{}.", self.id), ..Generated::default() },
        };
        registry.apex();
        // A delegation with glue has two hosts, with three addresses between them.
        let (mut signed, mut glued) = (self.signed_delegations, self.glue_rrsets / 3);
        for index in 0..self.delegations {
            let left = self.delegations - index;
            let mut draw = |wanted: &mut u64| {
                let chosen = registry.random.random_range(0..left) < *wanted;
                *wanted -= u64::from(chosen);
                chosen
            };
            let (has_ds, has_glue) = (draw(&mut signed), draw(&mut glued));
            let owner = format!("{}.{}.", registry.label(index, self.delegations), self.id);
            let due_bytes =
                (u128::from(self.bytes) * u128::from(index) / u128::from(self.delegations)) as u64;
            registry.delegate(&owner, has_ds, has_glue, due_bytes);
            if registry.text.len() >= BLOCK_BYTES || left == 1 {
                sink(&registry.text)?;
                registry.made.bytes += registry.text.len() as u64;
                registry.text.clear();
            }
        }
        Ok(registry.made)
    }
}

struct Registry {
    random: ChaCha8Rng,
    /// Not yet counted in `made`.
    text: Vec<u8>,
    made: Generated,
}

impl Registry {
    fn record(&mut self, owner: &str, rtype: &str, data: std::fmt::Arguments) {
        writeln!(self.text, "{owner}\t3600\tIN\t{rtype}\t{data}").expect("a Vec takes every write");
        self.made.records += 1;
    }

    fn apex(&mut self) {
        let apex = self.made.origin.clone();
        let soa = format_args!("ns1.registry.example. hostmaster.registry.example. 1 3600 600 2419200 600");
        self.record(&apex, "SOA", soa);
        for server in 1..=3 {
            self.record(&apex, "NS", format_args!("ns{server}.registry.example."));
        }
    }

    /// Its first letters spell a number from the `index`th of `count` equal ranges. So labels are unique and in order
    /// without being remembered.
    fn label(&mut self, index: u64, count: u64) -> String {
        let letters = |position: usize| LETTERS[position % 2];
        let (mut counted, mut numbers) = (0, 1);
        while numbers < count {
            numbers *= letters(counted).len() as u64;
            counted += 1;
        }
        let mut number = self.random.random_range(index * numbers / count..(index + 1) * numbers / count);
        let length = self.random.random_range(2..9u8) + self.random.random_range(2..9u8);
        let mut label = vec![0; counted.max(length.into())];
        for (position, byte) in label.iter_mut().enumerate().rev() {
            let base = letters(position).len() as u64;
            let digit = if position < counted {
                let digit = number % base;
                number /= base;
                digit
            } else {
                self.random.random_range(0..base)
            };
            *byte = letters(position)[digit as usize];
        }
        String::from_utf8(label).expect("the letters are ASCII")
    }

    /// The number of name servers keeps the file on course for the real one's size, `due_bytes` by now.
    fn delegate(&mut self, owner: &str, has_ds: bool, has_glue: bool, due_bytes: u64) {
        let is_behind = self.made.bytes + (self.text.len() as u64) < due_bytes;
        // A few hosters serve most names: the rank is log-uniform. Integers keep it the same on every platform.
        let magnitude = self.random.random_range(1..=HOSTER_BITS);
        let hoster = self.random.random_range(0..1u32 << magnitude);
        let servers = if is_behind && !has_glue { self.random.random_range(3..=4u8) } else { 2 };
        for server in 1..=servers {
            if has_glue {
                self.record(owner, "NS", format_args!("ns{server}.{owner}"));
            } else {
                self.record(owner, "NS", format_args!("ns{server}.hoster{hoster}.example."));
            }
        }
        if has_ds {
            let (tag, digest) =
                (self.random.random::<u16>(), HEXUPPER.encode(&self.random.random::<[u8; 32]>()));
            let algorithm = if hoster % 4 == 3 { 8 } else { 13 };
            self.record(owner, "DS", format_args!("{tag} {algorithm} 2 {digest}"));
        }
        if has_glue {
            let host = self.random.random_range(1..255u8);
            self.record(&format!("ns1.{owner}"), "A", format_args!("198.51.100.{host}"));
            self.record(&format!("ns1.{owner}"), "AAAA", format_args!("2001:db8::{host:x}"));
            self.record(&format!("ns2.{owner}"), "A", format_args!("203.0.113.{host}"));
        }
        self.made.delegations += 1;
        self.made.signed_delegations += u64::from(has_ds);
    }
}
