use std::io::Write;
use std::time::Instant;

use pqdns_crypto::Catalogue;
use pqdns_wire::show_name;
use pqdns_zone::{OldDnssec, Verdict, VerifyOptions, now, parse_time, show_time};
use serde_json::json;

use super::cost::CpuOption;
use super::key_delivery::WebRoot;
use super::zone_file::{ZoneFile, warn};
use crate::report::print_json;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    zone: ZoneFile,
    /// Judge signatures as of this time, such as 2026-01-06T00:00:00Z [default: now]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    at: Option<u32>,
    /// Demand every published algorithm on every RRset, and a published key for every signature
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    web_root: WebRoot,
    #[command(flatten)]
    cpu: CpuOption,
    /// Print the counts, the first problems, times and memory as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, catalogue: &Catalogue) -> anyhow::Result<()> {
    args.cpu.apply()?;
    let started = Instant::now();
    let zone = args.zone.read(OldDnssec::Keep, None)?;
    let parsing = started.elapsed();
    warn(zone.warnings());
    let options =
        VerifyOptions { now: args.at.unwrap_or_else(now), strict: args.strict, threads: args.zone.threads() };
    let Verdict { records, rrsigs, valid, expired, not_yet_valid, unchecked, denial, problems, warnings } =
        zone.verify(catalogue, &args.web_root.beside(&args.zone.path), options)?;
    let phases = [("parse", parsing), ("verify", started.elapsed() - parsing)];
    warn(&warnings);
    let (origin, at, denial) = (show_name(&zone.origin()), show_time(options.now), denial.map(<&str>::from));
    if args.json {
        let warnings = [zone.warnings().lines(), warnings.lines()].concat();
        let mut report = json!({
            "records": records, "rrsigs": rrsigs, "valid": valid, "expired": expired, "not_yet_valid": not_yet_valid,
            "unchecked": unchecked, "denial": denial, "problem_count": problems.count(), "problems": problems.lines(),
            "warnings": warnings, "input_bytes": zone.input_bytes(),
        });
        args.cpu.add_cost(&mut report, &phases, options.threads);
        print_json(&report)?;
    }
    if let (0, Some(denial)) = (problems.count(), denial) {
        if !args.json {
            let summary = format!("{records} records, {rrsigs} signatures, a whole {denial} chain");
            writeln!(std::io::stdout(), "The zone {origin} is valid as of {at}: {summary}.")?;
        }
        return Ok(());
    }
    problems.lines().iter().for_each(|line| eprintln!("{line}"));
    let count = problems.count();
    let mut summary = format!(
        "the zone {origin} is bogus as of {at}: {count} problem{}",
        if count == 1 { "" } else { "s" }
    );
    for (count, state) in [(expired, "have expired"), (not_yet_valid, "are not yet valid")] {
        if count > 0 {
            summary += &format!(
                "; {count} of {rrsigs} signatures {state} (sign again, or choose the time with --at)"
            );
        }
    }
    anyhow::bail!(summary)
}
