//! SL-DNSSEC: Rawat and Jhanwar's signature-less DNSSEC.
//!
//! Both sides are a layer over the second delivery, which carries whatever is still too large.

mod ciphertext;
mod requester;
mod responder;

pub(crate) use requester::Encapsulator;
pub(crate) use responder::Authenticator;
