//! The built-in shaper, and the probes that calibrate a link.
//!
//! The two share no model of a link: calibration must be able to prove the shaper wrong.

pub mod calibration;
pub mod shaper;
mod stop;

/// Where `pqdns echo` listens. The shaper impairs this traffic, but neither counts nor logs it.
const PROBE_PORT: u16 = 7007;

/// The first byte of a probe that is a DNS message, which a middlebox inspects like any on port 53.
const PROBE_DNS_MARK: u8 = 0xff;

/// The first bytes of a probe that is meant to overflow a shallow queue. Other probes pass such a queue, so that
/// its drops are not taken for loss, a low MTU or a middlebox.
const PROBE_QUEUE_MARK: [u8; 2] = [3, 0xff];

/// What a middlebox may drop.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Block {
    Tcp,
    IpFragments,
    /// DNS datagrams with a type that has no name.
    UnknownRecords,
    /// DNS datagrams with QR set, beyond one for each query.
    ExtraResponses,
    /// DNS datagrams with QR set, once one has passed between the same ports since the last query.
    AfterFirstReply,
}
