//! Where each record came from, in four bytes.

use std::path::{Path, PathBuf};

use crate::error::Parsed;
use crate::read::{OldKeys, OldSigning};
use crate::sign::Checksum;

/// A line, counted through all files in the order of reading.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place(pub u32);

/// Lines of one file that no other file interrupts.
#[derive(Clone)]
struct Stretch {
    first: Place,
    file: usize,
    first_line: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Places {
    /// A file that is read twice is here twice.
    pub files: Vec<PathBuf>,
    pub text_bytes: u64,
    pub old_signing: OldSigning,
    pub old_keys: OldKeys,
    /// Of the zone file's own text, once unpacked.
    pub checksum: Checksum,
    stretches: Vec<Stretch>,
    last: Place,
}

impl Places {
    pub fn open(&mut self, path: &Path) -> usize {
        self.files.push(path.into());
        self.files.len() - 1
    }

    pub fn mark(&mut self, file: usize, line: u64) -> Parsed<Place> {
        let stretch = self.stretches.last().filter(|stretch| stretch.file == file);
        let place =
            stretch.map_or(u64::from(self.last.0) + 1, |at| u64::from(at.first.0) + line - at.first_line);
        self.last =
            Place(place.try_into().map_err(|_| format!("a zone has at most {} lines; split it", u32::MAX))?);
        if stretch.is_none() {
            self.stretches.push(Stretch { first: self.last, file, first_line: line });
        }
        Ok(self.last)
    }

    /// `file:line`.
    pub fn show(&self, place: Place) -> String {
        let stretch = &self.stretches[self.stretches.partition_point(|stretch| stretch.first <= place) - 1];
        format!(
            "{}:{}",
            self.files[stretch.file].display(),
            stretch.first_line + u64::from(place.0 - stretch.first.0)
        )
    }
}
