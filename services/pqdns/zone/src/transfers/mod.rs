//! How large a zone's transfers would be once signed. Nothing is signed: a signature is only its length.

mod difference;
mod messages;
mod signed;

use pqdns_wire::Rtype;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::Serialize;

use self::difference::{Content, Difference, Item};
use self::messages::{Messages, Size};
use self::signed::SignedZone;
use crate::change::Changes;
use crate::error::Result;
use crate::sizes::KeyBytes;
use crate::{Denial, KeyPlan, Schedule, Share, Threads, Zone};

#[derive(Debug, Clone, Copy)]
pub struct TransferOptions {
    pub churn: Share,
    /// Of the signatures that the change leaves alone.
    pub renewed: Share,
    pub seed: u64,
    pub threads: Threads,
}

impl TransferOptions {
    /// The share of signatures that the signer renews in a day, if it runs daily with its defaults.
    pub fn daily_renewal(validity_seconds: Option<u32>, churn: Share) -> Result<Share> {
        const DAY_SECONDS: f64 = 86_400.0;
        let (validity, renewal) = Schedule { validity: validity_seconds, ..Schedule::default() }.resolve()?;
        let life = renewal.life_seconds(validity);
        // One that falls due waits for the next run, so it lives whole days.
        let lives = life
            .clone()
            .step_by(life.len() / 1_000 + 1)
            .map(|seconds| (f64::from(seconds + 1) / DAY_SECONDS).ceil());
        // Those of modified and removed names go before they are due.
        let stays = 1.0 - churn.0 * 2.0 / 3.0;
        let (renewals, days) = lives.fold((0.0, 0.0), |(renewals, days), life| {
            let lived = if stays < 1.0 { (1.0 - stays.powf(life)) / (1.0 - stays) } else { life };
            (renewals + stays.powf(life - 1.0), days + lived)
        });
        Ok(Share(if days > 0.0 { renewals / days } else { 1.0 }))
    }
}

#[derive(Debug, Serialize)]
pub struct Transfer {
    pub axfr: Size,
    pub ixfr: Increment,
}

#[derive(Debug, Serialize)]
pub struct Increment {
    #[serde(flatten)]
    pub size: Size,
    /// Of the IXFR if nothing were renewed.
    pub change_bytes: u64,
    /// What renewal adds to that.
    pub renewal_bytes: u64,
}

pub struct Transfers {
    pub changes: Changes,
    /// By denial, then by plan.
    pub cases: Vec<Vec<Transfer>>,
}

impl Zone {
    /// No plan may have a [`KeyPlan::obstacle_to_transfers`].
    pub fn transfers(
        &self,
        plans: &[&KeyPlan],
        denials: &[Denial],
        options: TransferOptions,
    ) -> Result<Transfers> {
        assert!(plans.iter().all(|plan| plan.obstacle_to_transfers().is_none()));
        denials.iter().try_for_each(|denial| denial.check_room(self.apex()))?;
        let keys: Vec<_> = plans.iter().map(|plan| KeyBytes::new(&plan.sizes(), self.apex().len())).collect();
        options.threads.install(|| {
            let (next, changes) = self.changed(options.churn, options.seed)?;
            let under = |&denial: &Denial| {
                measure(&SignedZone::new(self, denial), &SignedZone::new(&next, denial), &keys, options)
            };
            Ok(Transfers { changes, cases: denials.par_iter().map(under).collect() })
        })?
    }
}

fn measure(old: &SignedZone, new: &SignedZone, keys: &[KeyBytes], options: TransferOptions) -> Vec<Transfer> {
    let change = Difference::between(old, new, || false);
    let with_renewal = Difference::between(old, new, draw(change.unchanged, options));
    let [change, with_renewal] = [change, with_renewal].map(|difference| ixfr(old, new, &difference, keys));
    let sizes = axfr(old, keys).into_iter().zip(change).zip(with_renewal);
    sizes
        .map(|((axfr, change), size)| {
            let renewal_bytes = size.bytes.saturating_sub(change.bytes);
            Transfer {
                axfr,
                ixfr: Increment { size, change_bytes: size.bytes - renewal_bytes, renewal_bytes },
            }
        })
        .collect()
}

/// Called `count` times, it says yes to the renewed share of them, at random.
fn draw(mut count: usize, options: TransferOptions) -> impl FnMut() -> bool {
    let (mut wanted, mut random) = (options.renewed.of(count), ChaCha8Rng::seed_from_u64(options.seed));
    move || {
        let is_drawn = random.random_range(0..count) < wanted;
        (count, wanted) = (count - 1, wanted - usize::from(is_drawn));
        is_drawn
    }
}

fn axfr(zone: &SignedZone, keys: &[KeyBytes]) -> Vec<Size> {
    let mut messages = Messages::new(zone.apex(), keys);
    messages.record(zone.apex(), Rtype::SOA, zone.soa());
    for owner in zone.names().chain(zone.hashes()) {
        for set in &owner.sets {
            if set.is_key_set() {
                messages.keyed(&owner.name, |keys| &keys.keys);
            } else if set.rtype != Rtype::SOA {
                set.records.iter().for_each(|rdata| messages.record(&owner.name, set.rtype, rdata));
            }
            if set.is_signed {
                put_signatures(&mut messages, &owner.name, set.is_key_set());
            }
        }
    }
    messages.record(zone.apex(), Rtype::SOA, zone.soa());
    messages.finish()
}

fn ixfr(old: &SignedZone, new: &SignedZone, difference: &Difference, keys: &[KeyBytes]) -> Vec<Size> {
    let mut messages = Messages::new(old.apex(), keys);
    let parts: [(_, &[Item]); 4] =
        [(new, &[]), (old, &difference.deleted), (new, &difference.added), (new, &[])];
    for (version, items) in parts {
        messages.record(version.apex(), Rtype::SOA, version.soa());
        for Item { owner, content } in items {
            match content {
                Content::Record(rtype, rdata) => messages.record(owner, *rtype, rdata),
                Content::Signatures { of_keys } => put_signatures(&mut messages, owner, *of_keys),
            }
        }
    }
    messages.finish()
}

fn put_signatures(messages: &mut Messages, owner: &[u8], of_keys: bool) {
    messages.keyed(owner, if of_keys { |keys| &keys.key_signatures } else { |keys| &keys.data_signatures });
}
