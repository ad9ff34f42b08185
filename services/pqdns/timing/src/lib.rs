//! Clocks, kernel timestamps and lateness, for the parts that measure time.

mod clock;
mod lateness;
mod socket;
mod waits;
mod wake;

pub use clock::{MICROSECOND, MILLISECOND, Nanos, SECOND, UnixOffset, now};
pub use lateness::{Lateness, LatenessSummary};
pub use socket::{Inbox, Received, dropped, prepare, receive};
pub use waits::{WaitWatch, Waits, family};
pub use wake::{request_prompt_wakeups, wait_until};
