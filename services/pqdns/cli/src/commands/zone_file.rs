//! The arguments and messages of every command that reads a zone file.

use std::path::{Path, PathBuf};

use pqdns_wire::{Name, parse_name};
use pqdns_zone::{Denial, Findings, OldDnssec, ReadOptions, Threads, Zone, ZoneError};

use crate::report::bad_input;

#[derive(clap::Args)]
pub struct ZoneFile {
    /// A zone file, plain or gzip
    #[arg(value_name = "ZONEFILE")]
    pub path: PathBuf,
    /// The zone's name
    #[arg(long, value_name = "NAME", value_parser = parse_name)]
    pub origin: Name,
    #[command(flatten)]
    reading: Reading,
}

#[derive(clap::Args)]
pub struct Reading {
    /// $INCLUDE reads nothing outside this folder [default: the zone file's]
    #[arg(long, value_name = "DIR")]
    include_root: Option<PathBuf>,
    /// Let $INCLUDE read outside that folder too
    #[arg(long)]
    include_anywhere: bool,
    /// Refuse a zone that needs more memory [default: what is free]
    #[arg(long, value_name = "N")]
    max_memory_mib: Option<u32>,
    /// [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<Threads>,
}

impl Reading {
    pub fn options(&self, old_dnssec: OldDnssec, graft: Option<PathBuf>) -> ReadOptions {
        ReadOptions {
            old_dnssec,
            graft,
            include_root: self.include_root.clone(),
            include_anywhere: self.include_anywhere,
            max_memory_bytes: self.max_memory_mib.map(|mebibytes| u64::from(mebibytes) << 20),
            threads: self.threads.unwrap_or_default(),
        }
    }
}

impl ZoneFile {
    pub fn read(&self, old_dnssec: OldDnssec, graft: Option<PathBuf>) -> anyhow::Result<Zone> {
        Zone::read(&self.path, &self.origin, &self.reading.options(old_dnssec, graft)).map_err(blame)
    }

    /// Another version of the zone, with its signatures.
    pub fn read_signed(&self, path: &Path) -> anyhow::Result<Zone> {
        Zone::read(path, &self.origin, &self.reading.options(OldDnssec::Keep, None)).map_err(blame)
    }

    pub fn threads(&self) -> Threads {
        self.reading.threads.unwrap_or_default()
    }
}

/// Gives the error its exit status.
pub fn blame(error: ZoneError) -> anyhow::Error {
    match error {
        ZoneError::Input(cause) => bad_input(cause),
        ZoneError::Failed(_) => error.into(),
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
