//! `parity`: an answer as Reed-Solomon shards, any k of which rebuild it (docs/formats/parity.md).

mod code;
mod format;
mod redundancy;
mod requester;
mod responder;

pub(crate) use format::first_shard;
pub(crate) use requester::Collector;
pub(crate) use responder::Sharder;
