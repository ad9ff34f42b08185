//! A part of a whole.

use std::str::FromStr;

use serde::Serialize;

/// From 0 to 1.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Share(pub(crate) f64);

impl Share {
    /// To the nearest whole number.
    pub(crate) fn of(self, count: usize) -> usize {
        (self.0 * count as f64).round() as usize
    }
}

impl FromStr for Share {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let share = text.parse().ok().filter(|share| (0.0..=1.0).contains(share));
        share.map(Self).ok_or_else(|| "use a number from 0 to 1, such as 0.01 for 1%".into())
    }
}
