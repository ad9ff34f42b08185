//! QBF, QNAME-based fragmentation, as Rawat and Jhanwar describe it in section 1.1 of their SL-DNSSEC paper.

mod assembly;
mod format;
mod guess;
mod requester;
mod responder;

pub(crate) use requester::{Assembler, Pace};
pub(crate) use responder::Fragmenter;
