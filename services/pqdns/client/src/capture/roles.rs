//! Whether a capture was made at a resolver, and which of its queries are that resolver's own.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;

use super::queries::{Flow, Query};

/// One host asks from no more addresses. Whoever is asked from more is a server within the capture.
const MAX_OWN_ADDRESSES: usize = 4;

#[derive(Default)]
struct Destination {
    queries: usize,
    recursive: usize,
    askers: HashSet<IpAddr>,
}

pub(super) struct Roles {
    destinations: HashMap<IpAddr, Destination>,
    resolvers: HashSet<IpAddr>,
    /// Other hosts that ask a resolver.
    clients: HashSet<IpAddr>,
    is_at_resolver: bool,
}

impl Roles {
    /// `recursion_available` has the RA bit of each address that replied.
    pub fn of(queries: &[Query], recursion_available: &HashMap<IpAddr, bool>) -> Self {
        let mut destinations = HashMap::<IpAddr, Destination>::new();
        for query in queries {
            let destination = destinations.entry(query.flow.to.ip()).or_default();
            destination.queries += 1;
            destination.recursive += usize::from(query.recursive);
            destination.askers.insert(query.flow.from.ip());
        }
        let resolves = |address: &IpAddr| {
            let Destination { queries, recursive, .. } = destinations[address];
            recursive > 0 && *recursion_available.get(address).unwrap_or(&(2 * recursive >= queries))
        };
        let resolvers: HashSet<IpAddr> = destinations.keys().copied().filter(resolves).collect();
        let resolved =
            || queries.iter().filter(|query| query.recursive && resolvers.contains(&query.flow.to.ip()));
        let remote = resolved().filter(|query| query.flow.from.ip() != query.flow.to.ip());
        let clients = remote.map(|query| query.flow.from.ip()).collect();
        // A name server also gets some queries with RD, but no client on its own host, and it sets no RA.
        let is_at_resolver = 2 * resolved().count() >= queries.len()
            || resolvers
                .iter()
                .any(|address| address.is_loopback() || recursion_available.contains_key(address));
        Self { destinations, resolvers, clients, is_at_resolver }
    }

    pub fn is_upstream(&self, query: &Query) -> bool {
        let Flow { from, to, .. } = query.flow;
        let (from, to) = (from.ip(), to.ip());
        if self.resolvers.contains(&from) {
            // With RD, it forwards.
            return !query.recursive || from != to && !from.is_loopback();
        }
        // A resolver may ask from another address than it listens on.
        self.is_at_resolver
            && !query.recursive
            && !self.resolvers.contains(&to)
            && !self.clients.contains(&from)
            && self.destinations[&to].askers.len() <= MAX_OWN_ADDRESSES
    }

    /// Some queries look like a resolver's clients', and others that are not known to be its own do not.
    pub fn are_unclear(&self) -> bool {
        !self.is_at_resolver && !self.resolvers.is_empty() && self.resolvers.len() < self.destinations.len()
    }
}
