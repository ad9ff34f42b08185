//! libFuzzer targets for the parsers. scripts/fuzz builds and runs them.
//!
//! A target is a few parsers that share a corpus. An input's first byte chooses among them.

#[allow(dead_code, reason = "the conformance suite uses the rest")]
#[path = "../../delivery/tests/conformance/answers.rs"]
mod answers;
mod capture;
mod channel;
mod delivery;
mod driver;
mod heap;
mod input;
mod keys;
mod messages;
mod mtl;
mod online;
mod scratch;
mod zone;

use std::process::ExitCode;
use std::time::Duration;

pub struct Parser {
    name: &'static str,
    /// Inputs to start from, all of which it should accept.
    seeds: fn() -> Vec<Vec<u8>>,
    /// Panics if a property fails. Returns whether the input was accepted.
    check: fn(&[u8]) -> bool,
}

pub struct Target {
    name: &'static str,
    /// The most that one input may take, what the check itself holds included.
    max_heap_bytes: usize,
    parsers: &'static [Parser],
}

const TARGETS: [Target; 8] = [
    Target {
        name: "zone",
        max_heap_bytes: 64 << 20,
        parsers: &[zone::UNSIGNED, zone::SIGNED, zone::ROUND_TRIP, zone::ON_THREADS],
    },
    Target { name: "rrfrag", max_heap_bytes: 32 << 20, parsers: &[delivery::ARRF] },
    Target { name: "qbf", max_heap_bytes: 32 << 20, parsers: &[delivery::QBF, delivery::MESSAGE_FRAGMENTS] },
    Target {
        name: "parity",
        max_heap_bytes: 32 << 20,
        parsers: &[delivery::PARITY, online::COMPACT, messages::QUIC_STREAM],
    },
    Target { name: "sl-dnssec", max_heap_bytes: 32 << 20, parsers: &[delivery::SL_DNSSEC] },
    Target {
        name: "mtl",
        max_heap_bytes: 8 << 20,
        parsers: &[mtl::SIGNATURE, mtl::ANSWERS, keys::CHUNKS, keys::FILES],
    },
    Target { name: "channel", max_heap_bytes: 8 << 20, parsers: &[channel::FRAMES, messages::MESSAGE] },
    Target { name: "pcap", max_heap_bytes: 8 << 20, parsers: &[capture::CAPTURE, capture::QUERY_FILE] },
];

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().collect();
    if let [program, name, folder, seconds, flags @ ..] = &arguments[..]
        && let Some(target) = TARGETS.iter().find(|target| target.name == name)
        && let Ok(seconds) = seconds.parse()
    {
        scratch::keep_in(folder.as_ref());
        return driver::run(target, Duration::from_secs(seconds), program, flags);
    }
    let names = TARGETS.map(|target| target.name).join("|");
    eprintln!("usage: pqdns-fuzz {names} FOLDER CPU_SECONDS [libFuzzer's arguments]");
    ExitCode::from(2)
}
