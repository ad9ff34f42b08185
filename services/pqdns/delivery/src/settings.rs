//! What a user may choose on each side, with defaults and allowed ranges.

use std::collections::HashMap;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::time::Duration;

use pqdns_crypto::{Catalogue, Role, ZoneKey};

use crate::{Cryptography, DELIVERIES, Delivery, MAX_DATAGRAM_BYTES, Parameter, Timers};

pub const DEFAULT_MAX_UDP_SIZE: u16 = 1232;
/// Unbound's `outgoing-num-tcp`.
const DEFAULT_KEPT_CONNECTIONS: usize = 10;
pub const DEFAULT_STATE_BYTES: usize = 256 << 20;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SettingError(pub(crate) String);

/// The asking side's settings.
#[derive(Debug, Clone)]
pub struct Settings {
    pub catalogue: Catalogue,
    pub max_udp_size: u16,
    pub second_delivery: &'static Delivery,
    pub cookies: bool,
    /// Whether a delivery that cannot work falls back to TCP, or fails.
    pub tcp_fallback: bool,
    /// Requests of one exchange that may await a reply at once.
    pub window: usize,
    /// How often one request may be sent again.
    pub retries: u32,
    pub timers: Timers,
    /// A fixed timer in their place. A request is then repeated as it was, and TCP has no timer.
    pub retransmit_timer: Option<Duration>,
    /// To all servers together.
    pub kept_connections: usize,
    /// Of TLS and QUIC.
    pub key_exchange: Cryptography,
}

impl Settings {
    pub fn new(catalogue: Catalogue) -> Self {
        Self {
            catalogue,
            max_udp_size: DEFAULT_MAX_UDP_SIZE,
            second_delivery: Delivery::DEFAULT,
            cookies: false,
            tcp_fallback: true,
            window: 128,
            retries: 4,
            timers: Timers::default(),
            retransmit_timer: None,
            kept_connections: DEFAULT_KEPT_CONNECTIONS,
            key_exchange: Cryptography::PostQuantum,
        }
    }

    pub fn check(&self, delivery: &Delivery) -> Result<(), SettingError> {
        check_shared(delivery, self.second_delivery, self.max_udp_size)?;
        within("window", self.window, 1..=1024)?;
        within("kept_connections", self.kept_connections, 1..=10_000)?;
        within("retries", self.retries, 0..=100)?;
        let timer_us = self.retransmit_timer.map(|timer| timer.as_micros());
        timer_us.map_or(Ok(()), |timer_us| within("retransmit_timer_us", timer_us, 1000..=60_000_000))
    }
}

/// The answering side's settings.
#[derive(Clone)]
pub struct ServerSettings {
    pub delivery: &'static Delivery,
    pub max_udp_size: u16,
    pub second_delivery: &'static Delivery,
    pub cookies: bool,
    /// Of TLS and QUIC.
    pub certificate: Cryptography,
    /// One for each of the server's zones.
    pub kem_keys: Vec<Rc<ZoneKey>>,
    /// The cap on everything held for unfinished exchanges.
    pub state_bytes: usize,
    /// By id. One that is left out has its default.
    pub parameters: HashMap<&'static str, u64>,
}

impl ServerSettings {
    pub fn new(delivery: &'static Delivery) -> Self {
        Self {
            delivery,
            max_udp_size: DEFAULT_MAX_UDP_SIZE,
            second_delivery: Delivery::DEFAULT,
            cookies: false,
            certificate: Cryptography::Classical,
            kem_keys: Vec::new(),
            state_bytes: DEFAULT_STATE_BYTES,
            parameters: HashMap::new(),
        }
    }

    pub(crate) fn value_of(&self, parameter: &Parameter) -> u64 {
        self.parameters.get(parameter.id).copied().unwrap_or(parameter.default)
    }

    pub fn check(&self) -> Result<(), SettingError> {
        check_shared(self.delivery, self.second_delivery, self.max_udp_size)?;
        within("state_bytes", self.state_bytes, 1 << 16..=1 << 36)?;
        for parameter @ Parameter { id, unit, .. } in Delivery::all_parameters() {
            within(&format!("{id}_{unit}"), self.value_of(parameter), parameter.minimum..=parameter.maximum)?;
        }
        if self.delivery.needs_kem && self.kem_keys.is_empty() {
            return Err(SettingError(format!(
                "{} needs the zone's KEM key; give --kem-key",
                self.delivery.id
            )));
        }
        match self.kem_keys.iter().find(|key| key.role() != Role::Kem) {
            Some(key) => Err(SettingError(format!(
                "--kem-key holds a signing key ({}), not a KEM key",
                key.algorithm_id()
            ))),
            None => Ok(()),
        }
    }
}

fn check_shared(delivery: &Delivery, second: &Delivery, max_udp_size: u16) -> Result<(), SettingError> {
    if second.needs_kem {
        let allowed: Vec<_> = DELIVERIES.iter().filter(|row| !row.needs_kem).map(|row| row.id).collect();
        let allowed = allowed.join(", ");
        return Err(SettingError(format!(
            "{} cannot be the second delivery; use one of: {allowed}",
            second.id
        )));
    }
    let least = if delivery.ignores_max_udp_size { 0 } else { delivery.min_udp_size };
    within(&format!("max_udp_size for {}", delivery.id), max_udp_size, least..=MAX_DATAGRAM_BYTES)
}

fn within<T: PartialOrd + Display>(
    name: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), SettingError> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(SettingError(format!("{name} is {value}; use {} to {}", range.start(), range.end())))
}
