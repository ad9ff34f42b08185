use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::PathBuf;

use anyhow::{Context, anyhow};

#[derive(clap::Args)]
pub struct Args {
    /// Where its processes work
    #[arg(long, value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// Carry out the requests in this file, in place of those on standard input
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let entering = fs::create_dir_all(&args.folder).and_then(|()| std::env::set_current_dir(&args.folder));
    entering.with_context(|| args.folder.display().to_string())?;
    let ending = match args.script {
        Some(path) => pqdns_agent::follow(BufReader::new(
            File::open(&path).with_context(|| path.display().to_string())?,
        )),
        None => pqdns_agent::serve(io::stdin().lock()),
    };
    ending.map_err(|fault| anyhow!(fault.text))
}
