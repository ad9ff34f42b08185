//! The built-in shaper, and the probes that calibrate a link.
//!
//! The two share no model of a link: calibration must be able to prove the shaper wrong.

pub mod calibration;
mod error;
pub mod shaper;
mod stop;

pub use error::Error;

/// Where `pqdns echo` listens. The shaper impairs this traffic, but neither counts nor logs it.
pub const PROBE_PORT: u16 = 7007;
