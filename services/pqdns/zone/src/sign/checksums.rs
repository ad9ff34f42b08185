//! The checksums of the last large files that a key has signed, kept beside that key.
//!
//! Verifying a signature takes a fifth of the time of making it with Falcon, and three times as long with ECDSA. A file
//! that is listed here is as the signer wrote it, so its signatures need no verifying. The list only saves time: if it
//! is lost, damaged or cannot be written, they are verified.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use data_encoding::HEXLOWER;
use flate2::Crc;
use pqdns_crypto::{Secret, sha256};

use crate::HeldKey;

/// Fewer are verified within a second or so, and their key folder is left alone.
pub(super) const LISTED_FROM_SIGNATURES: u64 = 10_000;
const LISTED_FILES: usize = 8;

/// Of a file's text. It shows damage and edits, but not forgery: whoever can write to a signed zone can make it bogus
/// anyway, and gets no signature by that.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Checksum {
    crc32: u32,
    bytes: u64,
}

impl Checksum {
    pub fn new(crc: &Crc, bytes: u64) -> Self {
        Self { crc32: crc.sum(), bytes }
    }
}

pub(super) struct Checksums {
    path: PathBuf,
    /// A digest, since another key may come to have the same tag, and so the same file names.
    key: String,
}

impl Checksums {
    /// `None` unless the key is saved, signs the zone's data, and is the only one of `all` with its tag.
    pub fn of(held: &HeldKey, all: &[HeldKey]) -> Option<Self> {
        let (Secret::Signing(key), dnskey) = (&held.key.secret, &held.key.dnskey) else { return None };
        let sharing = all.iter().filter(|other| other.key.dnskey.tag() == dnskey.tag()).count();
        if sharing > 1 || !held.usage.signs_data() || key.algorithm().has_ladders {
            return None;
        }
        let algorithm = format!("{} {}", key.algorithm().id, key.algorithm().signature_bytes());
        let key = HEXLOWER.encode(&sha256(&[&dnskey.rdata(), algorithm.as_bytes()].concat()));
        Some(Self { path: held.private_file.as_ref()?.with_extension("checksums"), key })
    }

    pub fn has(&self, checksum: Checksum) -> bool {
        self.lines().contains(&self.line(checksum))
    }

    /// Of two signers that add at once, one may lose its line.
    pub fn add(&self, checksum: Checksum) -> io::Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(self.path.parent().unwrap_or(Path::new(".")))?;
        for line in [self.line(checksum)].into_iter().chain(self.lines()).take(LISTED_FILES) {
            writeln!(draft, "{line}")?;
        }
        draft.persist(&self.path)?;
        Ok(())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn line(&self, Checksum { crc32, bytes }: Checksum) -> String {
        format!("{crc32:08x} {bytes} {}", self.key)
    }

    fn lines(&self) -> Vec<String> {
        fs::read_to_string(&self.path).unwrap_or_default().lines().map(String::from).collect()
    }
}
