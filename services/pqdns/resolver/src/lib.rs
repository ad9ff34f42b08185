//! An iterative, caching, validating resolver. It has no upstream sockets: it asks through its sidecar.
//!
//! A query passes through `listen`, `front`, `engine` (cache and aliases), `walk` (zone to zone), `fetch`
//! (server to server) and `reader`, which leans on `verify` and `denial`.
//!
//! It is parent-centric: it uses each referral's NS and glue, and sends no priming query. Only the root has a
//! trust anchor, and that does not roll over.

mod anchor;
mod answer;
mod cache;
mod clock;
mod control;
mod denial;
mod engine;
mod fault;
mod fetch;
mod front;
mod keys;
mod limits;
mod listen;
mod metrics;
mod minimise;
mod policy;
mod reader;
mod references;
mod reserve;
mod response;
mod rrset;
mod single_flight;
mod stats;
mod store;
mod upstream;
mod verify;
mod walk;
mod work;
mod zone;

pub use anchor::TrustAnchor;
pub use clock::{Clock, SystemClock};
pub use control::serve_control;
pub use engine::{Config, Resolver};
pub use front::Transport;
pub use listen::Listener;
pub use policy::Policy;
pub use stats::Stats;
pub use upstream::{PendingReply, Sidecar, Upstream};
