//! Fetches the keys that a DNSKEY set only refers to (docs/formats/key-delivery.md), one after another.
//!
//! First come those that the parent's DS set names. The others are fetched only once these have vouched for the set.

use std::net::IpAddr;

use pqdns_channel::{Call, Download, Failure, Reply};
use pqdns_key_delivery::chunked::{Chain, Link};
use pqdns_key_delivery::web::{Address, Host};
use pqdns_key_delivery::{Locator, Reference};
use pqdns_wire::{Bytes, Dnskey, Ds, Name, Question, Rtype, show_name};

use crate::engine::{Mode, Resolver};
use crate::fault::{Code, Fault, Result};
use crate::fetch::Fetch;
use crate::keys::ZoneKeys;
use crate::limits;
use crate::response::{Response, unusable};
use crate::work::Work;
use crate::zone::Zone;

fn wrong_key(cause: String) -> Fault {
    Fault::new(Code::DnskeyMissing, cause)
}

/// A DS of another digest type can be checked only against the key itself.
fn may_name(ds: &Ds, reference: &Reference) -> bool {
    let own = &reference.ds;
    (ds.key_tag, ds.algorithm) == (own.key_tag, own.algorithm)
        && (ds.digest_type != own.digest_type || ds.digest == own.digest)
}

/// The fetches for one DNSKEY set.
struct Fetcher<'a> {
    resolver: &'a Resolver,
    work: &'a Work,
    zone: &'a Zone,
    /// References not yet followed.
    left: usize,
    /// The web server's name, and its address that last worked.
    known: Option<(Name, IpAddr)>,
}

impl Resolver {
    pub(crate) async fn ask_for_keys(&self, work: &Work, zone: &Zone) -> Result<ZoneKeys> {
        let mut fetch = Fetch::new(self, work, zone, None, &Question::new(zone.name.clone(), Rtype::DNSKEY));
        loop {
            let response = fetch.next().await?;
            let references = references_in(&response, zone, self);
            if !references.is_empty() {
                // Its server is then the first to be asked for chunks.
                fetch.accept();
            }
            match self.read_keys(work, zone, &response, references).await {
                Ok(keys) => {
                    fetch.accept();
                    return Ok(keys);
                }
                Err(fault) => fetch.reject(fault),
            }
        }
    }

    async fn read_keys(
        &self,
        work: &Work,
        zone: &Zone,
        response: &Response,
        references: Vec<Reference>,
    ) -> Result<ZoneKeys> {
        let mut fetcher = Fetcher { resolver: self, work, zone, left: references.len(), known: None };
        let (named, others): (Vec<_>, Vec<_>) =
            references.into_iter().partition(|reference| zone.ds.iter().any(|ds| may_name(ds, reference)));
        let fetched = fetcher.all(named).await?;
        let now = self.clock.unix_seconds();
        let mut keys = ZoneKeys::validate(response, fetched, zone, &self.catalogue, self.policy, work, now)?;
        keys.add(fetcher.all(others).await?, zone, &self.catalogue, self.policy);
        Ok(keys)
    }
}

/// Those to keys that we could use. None from a response that validation will refuse whatever they hold.
fn references_in(response: &Response, zone: &Zone, resolver: &Resolver) -> Vec<Reference> {
    let set = response.answer_at(&zone.name, Rtype::DNSKEY);
    let set = set.filter(|set| response.authoritative && set.records.len() <= limits::KEYS_PER_ZONE);
    let records = set.into_iter().flat_map(|set| &set.records);
    let references = records.filter_map(|record| Reference::parse(&Dnskey::parse(&record.rdata).ok()?));
    references.filter(|reference| resolver.catalogue.can_verify(reference.ds.algorithm)).collect()
}

