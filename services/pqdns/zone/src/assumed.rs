//! Assumed traffic, for a zone that has no capture.

use std::collections::BTreeMap;
use std::path::Path;

use pqdns_wire::Rtype;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use crate::error::Result;
use crate::node::Standing;
use crate::output::Output;
use crate::rdata::put_type;
use crate::sizes::{answered_name, lacking_type};
use crate::text::put_display;
use crate::{Share, Zone, name};

/// Of the questions that are not for a missing name.
const DNSKEY_SHARE: Share = Share(0.005);
/// Of those about a delegation.
const DS_SHARE: f64 = 0.1;
/// Of those about any other name.
const LACKING_TYPE_SHARE: f64 = 0.2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Asked {
    BelowDelegation,
    Ds,
    OwnType,
    LackingType,
    MissingName,
    Dnskey,
}

#[derive(Debug, Serialize)]
pub struct Assumed {
    pub questions: u64,
    pub distinct: u64,
    /// As they came out. They add up to 1.
    pub shares: BTreeMap<Asked, f64>,
    pub warnings: Vec<String>,
}

type Question = (Asked, Vec<u8>, Rtype);

impl Zone {
    /// Writes a counted query file. Every name is as likely as any other.
    pub fn assume_questions(&self, count: usize, missing: Share, seed: u64, path: &Path) -> Result<Assumed> {
        let (names, random) = (self.names().collect::<Vec<_>>(), &mut ChaCha8Rng::seed_from_u64(seed));
        let missing = missing.of(count);
        let keys = DNSKEY_SHARE.of(count - missing);
        let mut counts = BTreeMap::<Question, u64>::new();
        for number in 0..count {
            let question = if number < keys {
                (Asked::Dnskey, self.apex().into(), Rtype::DNSKEY)
            } else {
                let miss = (number < keys + missing).then(|| self.missing_question(&names, random)).flatten();
                miss.unwrap_or_else(|| {
                    self.question_about(names[random.random_range(0..names.len())], random)
                })
            };
            *counts.entry(question).or_default() += 1;
        }

        use Asked::*;
        let mut totals = BTreeMap::from(
            [BelowDelegation, Ds, OwnType, LackingType, MissingName, Dnskey].map(|asked| (asked, 0)),
        );
        let (mut lines, mut text) = (Vec::from_iter(counts), Vec::new());
        // So that the start of the file has the mix of the whole.
        lines.shuffle(random);
        for ((asked, owner, rtype), times) in &lines {
            name::put(owner, &mut text);
            text.push(b' ');
            put_type(*rtype, &mut text);
            put_display(format_args!(" {times}\n"), &mut text);
            *totals.entry(*asked).or_default() += times;
        }
        let mut output = Output::create(path, "the query file", &self.files(), text.len() as u64)?;
        output.write(&text)?;
        output.put_in_place()?;
        let found = totals[&MissingName];
        let warning = (found < missing as u64).then(|| {
            format!("only {found} of {missing} questions are for missing names: the zone answers for nearly every name, as a wildcard does")
        });
        Ok(Assumed {
            questions: count as u64,
            distinct: lines.len() as u64,
            shares: totals.into_iter().map(|(asked, total)| (asked, total as f64 / count as f64)).collect(),
            warnings: warning.into_iter().collect(),
        })
    }

    fn question_about(&self, index: usize, random: &mut ChaCha8Rng) -> Question {
        let node = self.node(index);
        if node.standing != Standing::Authoritative {
            let host = name::child(b"www", node.owner).unwrap_or_else(|| node.owner.into());
            return if random.random_bool(DS_SHARE) {
                (Asked::Ds, node.owner.into(), Rtype::DS)
            } else {
                (Asked::BelowDelegation, host, Rtype::A)
            };
        }
        let owner = Some(answered_name(&node, index == 0)).filter(|owner| owner.len() <= name::MAX_BYTES);
        let owner = owner.unwrap_or_else(|| node.owner.into());
        match lacking_type(&node).filter(|_| random.random_bool(LACKING_TYPE_SHARE)) {
            Some(rtype) => (Asked::LackingType, owner, rtype),
            None => {
                let types: Vec<Rtype> = node.rrsets().map(|rrset| rrset.rtype()).collect();
                let rtype = *types.choose(random).expect("a name has records");
                // Nobody asks for an alias: they ask for an address, and meet it.
                (Asked::OwnType, owner, if rtype == Rtype::CNAME { Rtype::A } else { rtype })
            }
        }
    }

    /// Beside one of the zone's names, and a little longer.
    fn missing_question(&self, names: &[usize], random: &mut ChaCha8Rng) -> Option<Question> {
        const TRIES: usize = 16;
        (0..TRIES).find_map(|_| {
            let (index, extra) = (*names.choose(random)?, random.random_range(1..=3));
            let model = self.owner(index);
            let parent = if index == 0 { model } else { name::parent(model)? };
            let owner = name::random_child(parent, name::first_label(model).len() + extra, random)?;
            let is_redirected = self.find(parent).is_some_and(|node| node.rrset(Rtype::DNAME).is_some());
            let is_missing =
                self.descend(&owner).is_none() && self.descend(&name::wildcard(parent)).is_none();
            (is_missing && !is_redirected).then_some((Asked::MissingName, owner, Rtype::A))
        })
    }
}
