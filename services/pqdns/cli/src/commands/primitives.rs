use std::time::{Duration, Instant};

use pqdns_crypto::{Catalogue, CryptoError, Hash, Stopwatch};
use pqdns_zone::{Threads, cpu_time};
use serde_json::json;

use super::cost::CpuOption;
use crate::report::{bad_input, print_json};

const MAX_SECONDS: f64 = 60.0;

#[derive(clap::Args)]
pub struct Args {
    /// A signature algorithm; repeatable [default, if nothing is named: everything]
    #[arg(long, value_name = "ID")]
    algorithm: Vec<String>,
    /// A KEM; repeatable
    #[arg(long, value_name = "ID")]
    kem: Vec<String>,
    /// sha256 or sha512; repeatable
    #[arg(long, value_name = "HASH", value_parser = parse_hash)]
    hmac: Vec<Hash>,
    /// How long each operation is repeated
    #[arg(long, value_name = "X", default_value = "0.5", value_parser = parse_seconds)]
    seconds: Duration,
    /// The size of what is signed or authenticated; the default is about that of a DS set with its RRSIG's fields
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u16).range(1..))]
    message_bytes: u16,
    /// How many threads work at once; a rate is that of all together
    #[arg(long, value_name = "N", default_value = "1")]
    threads: Threads,
    #[command(flatten)]
    cpu: CpuOption,
}

fn parse_hash(text: &str) -> Result<Hash, &'static str> {
    match text.strip_prefix("hmac-").unwrap_or(text) {
        "sha256" => Ok(Hash::Sha256),
        "sha512" => Ok(Hash::Sha512),
        _ => Err("use sha256 or sha512"),
    }
}

fn parse_seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=MAX_SECONDS).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or_else(|| format!("use 0 to {MAX_SECONDS}"))
}

pub fn run(args: Args, catalogue: &Catalogue) -> anyhow::Result<()> {
    args.cpu.apply()?;
    let started = Instant::now();
    let (algorithms, kems, hashes) =
        if args.algorithm.is_empty() && args.kem.is_empty() && args.hmac.is_empty() {
            let plain = catalogue.algorithms().iter().filter(|row| !row.has_ladders);
            (plain.copied().collect::<Vec<_>>(), catalogue.kems().to_vec(), vec![Hash::Sha256, Hash::Sha512])
        } else {
            let algorithms: Result<_, _> = args.algorithm.iter().map(|id| catalogue.algorithm(id)).collect();
            let kems: Result<_, _> = args.kem.iter().map(|id| catalogue.kem(id)).collect();
            (algorithms.map_err(bad_input)?, kems.map_err(bad_input)?, args.hmac)
        };
    if let Some(row) = algorithms.iter().find(|row| row.has_ladders) {
        let id = row.id;
        return Err(bad_input(format!(
            "{id} signs a whole zone at once, so one operation has no rate or size; time `pqdns sign` and `verify`"
        )));
    }
    let (threads, message_bytes) = (args.threads.count(), args.message_bytes.into());
    let watch = Stopwatch { duration: args.seconds, threads, message_bytes };
    let results = (algorithms.into_iter().map(|algorithm| watch.signature(algorithm, catalogue)))
        .chain(kems.into_iter().map(|kem| watch.kem(kem)))
        .chain(hashes.into_iter().map(|hash| watch.hmac(hash)))
        .collect::<Result<Vec<_>, CryptoError>>()?;
    Ok(print_json(&json!({
        "cpu_level": args.cpu.evidence(), "threads": threads, "message_bytes": message_bytes, "results": results,
        "seconds": {"total": started.elapsed().as_secs_f64(), "cpu": cpu_time().map(|time| time.as_secs_f64())},
    }))?)
}
