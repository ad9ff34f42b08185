//! A zone's next version, after some of its names have changed.

use std::collections::HashSet;
use std::path::Path;

use pqdns_wire::Rtype;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use crate::error::{Findings, Result, ZoneError};
use crate::node::{Node, Rrset, Standing};
use crate::store::{Store, Stored};
use crate::zone::AFTER_SERIAL_BYTES;
use crate::{Share, Threads, Zone, name};

/// New delegations, and those that move, go to one of this many.
const HOSTERS: u32 = 1_000;

/// Counts of names.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Changes {
    /// Before the change. Glue is not among them.
    pub names: u64,
    pub added: u64,
    pub removed: u64,
    pub modified: u64,
    /// After the change.
    pub serial: u32,
}

#[derive(Debug, Serialize)]
pub struct Changed {
    #[serde(flatten)]
    pub changes: Changes,
    pub records: u64,
    pub bytes: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Stays,
    Modified,
    /// It stays, and a new name like it is added.
    Copied,
    Removed,
}

impl Zone {
    pub fn change(&self, churn: Share, seed: u64, threads: Threads, path: &Path) -> Result<Changed> {
        let (next, changes) = threads.install(|| self.changed(churn, seed))??;
        let written = next.write_nodes(0..next.node_count(), path, "the changed zone")?;
        Ok(Changed { changes, records: written.records, bytes: written.bytes })
    }

    /// A third of the changes modify a name, a third add one, and a third remove one.
    pub(crate) fn changed(&self, churn: Share, seed: u64) -> Result<(Self, Changes)> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let fates = self.draw_fates(churn, &mut random);
        let mut editor = Editor {
            zone: self,
            random,
            store: Store::new(self.apex(), u64::MAX),
            added: HashSet::new(),
            changes: Changes { names: self.totals.chain_names, ..Changes::default() },
        };
        let mut removed = None;
        for (index, fate) in fates.into_iter().enumerate() {
            let node = self.node(index);
            // Glue goes with its delegation, and what a DNAME hid does not come to light.
            if !node.standing.is_in_chain() && removed.is_some_and(|cut| name::is_within(node.owner, cut)) {
                continue;
            }
            let hides_names = node.standing != Standing::Authoritative || node.rrset(Rtype::DNAME).is_some();
            if fate == Fate::Removed && hides_names {
                removed = Some(node.owner);
            }
            editor.edit(&node, fate)?;
        }
        let Editor { store, changes, .. } = editor;
        let (places, path) = (self.places.clone(), &self.places.files[0]);
        Ok((Self::assemble(path, store, places, Findings::default(), self.old_dnssec)?, changes))
    }

    fn draw_fates(&self, churn: Share, random: &mut ChaCha8Rng) -> Vec<Fate> {
        let mut fates = vec![Fate::Stays; self.node_count()];
        let below_apex: Vec<usize> = self.names().skip(1).collect();
        let count = churn.of(below_apex.len() + 1).max(usize::from(churn.0 > 0.0));
        if count > below_apex.len() {
            fates[0] = Fate::Modified;
        }
        let needed = self.needed_names();
        let drawn = rand::seq::index::sample(random, below_apex.len(), count.min(below_apex.len()));
        for (at, fate) in
            drawn.into_iter().zip([Fate::Modified, Fate::Copied, Fate::Removed].into_iter().cycle())
        {
            let index = below_apex[at];
            let must_stay = fate == Fate::Removed && needed.contains(self.owner(index));
            fates[index] = if must_stay { Fate::Modified } else { fate };
        }
        fates
    }

    /// The hosts of other names' NS, MX and SRV records, with the delegations and wildcards that hold them.
    fn needed_names(&self) -> HashSet<Vec<u8>> {
        let mut needed = HashSet::new();
        for node in self.names().map(|index| self.node(index)) {
            let hosts = node.records.iter().filter_map(Stored::host);
            for host in hosts.filter(|host| name::is_within(host, self.apex())) {
                let mut owners: Vec<Vec<u8>> = name::suffixes(host).map(Vec::from).collect();
                if self.descend(host).is_none() {
                    owners.extend(name::suffixes(host).skip(1).map(name::wildcard));
                }
                needed.extend(owners.into_iter().filter(|owner| owner != node.owner));
            }
        }
        needed
    }
}

/// Writes the next version, name by name.
struct Editor<'z> {
    zone: &'z Zone,
    random: ChaCha8Rng,
    store: Store,
    added: HashSet<Vec<u8>>,
    changes: Changes,
}

