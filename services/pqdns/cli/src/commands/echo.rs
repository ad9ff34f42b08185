use pqdns_link::calibration::Echo;
use serde_json::json;

use crate::report::print_json;

pub fn run() -> anyhow::Result<()> {
    let echo = Echo::bind()?;
    print_json(&json!({"event": "ready"}))?;
    let datagrams = echo.run()?;
    Ok(print_json(&json!({"event": "stats", "datagrams": datagrams}))?)
}
