//! Measures a path from its two ends, with ordinary UDP sockets.
//!
//! What was asked of the link only sizes the probing: counts, spacing and patience. No result is derived from it.
//!
//! A busy machine spoils a probe long before it spoils a link, so calibrate again before blaming the link.

mod blocks;
mod dispersion;
pub(crate) mod dns;
mod echo;
mod loss;
mod message;
mod mtu;
mod path;
mod queue;
mod rate;
mod sequence;
mod session;

pub use echo::Echo;
pub use loss::{Loss, measure_loss};
pub use path::{Path, measure_path};
pub use session::Asked;