impl Editor<'_> {
    fn edit(&mut self, node: &Node, fate: Fate) -> Result<()> {
        let new_name = (fate == Fate::Copied).then(|| self.name_like(node.owner)).flatten();
        let modified = match fate {
            Fate::Removed => {
                self.changes.removed += 1;
                return Ok(());
            }
            Fate::Stays => None,
            Fate::Copied if new_name.is_some() => None,
            Fate::Copied | Fate::Modified => Some(self.type_to_modify(node)),
        };
        self.changes.modified += u64::from(modified.is_some());
        for rrset in node.rrsets() {
            match rrset.rtype() {
                Rtype::SOA if node.owner == self.zone.apex() => self.put_next_soa(rrset)?,
                Rtype::NS if modified == Some(Rtype::NS) && node.standing != Standing::Authoritative => {
                    self.put_new_servers(node.owner, rrset)?;
                }
                rtype if modified == Some(rtype) => self.put_modified(rrset)?,
                _ => self.put_all(node.owner, rrset, rrset.ttl())?,
            }
        }
        new_name.map_or(Ok(()), |owner| self.put_copy(&owner, node))
    }

    fn type_to_modify(&mut self, node: &Node) -> Rtype {
        let types = || node.rrsets().map(|rrset| rrset.rtype());
        match node.standing {
            Standing::SecureCut if self.random.random() => Rtype::DS,
            Standing::SecureCut | Standing::InsecureCut => Rtype::NS,
            // The apex has NS records, and no other name has an SOA.
            _ => types()
                .find(|&rtype| ends_in_any_byte(rtype))
                .or_else(|| types().find(|&rtype| rtype != Rtype::SOA))
                .expect("a name has records"),
        }
    }

    /// A name that is still free, with the same parent and, if there is room, the same length.
    fn name_like(&mut self, model: &[u8]) -> Option<Vec<u8>> {
        const TRIES_PER_LENGTH: usize = 8;
        let (parent, shortest) = (name::parent(model)?, name::first_label(model).len());
        let lengths = (shortest..shortest + 8).flat_map(|length| [length; TRIES_PER_LENGTH]);
        lengths
            .filter_map(|length| name::random_child(parent, length, &mut self.random))
            .find(|owner| self.zone.descend(owner).is_none() && self.added.insert(owner.clone()))
    }

    fn put_copy(&mut self, owner: &[u8], model: &Node) -> Result<()> {
        self.changes.added += 1;
        for rrset in model.rrsets() {
            match rrset.rtype() {
                // The model's hosts may need its glue.
                Rtype::NS => self.put_new_servers(owner, rrset)?,
                rtype if model.standing.signs(rtype) => self.put_all(owner, rrset, rrset.ttl())?,
                _ => {}
            }
        }
        Ok(())
    }

    fn put_next_soa(&mut self, soa: Rrset) -> Result<()> {
        let mut rdata = soa.records[0].rdata.to_vec();
        let end = rdata.len() - AFTER_SERIAL_BYTES;
        let serial = rdata[..end].last_chunk_mut().expect("an SOA has a serial");
        self.changes.serial = u32::from_be_bytes(*serial).wrapping_add(1);
        *serial = self.changes.serial.to_be_bytes();
        self.put(soa.owner, Stored { rdata: &rdata, ..soa.records[0] })
    }

    /// As many as before, at another hoster.
    fn put_new_servers(&mut self, owner: &[u8], old: Rrset) -> Result<()> {
        let first = self.random.random_range(0..HOSTERS);
        let host = |server: usize, hoster: u32| {
            let mut host = Vec::new();
            name::parse(format!("ns{server}.hoster{hoster}.example.").as_bytes(), &[0], &mut host)
                .expect("it is a name");
            host
        };
        let is_new = |&hoster: &u32| old.records.iter().all(|record| record.rdata != host(1, hoster));
        let hoster = (first..).find(is_new).expect("an RRset is finite");
        (1..=old.records.len()).try_for_each(|server| {
            self.put(owner, Stored { rdata: &host(server, hoster), ttl: old.ttl(), ..old.records[0] })
        })
    }

    /// One record gets other data. Where we cannot make up valid data, the RRset gets another TTL.
    fn put_modified(&mut self, rrset: Rrset) -> Result<()> {
        let (first, ttl) = (rrset.records[0], rrset.ttl());
        let with_end = |mask: u8| {
            let mut rdata = first.rdata.to_vec();
            *rdata.last_mut()? ^= mask;
            rrset.records.iter().all(|record| record.rdata != rdata).then_some(rdata)
        };
        let Some(rdata) = ends_in_any_byte(first.rtype).then(|| (1..=u8::MAX).find_map(with_end)).flatten()
        else {
            return self.put_all(rrset.owner, rrset, ttl ^ 1);
        };
        self.put(rrset.owner, Stored { rdata: &rdata, ttl, ..first })?;
        self.put_all(rrset.owner, Rrset { records: &rrset.records[1..], ..rrset }, ttl)
    }

    fn put_all(&mut self, owner: &[u8], rrset: Rrset, ttl: u32) -> Result<()> {
        rrset.records.iter().try_for_each(|&record| self.put(owner, Stored { ttl, ..record }))
    }

    fn put(&mut self, owner: &[u8], record: Stored) -> Result<()> {
        self.store.push(owner, record).map_err(ZoneError::Input)
    }
}

/// An address or a digest.
fn ends_in_any_byte(rtype: Rtype) -> bool {
    matches!(rtype, Rtype::A | Rtype::AAAA | Rtype::DS | Rtype::TLSA)
}
