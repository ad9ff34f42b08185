//! The arguments and messages of every command that reads a zone file.

use std::path::{Path, PathBuf};

use pqdns_wire::{Name, parse_name};
use pqdns_zone::{Denial, Findings, OldDnssec, Previous, ReadOptions, Renewal, Threads, Zone, ZoneError};

use crate::report::print_warning;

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

    /// The version that `output` follows.
    pub fn read_previous(&self, path: &Path, renewal: Renewal, output: &Path) -> Result<Previous, ZoneError> {
        Previous::read(path, &self.origin, &self.reading, renewal, output)
    }

    pub fn threads(&self) -> Threads {
        self.reading.threads
    }
}

pub fn warn(warnings: &Findings) {
    for line in warnings.lines() {
        print_warning(&line);
    }
}

pub fn warn_of_other_denial(zone: &Zone, chosen: &[Denial]) {
    if let Some(line) = zone.old_signing().other_denial(chosen) {
        print_warning(&line);
    }
}
