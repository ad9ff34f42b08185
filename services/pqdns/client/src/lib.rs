//! Sends a workload to a resolver and records every answer.

mod capture;
mod control;
mod error;
mod metrics;
mod outcome;
mod query;
mod run;
mod schedule;
mod stub;
mod tcp;
mod usage;
mod wait;
mod workload;

pub use capture::Capture;
pub use control::{Control, Flush, Interlude};
pub use error::Error;
pub use run::{Event, Pace, Target, run};
pub use wait::wait_for_zone;
pub use workload::{Column, Workload};
