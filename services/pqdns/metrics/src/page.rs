//! A copy of a process's figures, and Prometheus's text format for it.

use std::fmt;

use crate::latency::{BOUNDS_US, Histogram, Latency};

/// All text is the program's own, so none needs escaping, and no packet can add a series.
type Text = &'static str;

enum Value {
    Counter(u64),
    Gauge(u64),
    Labelled(Text, Vec<(Text, u64)>),
    Histogram(Box<Histogram>),
}

#[derive(Default)]
pub struct Page {
    prefix: Text,
    families: Vec<(Text, Text, Value)>,
}

impl Page {
    pub fn new(prefix: Text) -> Self {
        Self { prefix, families: Vec::new() }
    }

    /// Its name gets `_total`.
    pub fn counter(self, name: Text, help: Text, value: u64) -> Self {
        self.with(name, help, Value::Counter(value))
    }

    /// A counter per value of the label.
    pub fn counters(self, name: Text, help: Text, label: Text, values: &[(Text, u64)]) -> Self {
        self.with(name, help, Value::Labelled(label, values.to_vec()))
    }

    pub fn gauge(self, name: Text, help: Text, value: usize) -> Self {
        self.with(name, help, Value::Gauge(value as u64))
    }

    /// Its name gets `_seconds`.
    pub fn latency(self, name: Text, help: Text, latency: &Latency) -> Self {
        self.with(name, help, Value::Histogram(latency.read().into()))
    }

    fn with(mut self, name: Text, help: Text, value: Value) -> Self {
        self.families.push((name, help, value));
        self
    }
}

impl fmt::Display for Page {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (name, help, value) in &self.families {
            let (suffix, kind) = match value {
                Value::Counter(_) | Value::Labelled(..) => ("_total", "counter"),
                Value::Gauge(_) => ("", "gauge"),
                Value::Histogram(_) => ("_seconds", "histogram"),
            };
            let name = format!("{}_{name}{suffix}", self.prefix);
            writeln!(out, "# HELP {name} {help}\n# TYPE {name} {kind}")?;
            match value {
                Value::Counter(value) | Value::Gauge(value) => writeln!(out, "{name} {value}")?,
                Value::Labelled(label, values) => {
                    for (text, value) in values {
                        writeln!(out, "{name}{{{label}=\"{text}\"}} {value}")?;
                    }
                }
                Value::Histogram(histogram) => write_histogram(out, &name, histogram)?,
            }
        }
        Ok(())
    }
}

fn write_histogram(out: &mut fmt::Formatter, name: &str, histogram: &Histogram) -> fmt::Result {
    let mut below = 0;
    for (bound_us, count) in BOUNDS_US.iter().zip(histogram.counts) {
        below += count;
        writeln!(out, "{name}_bucket{{le=\"{}\"}} {below}", *bound_us as f64 / 1e6)?;
    }
    let all: u64 = histogram.counts.iter().sum();
    writeln!(out, "{name}_bucket{{le=\"+Inf\"}} {all}")?;
    writeln!(out, "{name}_sum {}\n{name}_count {all}", histogram.sum.as_secs_f64())
}
