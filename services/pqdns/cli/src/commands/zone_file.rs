//! The arguments and messages of every command that reads a zone file.

use std::path::{Path, PathBuf};

use pqdns_wire::{Name, parse_name};
use pqdns_zone::{Denial, Findings, OldDnssec, ReadOptions, Threads, Zone, ZoneError};

#[derive(clap::Args)]
pub struct ZoneFile {
    /// A zone file, plain or gzip
    #[arg(value_name = "ZONEFILE")]
    pub path: PathBuf,
    /// The zone's name
    #[arg(long, value_name = "NAME", value_parser = parse_name)]
    pub origin: Name,
    #[command(flatten)]
    reading: ReadOptions,
}

impl ZoneFile {
    pub fn read(&self, old_dnssec: OldDnssec, graft: Option<PathBuf>) -> Result<Zone, ZoneError> {
        Zone::read(&self.path, &self.origin, &ReadOptions { old_dnssec, graft, ..self.reading.clone() })
    }

    /// Another version of the zone, with its signatures.
    pub fn read_signed(&self, path: &Path) -> Result<Zone, ZoneError> {
        Zone::read(path, &self.origin, &ReadOptions { old_dnssec: OldDnssec::Keep, ..self.reading.clone() })
    }

    pub fn threads(&self) -> Threads {
        self.reading.threads
    }
}

pub fn warn(warnings: &Findings) {
    for line in warnings.lines() {
        eprintln!("pqdns: warning: {line}");
    }
}

pub fn warn_of_other_denial(zone: &Zone, chosen: &[Denial]) {
    if let Some(line) = zone.old_signing().other_denial(chosen) {
        eprintln!("pqdns: warning: {line}");
    }
}
