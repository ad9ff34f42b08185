//! Which signatures will do, where a zone has classical and post-quantum keys.

use pqdns_crypto::{Catalogue, Standing};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Policy {
    /// One good signature is enough (RFC 6840, 5.11), so whoever can forge a classical one can strip the rest.
    #[default]
    AnySignature,
    /// A post-quantum algorithm in a DS set must sign the keys, and one in a DNSKEY set must sign the data.
    /// Both sets are validated, so the demand cannot be stripped with the signature.
    PostQuantum,
    /// As `post-quantum`, but where a zone has keys of algorithms that its DS set lacks, only those need sign the data
    /// (draft-johani-dnsop-dnssec-alg-split). So a classical ZSK may stand under a post-quantum KSK.
    AlgorithmSplit,
}

pub fn is_post_quantum(catalogue: &Catalogue, algorithm: u8) -> bool {
    catalogue.algorithm_by_number(algorithm).is_some_and(|row| row.standing != Standing::Classical)
}
