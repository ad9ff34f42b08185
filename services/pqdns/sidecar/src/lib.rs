//! Sockets and timers around the deliveries: the name server's sidecar, and the resolver's.
//!
//! Each runs on one thread, and knows no delivery by name.

mod daemon;
mod pipeline;
mod resolver;
mod server;
mod tcp_front;

pub use resolver::{ConfigFile, Front, ResolverConfig, ResolverStats, Route, run_resolver_sidecar};
pub use server::{ServerStats, run_server_sidecar};
