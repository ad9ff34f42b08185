//! Why a query gets SERVFAIL.

use std::fmt;

/// Extended DNS Error codes (RFC 8914).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Code {
    /// A limit, an alias loop, a flush, or a reply that would exceed 65,535 bytes.
    Other = 0,
    /// A signature or MAC does not verify.
    Bogus = 6,
    /// No clock skew is allowed, either way.
    SignatureExpired = 7,
    SignatureNotYetValid = 8,
    /// No DNSKEY matches the DS or the signature, it is revoked, or a fetched key is not the one referred to.
    DnskeyMissing = 9,
    RrsigsMissing = 10,
    NoZoneKeyBit = 11,
    /// A denial, a wildcard answer or an unsigned delegation lacks its proof.
    NsecMissing = 12,
    /// Each server was outside the testbed or lame, or gave an error or a response that stayed truncated.
    NoReachableAuthority = 22,
    /// The sidecar got no answer.
    NetworkError = 23,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    pub code: Code,
    pub reason: String,
    /// It comes of this query's budget or call stack, so it says nothing about another query's chances.
    pub private: bool,
    /// It arose in validation, so a client that set CD may still get an answer.
    pub in_validation: bool,
}

impl Fault {
    pub fn new(code: Code, reason: impl Into<String>) -> Self {
        let fault = Self { code, reason: reason.into(), private: false, in_validation: false };
        Self { in_validation: fault.is_bogus(), ..fault }
    }

    pub fn over_budget(limit: impl fmt::Display, what: &str) -> Self {
        Self { private: true, ..Self::new(Code::Other, format!("the query needs more than {limit} {what}")) }
    }

    pub fn during_validation(self) -> Self {
        Self { in_validation: true, ..self }
    }

    pub fn about(self, subject: impl fmt::Display) -> Self {
        Self { reason: format!("{subject}: {}", self.reason), ..self }
    }

    /// Only data that arrived whole and failed validation is bogus. Trouble in fetching it never is.
    pub fn is_bogus(&self) -> bool {
        (Code::Bogus as u16..=Code::NsecMissing as u16).contains(&(self.code as u16))
    }
}

pub type Result<T> = std::result::Result<T, Fault>;
