//! What a file shows of its past: an earlier signing, and the transfer that fetched it.

use pqdns_wire::Rtype;

use crate::Denial;

/// Of the records that are dropped to sign anew.
#[derive(Debug, Clone, Copy, Default)]
pub struct OldSigning {
    pub text_bytes: u64,
    pub denial: Option<Denial>,
    pub salt_bytes: u8,
}

impl OldSigning {
    pub(super) fn of(rtype: Rtype, rdata: &[u8], text_bytes: u64) -> Self {
        let (denial, salt_bytes) = match (rtype, rdata) {
            (Rtype::NSEC, _) => (Some(Denial::Nsec), 0),
            // RFC 5155, 3.2. The lowest flag is opt-out.
            (Rtype::NSEC3, &[_, flags, _, _, salt_bytes, ..]) => {
                (Some(if flags & 1 == 1 { Denial::Nsec3OptOut } else { Denial::Nsec3 }), salt_bytes)
            }
            _ => (None, 0),
        };
        Self { text_bytes, denial, salt_bytes }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.text_bytes += other.text_bytes;
        self.denial = self.denial.max(other.denial);
        self.salt_bytes = self.salt_bytes.max(other.salt_bytes);
    }

    /// Unless it is one of those chosen.
    pub fn other_denial(&self, chosen: &[Denial]) -> Option<String> {
        let denial = self.denial.filter(|denial| !chosen.contains(denial))?;
        Some(format!("the file was signed with {denial}; to keep that, use --denial {denial}"))
    }
}

/// What the comments of `dig` and `kdig` say of a zone transfer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum TransferState {
    #[default]
    None,
    Begun,
    /// With no record since. `dig` tries again, and prints the zone from its start.
    Failed,
    Ended,
}

impl TransferState {
    pub fn read_comment(&mut self, line: &[u8]) {
        let has = |word: &[u8]| line.windows(word.len()).any(|each| each.eq_ignore_ascii_case(word));
        let is_dig = line.starts_with(b"; <<>> DiG ") && has(b"axfr") && !has(b"+onesoa");
        if is_dig || line.starts_with(b";; AXFR for ") {
            *self = Self::Begun;
        } else if *self == Self::Begun && (has(b"communications error") || has(b"transfer failed")) {
            *self = Self::Failed;
        } else if *self == Self::Begun && line.starts_with(b";; XFR size: ") {
            *self = Self::Ended;
        }
    }

    pub fn read_record(&mut self) {
        if *self == Self::Failed {
            *self = Self::Begun;
        }
    }
}