impl Fetcher<'_> {
    async fn all(&mut self, references: Vec<Reference>) -> Result<Vec<Dnskey>> {
        let mut keys = Vec::new();
        for reference in references {
            self.left -= 1;
            let subject = format!("key {} of {}", reference.ds.key_tag, show_name(&self.zone.name));
            // Boxed, so that a zone with inline keys does not pay for this state.
            keys.push(Box::pin(self.one(&reference)).await.map_err(|fault| fault.about(subject))?);
        }
        Ok(keys)
    }

    async fn one(&mut self, reference: &Reference) -> Result<Dnskey> {
        let size = reference.size_within_limit().map_err(|cause| Fault::new(Code::Other, cause))?;
        self.work.spend_key_bytes(size)?;
        let public_key = match &reference.locator {
            Locator::Chunks(first) => self.chunks(*first, size).await?,
            Locator::Web(uri) => self.download(Address::parse(uri).map_err(unusable)?, size).await?,
        };
        self.work.spend_hash()?;
        reference.open(&self.zone.name, public_key).map_err(wrong_key)
    }

    async fn chunks(&self, first: Link, size: usize) -> Result<Bytes> {
        let mut chain = Chain::new(&self.zone.name, first, size);
        while let Some(name) = chain.wanted().map_err(wrong_key)? {
            let question = Question::new(name, Rtype::DNSKEY);
            let fetch = Fetch::new(self.resolver, self.work, self.zone, None, &question).without_signatures();
            let asked = fetch.settle(|response, _| {
                response.require_authority()?;
                let set = response.answer_at(&question.name, Rtype::DNSKEY);
                let records = set.into_iter().flat_map(|set| &set.records);
                chain.pick(records.map(|record| record.rdata.clone())).map_err(wrong_key)
            });
            let chunk = asked.await?;
            self.work.count_as_chunk()?;
            chain.push(chunk);
        }
        Ok(chain.finish())
    }

    async fn download(&mut self, uri: Address, size: usize) -> Result<Bytes> {
        let servers = match (&uri.host, &self.known) {
            (Host::Address(server), _) => vec![*server],
            (Host::Name(name), Some((known, server))) if name == known => vec![*server],
            (Host::Name(name), _) => self.addresses_of(name).await?,
        };
        let (mut worst, mut attempts) = (None, 0);
        for &server in &servers {
            if attempts == limits::SERVER_ATTEMPTS {
                break;
            }
            self.work.spend_ask()?;
            let download = Download {
                cause: self.work.cause.clone(),
                server,
                zone: self.zone.name.as_slice().to_ascii_lowercase().into(),
                authority: uri.authority.clone(),
                path: uri.path.clone(),
                max_bytes: size,
                keep_open: self.left > 0,
                has_other_servers: servers.last() != Some(&server),
            };
            let why = match self.resolver.upstream.call(Call::Download(download)).await {
                Reply::Body(body) => {
                    if let Host::Name(name) = uri.host {
                        self.known = Some((name, server));
                    }
                    return Ok(body);
                }
                Reply::Failure(Failure::OutsideAddressBook) => {
                    self.work.refund_ask();
                    continue;
                }
                Reply::Failure(Failure::NoAnswer(why)) => why,
                _ => "the sidecar replied to another call".into(),
            };
            attempts += 1;
            worst = Some(Fault::new(Code::NetworkError, format!("fetching it from {server}: {why}")));
        }
        Err(worst.unwrap_or_else(|| {
            unusable(format!("its web server, {}, is outside the testbed", uri.authority))
        }))
    }

    /// Unvalidated, as the name may lie in the very zone whose keys are wanted. The digest vouches for the key.
    async fn addresses_of(&self, host: &Name) -> Result<Vec<IpAddr>> {
        for rtype in [Rtype::A, Rtype::AAAA] {
            let mut name = Some(host.clone());
            for _ in 0..=limits::ALIASES {
                let Some(question) = name.map(|name| Question::new(name, rtype)) else { break };
                let walk = Box::pin(self.resolver.walk(self.work, &question, Mode::Unchecked));
                let segment = walk.await?;
                let addresses = segment.answer.iter().flat_map(|set| set.addresses());
                let found: Vec<_> = addresses.take(limits::GLUE_ADDRESSES).collect();
                if !found.is_empty() {
                    return Ok(found);
                }
                name = segment.continues_at.clone();
            }
        }
        Err(unusable(format!("its web server, {}, has no address", show_name(host))))
    }
}
