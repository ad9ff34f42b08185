//! Keeps a zone's long signatures in a nameless file, so that memory does not grow with their size.
//!
//! In memory, an RRSIG's signature is then followed by `IN_MEMORY`, or replaced by its offset, its length and `IN_FILE`.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use pqdns_wire::{Bytes, RRSIG_FIXED_BYTES, Rrsig};

use crate::error::{Parsed, Result, ZoneError};
use crate::name;

/// Those of ECDSA and Ed25519 are not worth a system call.
const SHORT_SIGNATURE_BYTES: usize = 96;
const IN_MEMORY: u8 = 0;
const IN_FILE: u8 = 1;

/// Any number of threads may write and read.
pub(crate) struct Spool {
    file: File,
    folder: PathBuf,
    bytes: AtomicU64,
}

impl Spool {
    pub fn create(folder: &Path) -> Result<Self> {
        let file = tempfile::tempfile_in(folder).map_err(|cause| {
            ZoneError::in_file(folder, format!("cannot make a scratch file here: {cause}"))
        })?;
        Ok(Self { file, folder: folder.into(), bytes: AtomicU64::new(0) })
    }

    /// Shortens the well-formed data of an RRSIG. Its other fields stay as they are.
    pub fn stow(&self, rdata: &mut Vec<u8>) -> Parsed<()> {
        let signer_bytes = name::length(&rdata[RRSIG_FIXED_BYTES..]).expect("data is checked as it is read");
        let (fields, signature) = rdata.split_at(RRSIG_FIXED_BYTES + signer_bytes);
        if signature.len() <= SHORT_SIGNATURE_BYTES {
            rdata.push(IN_MEMORY);
            return Ok(());
        }
        let length = signature.len() as u16;
        let offset = self.bytes.fetch_add(length.into(), Ordering::Relaxed);
        self.file.write_all_at(signature, offset).map_err(|cause| {
            format!("cannot keep the signatures in a scratch file in {}: {cause}", self.folder.display())
        })?;
        rdata.truncate(fields.len());
        rdata.extend(offset.to_ne_bytes().into_iter().chain(length.to_ne_bytes()).chain([IN_FILE]));
        Ok(())
    }

    /// The RRSIG as it was before [`Self::stow`].
    pub fn fetch(&self, stowed: &[u8]) -> Result<Rrsig> {
        let (&place, rdata) = stowed.split_last().expect("it was stowed");
        let mut rrsig = Rrsig::parse(&Bytes::copy_from_slice(rdata)).expect("data is checked as it is read");
        if let (IN_FILE, Some((&offset, &[n0, n1]))) = (place, rrsig.signature.split_first_chunk()) {
            let mut signature = vec![0; u16::from_ne_bytes([n0, n1]).into()];
            self.file.read_exact_at(&mut signature, u64::from_ne_bytes(offset)).map_err(|cause| {
                ZoneError::Failed(format!(
                    "reading a scratch file in {} failed: {cause}",
                    self.folder.display()
                ))
            })?;
            rrsig.signature = signature.into();
        }
        Ok(rrsig)
    }
}
