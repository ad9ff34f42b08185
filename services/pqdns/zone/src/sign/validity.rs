//! When new signatures start and end, and when old ones are renewed.

use std::ops::Range;

use pqdns_crypto::sha256;
use pqdns_wire::Rrsig;

use crate::error::{Result, ZoneError};
use crate::time::{now, parse_period, parse_time, show_time};

const BACKDATE_SECONDS: u32 = 3_600;
const DEFAULT_VALIDITY_SECONDS: u32 = 30 * 86_400;

#[derive(Debug, Clone, Copy, Default, clap::Args)]
pub struct Schedule {
    /// Sign as if this were the time, as 2026-01-06T00:00:00Z or Unix seconds [default: now]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    pub at: Option<u32>,
    /// When signatures start [default: an hour ago]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    pub inception: Option<u32>,
    /// When signatures end [default: after --validity]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    pub expiration: Option<u32>,
    /// How long signatures last, as 14d or 36h [default: 30d]
    #[arg(long, value_name = "PERIOD", value_parser = parse_period, conflicts_with = "expiration")]
    pub validity: Option<u32>,
    /// Keep no signature of --previous that has less than this left [default: a quarter of the validity]
    #[arg(long, value_name = "PERIOD", value_parser = parse_period, requires = "previous")]
    pub refresh: Option<u32>,
    /// Renew each up to this much earlier, to spread the work [default: a third of the validity less --refresh]
    #[arg(long, value_name = "PERIOD", value_parser = parse_period, requires = "previous")]
    pub jitter: Option<u32>,
}

/// Of new signatures.
#[derive(Debug, Clone, Copy)]
pub struct Validity {
    pub(super) inception: u32,
    pub(super) expiration: u32,
}

/// Each old signature falls due between `refresh` and `refresh + jitter` seconds before it expires. By default that
/// is between half and three quarters of the way through its validity.
#[derive(Debug, Clone, Copy)]
pub struct Renewal {
    now: u32,
    refresh: u32,
    jitter: u32,
    latest_inception: u32,
    latest_expiration: Option<u32>,
}

impl Validity {
    /// By default from an hour ago, for validators whose clocks are behind, until 30 days from now.
    pub fn new(inception: Option<u32>, expiration: Option<u32>) -> Result<Self> {
        Schedule { inception, expiration, ..Schedule::default() }.resolve().map(|(validity, _)| validity)
    }
}

impl Schedule {
    pub fn resolve(&self) -> Result<(Validity, Renewal)> {
        let clock = self.at.unwrap_or_else(now);
        let inception = self.inception.unwrap_or(clock.saturating_sub(BACKDATE_SECONDS));
        // A zone that is signed ahead of time is judged as of its start.
        let now = clock.max(inception);
        let lasting = self.validity.unwrap_or(DEFAULT_VALIDITY_SECONDS);
        let expiration = self.expiration.unwrap_or(now.saturating_add(lasting));
        // Signature times are serial numbers: a span of 68 years or more reads as negative.
        if expiration <= inception || expiration - inception > i32::MAX as u32 {
            let (from, until) = (show_time(inception), show_time(expiration));
            return Err(ZoneError::Input(format!(
                "signatures cannot run from {from} to {until}; set --expiration after --inception, by less than 68 years"
            )));
        }
        let seconds = expiration.saturating_sub(now);
        let refresh = self.refresh.unwrap_or(seconds / 4);
        let jitter = self.jitter.unwrap_or(seconds.saturating_sub(refresh) / 3);
        if self.refresh.or(self.jitter).is_some() && refresh.saturating_add(jitter) >= seconds {
            return Err(ZoneError::Input(format!(
                "--refresh ({refresh} s) and --jitter ({jitter} s) take up the whole validity ({seconds} s), so new signatures would be due at once; shorten them"
            )));
        }
        // What the user has asked for holds for old signatures too.
        let latest_inception = self.inception.unwrap_or(now);
        let latest_expiration = self.expiration.or(self.validity).map(|_| expiration);
        let renewal = Renewal { now, refresh, jitter, latest_inception, latest_expiration };
        Ok((Validity { inception, expiration }, renewal))
    }
}

impl Renewal {
    /// Whether the signature's times let it stay. They compare as serial numbers (RFC 4034, 3.1.5).
    pub(super) fn keeps(&self, owner: &[u8], rrsig: &Rrsig) -> bool {
        let ends_too_late = |latest: u32| !rrsig.expired(latest) && rrsig.expiration != latest;
        !rrsig.not_yet_valid(self.latest_inception)
            && !self.latest_expiration.is_some_and(ends_too_late)
            && !rrsig.expired(self.now)
            && rrsig.expiration.wrapping_sub(self.now) > self.lead_seconds(owner, rrsig)
    }

    /// How long before its end a signature is due. Uniform, and the same in every run.
    ///
    /// With the expiration in the hash, each of an RRset's signatures has a life of its own. If all had the same, daily
    /// runs would stay in step: day 160 would renew all that live 16 or 20 days, and day 163 none.
    fn lead_seconds(&self, owner: &[u8], rrsig: &Rrsig) -> u32 {
        let (rtype, expiration) = (rrsig.type_covered.to_int().to_be_bytes(), rrsig.expiration.to_be_bytes());
        let [a, b, c, d, ..] = sha256(&[owner, &rtype, &expiration].concat());
        let share = u64::from(u32::from_be_bytes([a, b, c, d]));
        self.refresh + ((share * u64::from(self.jitter)) >> u32::BITS) as u32
    }

    /// From a signature's making until it is due. It is uniform over this range.
    pub fn life_seconds(&self, validity: Validity) -> Range<u32> {
        let longest = validity.expiration.saturating_sub(self.now) - self.refresh;
        longest - self.jitter..longest
    }
}
