//! The asking side: what all requesters share.

mod exchange;
mod flight;
pub(crate) mod forecast;
mod peer;
pub(crate) mod recent;
mod requester;
mod timers;

pub use exchange::{Action, Exchange, Report, Turn};
pub use peer::Peer;
pub(crate) use requester::{Context, FIRST, Outcome, Requester, Step, truncation_reason};
pub use timers::Timers;
