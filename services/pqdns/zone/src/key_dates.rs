//! What the dates in BIND's key files allow a key to do, as `dnssec-signzone -S` reads them.

use pqdns_crypto::PublicFile;

use crate::error::Parsed;
use crate::text::quote;
use crate::time::{parse_field, show_time};

/// Where a key is in its life. The text says why it does no more.
pub(crate) enum Phase {
    InUse,
    /// It is published, and signs nothing.
    Standby(String),
    OutOfUse(String),
}

impl Phase {
    /// A key without dates is in use.
    pub fn of(file: &PublicFile, now: u32) -> Parsed<Self> {
        let date = |event: &str| {
            let parse = |text: &str| {
                let seconds = parse_field(text.as_bytes()).filter(|_| text.len() == 14);
                seconds.map(|seconds| seconds.clamp(0, u32::MAX.into()) as u32).ok_or_else(|| {
                    format!("its {event} time, {}, is not YYYYMMDDHHmmSS", quote(text.as_bytes()))
                })
            };
            file.date(event).map(parse).transpose()
        };
        let passed = |event| Ok::<_, String>(date(event)?.filter(|&time| time <= now));
        let cause = |event, tense, time| format!("its {event} time {tense} {}", show_time(time));
        for event in ["Delete", "Revoke"] {
            if let Some(time) = passed(event)? {
                return Ok(Self::OutOfUse(cause(event, "was", time)));
            }
        }
        if let Some(time) = passed("Inactive")? {
            return Ok(Self::Standby(cause("Inactive", "was", time)));
        }
        Ok(match (date("Publish")?, date("Activate")?) {
            (_, Some(activate)) if activate <= now => Self::InUse,
            (Some(publish), _) if publish > now => Self::OutOfUse(cause("Publish", "is", publish)),
            (Some(_), Some(activate)) => Self::Standby(cause("Activate", "is", activate)),
            (None, Some(activate)) => Self::OutOfUse(cause("Activate", "is", activate)),
            (Some(_), None) => Self::Standby("it has no Activate time".into()),
            (None, None) => Self::InUse,
        })
    }
}
