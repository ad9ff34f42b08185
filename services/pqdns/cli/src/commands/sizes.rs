use pqdns_crypto::Catalogue;
use pqdns_wire::show_name;
use pqdns_zone::{KeyPlan, OldDnssec, Queries, SizeOptions, TrafficOptions, UDP_SIZES};
use serde_json::json;

use super::cases::Cases;
use super::query_file::QueryFile;
use super::zone_file::{ZoneFile, warn, warn_of_other_denial};
use crate::report::{bad_input, print_json};

/// Over all cases. Each is held in memory until the report is printed.
const MAX_LISTED_ANSWERS: u64 = 1_000_000;
const MIN_UDP_SIZE: i64 = 512;
/// What an IPv4 packet holds.
const MAX_UDP_SIZE: i64 = 65_507;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    zone: ZoneFile,
    #[command(flatten)]
    cases: Cases,
    #[command(flatten)]
    queries: QueryFile,
    /// Also list the answer to each distinct query
    #[arg(long, requires = "queries")]
    per_query: bool,
    /// A positive answer also carries the zone's NS set and its hosts' addresses
    #[arg(long)]
    full_answers: bool,
    /// For the traffic: the most that the server sends over UDP
    #[arg(long, value_name = "N", default_value_t = 1232, requires = "queries",
          value_parser = clap::value_parser!(u16).range(MIN_UDP_SIZE..=MAX_UDP_SIZE))]
    udp_size: u16,
    /// For the traffic: the server answers a cookie with one, which NSD by default does not
    #[arg(long, requires = "queries")]
    server_cookies: bool,
    /// Without a query file, ask about at most this many names for each kind of answer
    #[arg(long, value_name = "N", default_value_t = 100_000, conflicts_with = "queries",
          value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    sample: u32,
}

pub fn run(args: Args, catalogue: &Catalogue) -> anyhow::Result<()> {
    let all_keys = args.cases.keys(catalogue, KeyPlan::obstacle_to_sizing)?;
    let workload = args.queries.read()?;
    let zone = args.zone.read(OldDnssec::DropButDigest, None)?;
    let (origin, mut warnings) = (show_name(&zone.origin()), zone.warnings().clone());
    let queries = match workload {
        Some(workload) => Queries::from_file(&zone, workload.counted()),
        None => Queries::from_zone(&zone, args.sample as usize),
    };
    if let Some(file) = queries.file {
        let listed = file.distinct * (all_keys.len() * args.cases.denial.len()) as u64;
        if args.per_query && listed > MAX_LISTED_ANSWERS {
            return Err(bad_input(format!(
                "--per-query would list {listed} answers, and lists at most {MAX_LISTED_ANSWERS}; use fewer queries or cases"
            )));
        }
        if file.outside_zone > 0 {
            let (left, all) = (file.outside_zone, file.total);
            warnings.add(|| {
                format!(
                    "{left} of {all} queries are left out: they are outside {origin}, or ask for a transfer or a type that no zone holds"
                )
            });
        }
    }
    if zone.has_digest() {
        warnings.add(|| {
            "the ZONEMD record is counted; `pqdns sign` drops it, which can take a byte off the apex's denial record".into()
        });
    }
    all_keys.iter().filter_map(|keys| keys.plan.obstacle()).for_each(|cause| warnings.add(|| cause));
    warn(&warnings);
    warn_of_other_denial(&zone, &args.cases.denial);

    let traffic = TrafficOptions { udp_size: args.udp_size, cookies: args.server_cookies };
    let mut rows = Vec::new();
    for &denial in &args.cases.denial {
        let options = SizeOptions { denial, full_answers: args.full_answers, threads: args.zone.threads() };
        let answers = zone.answers(&queries, options)?;
        for keys in &all_keys {
            let mut row = keys.row(denial, answers.sizes(&keys.plan, args.per_query))?;
            row["traffic"] = json!(answers.traffic(&keys.plan, traffic));
            rows.push(row);
        }
    }
    let mut report =
        json!({"origin": origin, "limits": UDP_SIZES, "queries": queries.file, "warnings": warnings.lines()});
    report["cases"] = rows.into();
    Ok(print_json(&report)?)
}
