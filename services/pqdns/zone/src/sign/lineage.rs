//! How far each series of Merkle Tree Ladder mode has been continued, kept beside its key.
//!
//! Two versions that continued the same one would put different leaves in the same places, and a resolver that held
//! one's ladder would find the other's answers bogus.

use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use data_encoding::HEXLOWER;
use nix::fcntl::{Flock, FlockArg};
use pqdns_crypto::mtl::Ladder;

use crate::error::{Parsed, Result, ZoneError};

/// Of the largest count of leaves.
const DIGITS: usize = 20;

/// The sole right to continue one series. Other signers wait until it is dropped.
pub(super) struct Lineage {
    file: Flock<File>,
    path: PathBuf,
}

impl Lineage {
    /// An error says why the series must not go on from this ladder.
    pub fn claim(private_file: &Path, ladder: &Ladder) -> Parsed<Self> {
        let path = private_file.with_file_name(format!("{}.series", HEXLOWER.encode(ladder.series())));
        let open = || -> io::Result<_> {
            let file = OpenOptions::new().read(true).write(true).create(true).truncate(false).open(&path)?;
            let file = Flock::lock(file, FlockArg::LockExclusive).map_err(|(_, errno)| errno)?;
            let mut text = String::new();
            (&*file).take(DIGITS as u64).read_to_string(&mut text)?;
            let leaves: u64 = if text.is_empty() { 0 } else { text.parse().map_err(io::Error::other)? };
            Ok((file, leaves))
        };
        let (file, leaves) = open().map_err(|cause| format!("{} cannot be kept: {cause}", path.display()))?;
        if leaves > ladder.leaves() {
            return Err("another version has already continued the previous zone".into());
        }
        Ok(Self { file, path })
    }

    /// Before any signature of the longer series is out.
    pub fn record(&self, leaves: u64) -> Result<()> {
        let written = self.file.write_all_at(format!("{leaves:0DIGITS$}\n").as_bytes(), 0);
        written
            .and_then(|()| self.file.sync_all())
            .map_err(|cause| ZoneError::Failed(format!("{}: {cause}", self.path.display())))
    }
}
