//! What an IXFR deletes and adds (RFC 1995, 4).

use std::borrow::Cow;
use std::cmp::Ordering;

use pqdns_wire::Rtype;

use super::signed::{Owner, SignedZone, WrittenRrset};
use crate::name;

#[derive(Clone)]
pub(super) enum Content<'z> {
    Record(Rtype, Cow<'z, [u8]>),
    Signatures { of_keys: bool },
}

#[derive(Clone)]
pub(super) struct Item<'z> {
    pub owner: Vec<u8>,
    pub content: Content<'z>,
}

/// Without the SOA records, but with their signatures.
#[derive(Default)]
pub(super) struct Difference<'z> {
    pub deleted: Vec<Item<'z>>,
    pub added: Vec<Item<'z>>,
    /// Signed RRsets that are the same in both versions.
    pub unchanged: usize,
}

impl<'z> Difference<'z> {
    /// `is_due` is asked once for each unchanged, signed RRset: whether its signatures are renewed.
    pub fn between(old: &SignedZone<'z>, new: &SignedZone<'z>, mut is_due: impl FnMut() -> bool) -> Self {
        let mut difference = Self::default();
        difference.compare(old.names(), new.names(), &mut is_due);
        difference.compare(old.hashes(), new.hashes(), &mut is_due);
        // As in BIND's journal. Knot goes by name, and so repeats fewer owners; but it compresses hosts less.
        for items in [&mut difference.deleted, &mut difference.added] {
            items.sort_by_key(|item| match item.content {
                Content::Record(rtype, _) => rtype,
                Content::Signatures { .. } => Rtype::RRSIG,
            });
        }
        difference
    }

    fn compare(
        &mut self,
        old: impl Iterator<Item = Owner<'z>>,
        new: impl Iterator<Item = Owner<'z>>,
        is_due: &mut impl FnMut() -> bool,
    ) {
        let (mut old, mut new) = (old.peekable(), new.peekable());
        loop {
            let order = match (old.peek(), new.peek()) {
                (Some(old), Some(new)) => name::compare(&old.name, &new.name),
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            let (before, after) = (old.next_if(|_| order.is_le()), new.next_if(|_| order.is_ge()));
            let Some(owner) = before.as_ref().or(after.as_ref()).map(|owner| &owner.name) else { return };
            let [before, after] = [&before, &after].map(|owner| owner.as_ref().map_or(&[][..], |o| &o.sets));
            for set in before {
                if !after.contains(set) {
                    put_lacking(owner, set, after, &mut self.deleted);
                    continue;
                }
                self.unchanged += usize::from(set.is_signed);
                if set.is_signed && is_due() {
                    let content = Content::Signatures { of_keys: set.is_key_set() };
                    let item = Item { owner: owner.to_vec(), content };
                    self.deleted.push(item.clone());
                    self.added.push(item);
                }
            }
            for set in after.iter().filter(|set| !before.contains(set)) {
                put_lacking(owner, set, before, &mut self.added);
            }
        }
    }
}

/// The records of a changed RRset that the other version lacks, and its signatures.
fn put_lacking<'z>(
    owner: &[u8],
    set: &WrittenRrset<'z>,
    others: &[WrittenRrset<'z>],
    items: &mut Vec<Item<'z>>,
) {
    let other = others.iter().find(|other| (other.rtype, other.ttl) == (set.rtype, set.ttl));
    let is_lacking = |rdata: &&Cow<'z, [u8]>| {
        set.rtype != Rtype::SOA && other.is_none_or(|other| other.records.binary_search(rdata).is_err())
    };
    let records =
        set.records.iter().filter(is_lacking).map(|rdata| Content::Record(set.rtype, rdata.clone()));
    let signatures = set.is_signed.then_some(Content::Signatures { of_keys: false });
    items.extend(records.chain(signatures).map(|content| Item { owner: owner.into(), content }));
}
