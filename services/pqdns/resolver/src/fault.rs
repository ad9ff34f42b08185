//! Why a query gets SERVFAIL.

use std::fmt;

/// Extended DNS Error codes (RFC 8914).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Code {
    Other = 0,
    Bogus = 6,
    SignatureExpired = 7,
    SignatureNotYetValid = 8,
    DnskeyMissing = 9,
    RrsigsMissing = 10,
    NoZoneKeyBit = 11,
    NsecMissing = 12,
    NoReachableAuthority = 22,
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
