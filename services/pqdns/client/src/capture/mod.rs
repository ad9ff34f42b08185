//! The queries in a packet capture: pcap or pcapng, gzipped or not.

mod file;
mod fragments;
mod messages;
mod queries;
mod repeats;
mod roles;
mod streams;
mod tunnels;

use std::collections::BTreeMap;
use std::path::Path;

use pqdns_timing::Error;
use serde::Serialize;

use self::messages::Dissector;
use self::queries::{CapturedQuery, Finder};

#[derive(Debug, Serialize)]
pub struct Capture {
    queries: Vec<CapturedQuery>,
    /// How many other messages went to port 53, by what they are.
    left_out: BTreeMap<&'static str, u64>,
    warnings: Vec<String>,
}

impl Capture {
    /// The first `limit` queries.
    pub fn read(path: &Path, limit: usize) -> Result<Self, Error> {
        let in_file = |text: &String| format!("{}: {text}", path.display());
        let bad = |problem: String| Error::BadInput(in_file(&problem));
        let mut dissector = Dissector::new(Finder::new(limit));
        let input = file::open(path).map_err(|error| bad(error.to_string()))?;
        let (packets, ending) = file::scan(input, |frame| dissector.on_frame(frame)).map_err(bad)?;
        let mut warnings = Vec::from_iter(ending);
        if let Some(number) = dissector.unknown_link_type {
            warnings.push(format!("link type {number} is not known; use Ethernet, raw IP or Linux's `any`"));
        }
        let finder = dissector.finish();
        let (queries, left_out) = finder.finish(&mut warnings);
        if queries.is_empty() {
            warnings.insert(0, format!("none of its {packets} packets is a DNS query to port 53"));
            warnings.extend(left_out.iter().map(|(what, count)| format!("{what}: {count}")));
            return Err(bad(warnings.join("; ")));
        }
        Ok(Self { queries, left_out, warnings: warnings.iter().map(in_file).collect() })
    }
}
