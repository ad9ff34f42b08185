//! How commands speak to the program that started them.

use std::fmt;
use std::io::{self, Write};

use serde::Serialize;

/// An error of the user's making: exit status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadInput(String);

pub fn bad_input(cause: impl fmt::Display) -> anyhow::Error {
    BadInput(format!("{cause:#}")).into()
}

/// One line of JSON on standard output.
pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    let mut out = io::stdout().lock();
    serde_json::to_writer(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}
