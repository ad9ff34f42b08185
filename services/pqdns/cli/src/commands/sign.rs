use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use pqdns_crypto::Catalogue;
use pqdns_zone::{
    Denial, HeldKey, KeyState, OldDnssec, Schedule, SignOptions, Signed, cpu_time, has_keys, show_time,
};

use super::cost::CpuOption;
use super::key_delivery::KeyDeliveryOptions;
use super::keygen::{KeyKinds, announce, describe};
use super::zone_file::{ZoneFile, warn, warn_of_other_denial};
use crate::report::{bad_input, print_json};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    zone: ZoneFile,
    #[command(flatten)]
    kinds: KeyKinds,
    /// Where the signed zone goes
    #[arg(long, value_name = "FILE")]
    output: PathBuf,
    /// Use the zone's keys in this folder, and save there those that it lacks [default: new keys, not kept]
    #[arg(long, value_name = "DIR")]
    keys: Option<PathBuf>,
    /// nsec, nsec3 or nsec3-opt-out
    #[arg(long, default_value = "nsec")]
    denial: Denial,
    /// A zone file whose RRsets replace the zone's of the same name and type
    #[arg(long, value_name = "FILE")]
    graft: Option<PathBuf>,
    /// The zone as last signed: its signatures that are still good are kept. It may be the --output
    #[arg(long, value_name = "FILE", requires = "keys")]
    previous: Option<PathBuf>,
    /// In Merkle Tree Ladder mode, continue --previous even if another version already has; only if no resolver will ever meet both
    #[arg(long, requires = "previous")]
    allow_fork: bool,
    #[command(flatten)]
    schedule: Schedule,
    #[command(flatten)]
    key_delivery: KeyDeliveryOptions,
    #[command(flatten)]
    cpu: CpuOption,
    /// Print the keys, counts, times and memory as JSON
    #[arg(long)]
    json: bool,
}

/// A mistyped `--keys` must not replace the live zone with one that the parent's DS record does not match.
fn refuse_new_keys_in_place(args: &Args) -> anyhow::Result<()> {
    let (Some(previous), Some(folder)) = (&args.previous, &args.keys) else { return Ok(()) };
    let is_in_place = previous.canonicalize().is_ok_and(|file| args.output.canonicalize().ok() == Some(file));
    if is_in_place && !has_keys(folder, &args.zone.origin) {
        return Err(bad_input(format!(
            "{} has no key of this zone, and new keys would not match the parent's DS record; correct --keys, or leave out --previous",
            folder.display()
        )));
    }
    Ok(())
}

pub fn run(args: Args, catalogue: &Catalogue) -> anyhow::Result<()> {
    args.cpu.apply()?;
    let request = args.kinds.request(&args.zone.origin, catalogue)?.at(args.schedule.at);
    let publisher = args.key_delivery.publisher(catalogue)?;
    publisher.admit(&args.kinds.plan(catalogue)?)?;
    let (validity, renewal) = args.schedule.resolve()?;
    refuse_new_keys_in_place(&args)?;
    let started = Instant::now();
    let zone = args.zone.read(OldDnssec::Drop, args.graft)?;
    let mut previous =
        args.previous.map(|file| args.zone.read_previous(&file, renewal, &args.output)).transpose()?;
    if let Some(previous) = &mut previous {
        previous.may_fork = args.allow_fork;
    }
    let (parsing, cpu_before_keys) = (started.elapsed(), cpu_time());
    warn(zone.warnings());
    warn_of_other_denial(&zone, &[args.denial]);
    let mut keys = match &args.keys {
        Some(folder) => request.load_or_generate(folder, catalogue)?,
        None => request.generate()?,
    };
    announce(&keys);
    let (zone, key_files) = publisher.publish(zone, &mut keys)?;
    // Before the zone, so that no reference is ever out without its file.
    let key_files = key_files.write(&args.key_delivery.web_root.beside(&args.output))?;
    let keying = started.elapsed() - parsing;
    let keying_cpu = cpu_time().zip(cpu_before_keys).map(|(after, before)| after - before);
    let options = SignOptions { denial: args.denial, validity, threads: args.zone.threads() };
    let signed = zone.sign(&keys, previous.as_ref(), &options, &args.output)?;
    warn(&signed.warnings);
    let Signed { kept, renewed, .. } = signed;
    let made = signed.rrsigs - kept;

    if args.json {
        let mut report = describe(&keys);
        report["key_files"] = key_files.iter().map(|file| file.to_string_lossy()).collect();
        report["records"] = signed.records.into();
        report["rrsigs"] = signed.rrsigs.into();
        report["kept"] = kept.into();
        report["verified"] = signed.verified.into();
        report["made"] = made.into();
        report["renewed"] = renewed.into();
        report["expiration"] = signed.expiration.into();
        report["series"] = serde_json::to_value(&signed.series)?;
        report["warnings"] =
            [zone.warnings(), keys.warnings(), &signed.warnings].iter().flat_map(|all| all.lines()).collect();
        report["input_bytes"] = zone.input_bytes().into();
        report["dropped_bytes"] = zone.old_signing().text_bytes.into();
        report["output_bytes"] = signed.output_bytes.into();
        report["seconds"]["write"] = signed.writing.as_secs_f64().into();
        report["seconds"]["keys_cpu"] = keying_cpu.map(|time| time.as_secs_f64()).into();
        let phases =
            [("parse", parsing), ("keys", keying), ("sign", signed.signing), ("flush", signed.flushing)];
        args.cpu.add_cost(&mut report, &phases, options.threads);
        print_json(&report)?;
    } else {
        let (file, algorithm, denial) = (args.output.display(), args.kinds.show(), args.denial);
        let (records, rrsigs, until) = (signed.records, signed.rrsigs, show_time(signed.expiration));
        eprintln!("Wrote {file}: {records} records, {rrsigs} of them signatures ({algorithm}, {denial}).");
        if previous.is_some() {
            eprintln!(
                "Kept {kept} signatures and made {made}, {renewed} of them to renew those that were due."
            );
        }
        key_files.iter().for_each(|file| eprintln!("Wrote {}, for the web server.", file.display()));
        eprintln!("It is valid until {until}. The DS record for the parent zone, or as a trust anchor:");
        for line in keys
            .keys()
            .iter()
            .filter(|held| held.usage.state == KeyState::Active)
            .filter_map(HeldKey::ds_line)
        {
            writeln!(std::io::stdout(), "{line}")?;
        }
    }
    if args.keys.is_none() {
        eprintln!(
            "The private keys were not kept. To sign again under the same DS, give --keys DIR every time."
        );
    }
    Ok(())
}
