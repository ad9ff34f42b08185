//! The resolver sidecar's configuration, and its file. A null or absent setting takes its default.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use encoding_rs_io::DecodeReaderBytes;
use pqdns_crypto::Catalogue;
use pqdns_delivery::{Delivery, SettingError, Settings};
use serde::Deserialize;

/// An address book of over 100,000 entries.
const MAX_FILE_BYTES: u64 = 16 << 20;

pub struct ResolverConfig {
    pub front: Front,
    pub settings: Settings,
    pub exchange_log: Option<PathBuf>,
}

/// Where queries come from.
pub enum Front {
    Channel {
        path: PathBuf,
        address_book: HashMap<IpAddr, Route>,
    },
    /// Ordinary DNS to port 53 of the book's addresses, each forwarded to its host.
    /// The sidecar's host must own those addresses. `control` takes `flush all` and `settle`.
    Intercept {
        control: PathBuf,
        address_book: HashMap<IpAddr, Route>,
    },
    /// Ordinary DNS over UDP and TCP, all forwarded to one server.
    Dns {
        listen: SocketAddr,
        route: Route,
    },
}

impl Front {
    pub(super) fn routes(&self) -> Vec<&Route> {
        match self {
            Self::Channel { address_book, .. } | Self::Intercept { address_book, .. } => {
                address_book.values().collect()
            }
            Self::Dns { route, .. } => vec![route],
        }
    }
}

#[derive(Clone, Copy)]
pub struct Route {
    pub host: SocketAddr,
    pub delivery: &'static Delivery,
    /// Where HTTP to the address goes. Without it, none does.
    pub web: Option<SocketAddr>,
}

impl Route {
    pub fn new(host: SocketAddr, delivery: &str, settings: &Settings) -> Result<Self, SettingError> {
        let delivery = Delivery::find(delivery)?;
        settings.check(delivery).map(|()| Self { host, delivery, web: None })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ConfigFile {
    channel: Option<PathBuf>,
    intercept: Option<Intercept>,
    exchange_log: Option<PathBuf>,
    address_book: Vec<BookEntry>,
    max_udp_size: Option<u16>,
    second_delivery: Option<String>,
    cookies: Option<bool>,
    tcp_fallback: Option<bool>,
    window: Option<usize>,
    retries: Option<u32>,
    timers: Option<String>,
    retransmit_timer_us: Option<u64>,
    kept_connections: Option<usize>,
    key_exchange: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Intercept {
    control: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BookEntry {
    address: IpAddr,
    host: SocketAddr,
    delivery: Option<String>,
    web: Option<SocketAddr>,
}

impl ConfigFile {
    /// The error names the file and the place in it.
    pub fn read(path: &Path, catalogue: &Catalogue) -> Result<ResolverConfig, String> {
        let attempt = || -> Result<ResolverConfig, Box<dyn std::error::Error>> {
            let mut text = String::new();
            if DecodeReaderBytes::new(File::open(path)?).take(MAX_FILE_BYTES + 1).read_to_string(&mut text)?
                as u64
                > MAX_FILE_BYTES
            {
                return Err(format!("a configuration has at most {MAX_FILE_BYTES} bytes").into());
            }
            Ok(serde_json::from_str::<Self>(&text)?.resolve(catalogue)?)
        };
        attempt().map_err(|cause| format!("{}: {cause}", path.display()))
    }

    fn resolve(self, catalogue: &Catalogue) -> Result<ResolverConfig, String> {
        let default = Settings::new(catalogue.clone());
        let second = Delivery::find(self.second_delivery.as_deref().unwrap_or(default.second_delivery.id));
        let timers = self.timers.map_or(Ok(default.timers), |id| id.parse());
        let key_exchange = self.key_exchange.map_or(Ok(default.key_exchange), |id| id.parse());
        let settings = Settings {
            key_exchange: key_exchange.map_err(|cause| format!("key_exchange: {cause}"))?,
            max_udp_size: self.max_udp_size.unwrap_or(default.max_udp_size),
            second_delivery: second.map_err(|cause| format!("second_delivery: {cause}"))?,
            cookies: self.cookies.unwrap_or(default.cookies),
            tcp_fallback: self.tcp_fallback.unwrap_or(default.tcp_fallback),
            window: self.window.unwrap_or(default.window),
            retries: self.retries.unwrap_or(default.retries),
            retransmit_timer: self.retransmit_timer_us.map(Duration::from_micros),
            timers: timers.map_err(|cause| format!("timers: {cause}"))?,
            kept_connections: self.kept_connections.unwrap_or(default.kept_connections),
            ..default
        };
        let mut address_book = HashMap::new();
        for (index, BookEntry { address, host, delivery, web }) in self.address_book.into_iter().enumerate() {
            let route = Route::new(host, delivery.as_deref().unwrap_or(Delivery::DEFAULT.id), &settings);
            let route = Route { web, ..route.map_err(|cause| format!("address_book[{index}]: {cause}"))? };
            if let Some(earlier) = address_book.insert(address, route)
                && (earlier.host, earlier.delivery.id, earlier.web) != (route.host, route.delivery.id, web)
            {
                return Err(format!(
                    "address_book[{index}]: {address} is already listed, with another host or delivery"
                ));
            }
        }
        let is_intercepted =
            |route: &&Route| route.host.port() == 53 && address_book.contains_key(&route.host.ip());
        let front = match (self.channel, self.intercept) {
            (Some(path), None) => Front::Channel { path, address_book },
            (None, Some(Intercept { control })) => match address_book.values().find(is_intercepted) {
                Some(route) => {
                    return Err(format!(
                        "the host {} is intercepted; the sidecar would ask itself",
                        route.host
                    ));
                }
                None => Front::Intercept { control, address_book },
            },
            _ => return Err("give either `channel` or `intercept`".into()),
        };
        Ok(ResolverConfig { front, settings, exchange_log: self.exchange_log })
    }
}
