use std::path::PathBuf;
use std::time::Duration;

use pqdns_client::{BetweenQueries, Column, Control, Flush, Pace, Precision, Target, Workload};

use crate::metrics::MetricsOption;
use crate::report::{bad_input, print_json};

/// Between two scrapes of this process lies a scrape of every other process of the testbed.
const LAST_SCRAPES: usize = 2;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// One `name type` a line
    #[arg(long, value_name = "FILE")]
    queries: PathBuf,
    /// Gets a JSON line per query
    #[arg(long, value_name = "FILE")]
    output: PathBuf,
    /// Send on a schedule, without waiting for answers
    #[arg(long, value_name = "PER_SECOND", value_parser = parse_rate, conflicts_with_all = ["control", "before_each"])]
    rate: Option<f64>,
    /// Send each query at the time that ends its line, in microseconds from the start
    #[arg(long, conflicts_with_all = ["rate", "control", "before_each"])]
    timed: bool,
    /// The resolver's control socket
    #[arg(long, value_name = "SOCKET", requires = "before_each")]
    control: Option<PathBuf>,
    /// What to do before each query, outside its timing
    #[arg(long, requires = "control")]
    before_each: Option<Flush>,
    /// After each query, wait until the process behind this control socket has nothing more to do
    #[arg(long, value_name = "SOCKET", conflicts_with_all = ["rate", "timed"])]
    settle: Vec<PathBuf>,
    /// And then for this long
    #[arg(long, value_name = "N", requires = "settle")]
    pause_us: Option<u32>,
    /// Stop once the 95% interval of the mean latency is within this share of it, judged every ten queries
    #[arg(long, value_name = "SHARE", conflicts_with_all = ["rate", "timed"])]
    precision: Option<f64>,
    #[command(flatten)]
    metrics: MetricsOption,
    /// At the end, wait this long at most for two more scrapes; up to a minute
    #[arg(long, value_name = "N", requires = "metrics", value_parser = clap::value_parser!(u64).range(..=60_000))]
    linger_ms: Option<u64>,
}

pub fn parse_rate(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|rate| (0.01..=1e6).contains(rate)).ok_or("use a number from 0.01 to 1000000")
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let column = if args.timed { Column::Time } else { Column::None };
    let workload = Workload::read(&args.queries, column).map_err(bad_input)?;
    let pace = match args.rate {
        Some(per_second) => Pace::Open { per_second },
        None if args.timed => Pace::Timed,
        None => Pace::Closed(
            BetweenQueries {
                settle: args.settle.iter().map(|path| Control::connect(path)).collect::<Result<_, _>>()?,
                pause: Duration::from_micros(args.pause_us.unwrap_or(0).into()),
                flush: args.control.as_deref().map(Control::connect).transpose()?.zip(args.before_each),
            },
            args.precision.map(Precision::new),
        ),
    };
    let exporter = args.metrics.start()?;
    let metrics = exporter.as_ref();
    pqdns_client::run(args.target, &workload, pace, &args.output, metrics, print_json)?;
    if let Some((exporter, linger_ms)) = metrics.zip(args.linger_ms)
        && !exporter.await_scrapes(LAST_SCRAPES, Duration::from_millis(linger_ms))
    {
        eprintln!("warning: the final metrics were not scraped twice in {linger_ms} ms");
    }
    Ok(())
}
