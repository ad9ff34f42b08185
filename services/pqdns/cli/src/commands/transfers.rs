use pqdns_crypto::Catalogue;
use pqdns_zone::{KeyPlan, OldDnssec, Share, TransferOptions, parse_period};
use serde_json::json;

use super::cases::Cases;
use super::change::Churn;
use super::zone_file::{ZoneFile, warn, warn_of_other_denial};
use crate::report::print_json;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    zone: ZoneFile,
    #[command(flatten)]
    cases: Cases,
    #[command(flatten)]
    change: Churn,
    /// The share of the other signatures that the IXFR replaces [default: a day's]
    #[arg(long, value_name = "SHARE")]
    renewed: Option<Share>,
    /// How long signatures last, as 14d, which settles a day's share [default: 30d]
    #[arg(long, value_name = "PERIOD", value_parser = parse_period, conflicts_with = "renewed")]
    validity: Option<u32>,
}

pub fn run(args: Args, catalogue: &Catalogue) -> anyhow::Result<()> {
    let all_keys = args.cases.keys(catalogue, KeyPlan::obstacle_to_transfers)?;
    let zone = args.zone.read(OldDnssec::Drop, None)?;
    let mut warnings = zone.warnings().clone();
    all_keys.iter().filter_map(|keys| keys.plan.obstacle()).for_each(|cause| warnings.add(|| cause));
    warn(&warnings);
    warn_of_other_denial(&zone, &args.cases.denial);

    let (Churn { churn, seed }, threads) = (args.change, args.zone.threads());
    let renewed = args.renewed.map_or_else(|| TransferOptions::daily_renewal(args.validity, churn), Ok)?;
    let plans: Vec<_> = all_keys.iter().map(|keys| &keys.plan).collect();
    let found =
        zone.transfers(&plans, &args.cases.denial, TransferOptions { churn, renewed, seed, threads })?;
    let mut rows = Vec::new();
    for (&denial, transfers) in args.cases.denial.iter().zip(found.cases) {
        for (keys, transfer) in all_keys.iter().zip(transfers) {
            rows.push(match keys.plan.obstacle() {
                None => keys.row(denial, transfer)?,
                Some(_) => keys.row(denial, json!({"axfr": null, "ixfr": null}))?,
            });
        }
    }
    Ok(print_json(&json!({
        "churn": churn, "change": found.changes, "renewed": renewed, "warnings": warnings.lines(), "cases": rows,
    }))?)
}
