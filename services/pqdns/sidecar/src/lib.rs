//! Sockets and timers around the deliveries: the name server's sidecar, the resolver's, and a web server
//! for keys.
//!
//! Each runs on one thread, and knows no delivery by name.

mod daemon;
mod key_server;
mod resolver;
mod server;
mod transport;

pub use key_server::{KeyServer, KeyServerStats};
pub use resolver::{ConfigFile, Front, ResolverConfig, ResolverStats, Route, run_resolver_sidecar};
pub use server::{ServerStats, run_server_sidecar};
