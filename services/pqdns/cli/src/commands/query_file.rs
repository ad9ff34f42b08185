//! The arguments of every command that reads a query file against a zone.

use std::path::PathBuf;

use pqdns_client::{Column, Workload};

use crate::report::bad_input;

#[derive(clap::Args)]
pub struct QueryFile {
    /// `name type` lines, each of which counts once
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,
    /// Each line of the query file ends with how often it counts, and perhaps dig's options for it
    #[arg(long, requires = "queries")]
    counted: bool,
}

impl QueryFile {
    pub fn read(&self) -> anyhow::Result<Option<Workload>> {
        let column = if self.counted { Column::Count } else { Column::None };
        self.queries.as_ref().map(|file| Workload::read(file, column)).transpose().map_err(bad_input)
    }
}
