//! DNS names, records and messages, as every other crate sees them.
//!
//! Names, header and type numbers are the `domain` crate's. Record data stays as uncompressed wire bytes:
//! signatures cover those, the deliveries slice them, and unknown types need no special case.

mod dnssec;
mod edns;
mod layout;
mod message;
mod name;
mod query_options;
mod record;
mod socket;

pub use bytes::Bytes;
pub use dnssec::{Dnskey, Ds, Nsec, Nsec3, RRSIG_FIXED_BYTES, Rrsig, TypeBitmap};
pub use domain::base::Header;
pub use domain::base::iana::{Class, Opcode, OptRcode, Rcode, Rtype};
pub use domain::base::name::{Label, ToName};
pub use edns::Edns;
pub use layout::compressible_names;
pub use message::{HEADER_BYTES, MAX_MESSAGE_BYTES, MAX_POINTER, Message, Question};
pub use name::{Name, child, common_ancestor, name_len, parse_name, show_name, split_name, wildcard};
pub use query_options::{QueryOptions, asks_for_data};
pub use record::{Record, address};
pub use socket::{DNS_PORT, TCP_LENGTH_BYTES, any_address};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum WireError {
    #[error("the data ends too early")]
    Short,
    #[error("bytes follow the last field")]
    Trailing,
    #[error("malformed name")]
    Name,
    #[error("malformed {0}")]
    Field(&'static str),
    #[error("{0} bytes is more than a DNS message holds (65,535)")]
    TooLarge(usize),
}
