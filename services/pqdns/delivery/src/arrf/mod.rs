//! ARRF: Goertzen and Stebila, "Post-Quantum Signatures in DNSSEC via Request-Based Fragmentation".

mod requester;
mod responder;
mod rrfrag;

pub(crate) use requester::Assembler;
pub(crate) use responder::Fragmenter;

/// The smallest size that the paper measures.
pub(crate) const MIN_UDP_SIZE: u16 = 256;
