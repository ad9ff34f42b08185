//! The connections that are kept for further queries, with Unbound's limits.

use std::net::SocketAddr;
use std::rc::Rc;
use std::time::{Duration, Instant};

use pqdns_delivery::TransportId;

use crate::transport::{Connector, Mode, Pipeline};

/// `tcp-reuse-timeout`.
const IDLE_LIMIT: Duration = Duration::from_secs(60);
/// `max-reuse-tcp-queries`: those that await an answer at once. A further query gets another connection.
const MAX_QUERIES_PER_CONNECTION: usize = 200;

struct Kept {
    to: (TransportId, SocketAddr),
    /// Each query under way holds it too.
    pipeline: Rc<Pipeline>,
    used_at: Instant,
}

impl Kept {
    fn queries(&self) -> usize {
        Rc::strong_count(&self.pipeline) - 1
    }
}

/// A connection that leaves the pool closes once its last query has ended. Unbound closes it at once, and asks again.
pub(super) struct Pool {
    size: usize,
    /// The oldest first.
    kept: Vec<Kept>,
}

impl Pool {
    pub fn new(size: usize) -> Self {
        Self { size, kept: Vec::new() }
    }

    /// When the pool is full, a new connection takes the place of the one that has gone unused for longest.
    pub fn connection(
        &mut self,
        transport: TransportId,
        server: SocketAddr,
        connector: Rc<dyn Connector>,
        nagle: bool,
        now: Instant,
    ) -> Rc<Pipeline> {
        let to = (transport, server);
        let has_room = |kept: &Kept| {
            kept.to == to && kept.queries() < MAX_QUERIES_PER_CONNECTION && !kept.pipeline.is_abandoned()
        };
        if let Some(kept) = self.kept.iter_mut().find(|kept| has_room(kept)) {
            kept.used_at = now;
            return kept.pipeline.clone();
        }
        self.kept.retain(|kept| !kept.pipeline.is_abandoned());
        let unused = self.kept.iter().enumerate().min_by_key(|(_, kept)| kept.used_at);
        if let Some((place, _)) = unused.filter(|_| self.kept.len() >= self.size) {
            self.kept.remove(place);
        }
        let pipeline = Rc::new(Pipeline::new(connector, Mode::Kept { nagle }));
        self.kept.push(Kept { to, pipeline: pipeline.clone(), used_at: now });
        pipeline
    }

    pub fn close_idle(&mut self, now: Instant) {
        self.kept.retain(|kept| kept.queries() > 0 || now < kept.used_at + IDLE_LIMIT);
    }

    pub fn clear(&mut self) {
        self.kept.clear();
    }
}
