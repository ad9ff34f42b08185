//! The ways of signing a zone that a command compares.

use pqdns_crypto::Catalogue;
use pqdns_zone::{Denial, KeyPlan, Layout};
use serde::Serialize;
use serde_json::Value;

use crate::report::bad_input;

const MAX_CASES: usize = 1_000;

#[derive(clap::Args)]
pub struct Cases {
    /// An algorithm, KSK/ZSK, or several joined by +; repeatable [default: each that fits a DNSKEY record]
    #[arg(long, value_name = "SUITE")]
    algorithm: Vec<String>,
    /// ksk-zsk, csk, zsk-rollover, ksk-rollover or standby; repeatable
    #[arg(long, default_value = "ksk-zsk")]
    layout: Vec<Layout>,
    /// nsec, nsec3 or nsec3-opt-out; repeatable
    #[arg(long, default_value = "nsec")]
    pub denial: Vec<Denial>,
}

/// A case, but for its denial.
pub struct Keys {
    suite: String,
    layout: Layout,
    pub plan: KeyPlan,
}

impl Cases {
    /// What has an `obstacle` is left out of the default, and refused if it was asked for.
    pub fn keys(
        &self,
        catalogue: &Catalogue,
        obstacle: fn(&KeyPlan) -> Option<String>,
    ) -> anyhow::Result<Vec<Keys>> {
        let is_default = self.algorithm.is_empty();
        let every = || catalogue.algorithms().iter().map(|row| row.id.into()).collect();
        let suites = if is_default { every() } else { self.algorithm.clone() };
        let count = suites.len() * self.layout.len() * self.denial.len();
        if count > MAX_CASES {
            return Err(bad_input(format!("that makes {count} cases; ask for at most {MAX_CASES}")));
        }
        let mut all = Vec::new();
        for suite in suites {
            for &layout in &self.layout {
                let plan = KeyPlan::from_suite(&suite, layout, catalogue)?;
                match obstacle(&plan) {
                    cause if is_default && (cause.is_some() || plan.obstacle().is_some()) => {}
                    Some(cause) => return Err(bad_input(cause)),
                    None => all.push(Keys { suite: suite.clone(), layout, plan }),
                }
            }
        }
        Ok(all)
    }
}

impl Keys {
    /// The case's findings, with its name.
    pub fn row(&self, denial: Denial, findings: impl Serialize) -> serde_json::Result<Value> {
        let mut row = serde_json::to_value(findings)?;
        row["algorithm"] = self.suite.as_str().into();
        row["layout"] = self.layout.to_string().into();
        row["denial"] = denial.to_string().into();
        Ok(row)
    }
}
