use pqdns_wire::{Name, Nsec, Record, TypeBitmap, common_ancestor};

use super::{Chain, ends_the_zone, is_between};
use crate::answer::Security;
use crate::fault::Result;

pub struct NsecChain(Vec<(Name, Nsec)>);

impl NsecChain {
    pub fn new<'a>(records: impl Iterator<Item = &'a Record>) -> Self {
        Self(
            records
                .filter_map(|record| Some((record.owner.clone(), Nsec::parse(&record.rdata).ok()?)))
                .collect(),
        )
    }

    fn span_over(&self, name: &Name) -> Option<&(Name, Nsec)> {
        self.0.iter().find(|(owner, nsec)| {
            is_between(owner, name, &nsec.next) && !(name.ends_with(owner) && ends_the_zone(&nsec.types))
        })
    }
}

impl Chain for NsecChain {
    fn types_at(&self, name: &Name) -> Result<Option<TypeBitmap>> {
        if let Some((_, nsec)) = self.0.iter().find(|(owner, _)| owner == name) {
            return Ok(Some(nsec.types.clone()));
        }
        Ok(self.span_over(name).filter(|(_, nsec)| nsec.next.ends_with(name)).map(|_| TypeBitmap::new([])))
    }

    fn denies(&self, name: &Name) -> Result<Option<Security>> {
        Ok(self.encloser(name)?.map(|(_, security)| security))
    }

    fn encloser(&self, name: &Name) -> Result<Option<(Name, Security)>> {
        Ok(self.span_over(name).filter(|(_, nsec)| !nsec.next.ends_with(name)).map(|(owner, nsec)| {
            let (before, after) = (common_ancestor(name, owner), common_ancestor(name, &nsec.next));
            (std::cmp::max_by_key(before, after, Name::len), Security::Secure)
        }))
    }
}
