use std::io::Write;

use pqdns_crypto::Catalogue;
use pqdns_wire::show_name;
use pqdns_zone::{Denial, OldDnssec, Verdict, now, parse_time, show_time};
use serde_json::json;

use super::zone_file::{ZoneFile, blame, warn};
use crate::report::print_json;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    zone: ZoneFile,
    /// Judge signatures as of this time, such as 2026-01-06T00:00:00Z [default: now]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    at: Option<u32>,
    /// Print the counts and the first problems as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, catalogue: &Catalogue) -> anyhow::Result<()> {
    let zone = args.zone.read(OldDnssec::Keep, None)?;
    warn(zone.warnings());
    let at = args.at.unwrap_or_else(now);
    let Verdict { records, rrsigs, valid, expired, not_yet_valid, denial, problems } =
        zone.verify(catalogue, at, args.zone.threads()).map_err(blame)?;
    let (origin, at, denial) = (show_name(&zone.origin()), show_time(at), denial.map(Denial::id));
    if args.json {
        print_json(&json!({
            "records": records, "rrsigs": rrsigs, "valid": valid, "expired": expired, "not_yet_valid": not_yet_valid,
            "denial": denial, "problem_count": problems.count(), "problems": problems.lines(),
        }))?;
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
