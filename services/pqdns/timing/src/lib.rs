//! What the instruments share: clocks, kernel timestamps, lateness, usage and errors.

mod clock;
mod cores;
mod error;
mod lateness;
mod socket;
mod usage;
mod waits;
mod wake;

pub use clock::{MICROSECOND, MILLISECOND, Nanos, SECOND, UnixOffset, now};
pub use cores::{confine_to_last_core, leave_last_core};
pub use error::{Context, Error};
pub use lateness::{Lateness, LatenessSummary};
pub use socket::{Inbox, Received, dropped, prepare, receive};
pub use usage::Usage;
pub use waits::{WaitWatch, Waits, family};
pub use wake::{request_prompt_wakeups, wait_until};
