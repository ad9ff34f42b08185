//! The asking side: what all requesters share.

mod exchange;
mod flight;
mod peer;
mod requester;
mod timer;

pub use exchange::{Action, Exchange, Report};
pub use peer::Peer;
pub(crate) use requester::{Context, FIRST, Outcome, Requester, Step, truncation_reason};
