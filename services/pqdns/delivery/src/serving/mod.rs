//! The answering side: what all responders share.

mod gate;
mod request;
mod responder;
mod server;
mod store;

pub(crate) use request::{OTHER_ERROR, Request};
pub use responder::Outgoing;
pub(crate) use responder::{Reading, Responder, Response, Snapshot};
pub use server::{Effect, ExchangeKey, Server, ServerCounters, StreamQuery};
