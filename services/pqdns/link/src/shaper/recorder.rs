//! The packet log and the pcap.
//!
//! The log has a row per IP packet, calibration probes aside, in the order in which their fates became known.
//!
//! - `direction` is `request` from the asker, and `reply` from the server.
//! - `entered_ns` is when the sender's kernel handed the packet over. `left_ns` is when it was passed on:
//!   empty if it was not, and equal to `entered_ns` for an observer.
//! - `bytes` includes the Ethernet header. `payload_bytes` is what follows the UDP or TCP header.
//! - The ports are also given for later IP fragments and, from the packet that it quotes, for an ICMP error.
//! - `tcp_flags` has letters of `FSRPA`. `fragment_offset` is in bytes, and empty if not fragmented.
//! - `copy` is 1 for a copy that the link made.
//! - A pod's or an observer's log adds `digest`, which is the same for a packet at both ends of a link.
//! - `payload_heads` adds `payload_head`: a TCP segment's payload, or a datagram's start, in hexadecimal.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use pqdns_timing::{Context, Error, SECOND};

use super::config::Config;
use super::impairment::Fate;
use super::lane::{Lane, Transit};
use super::packet::{Direction, digest};

const LOG_HEADER: &str = "link,direction,entered_ns,left_ns,fate,bytes,payload_bytes,protocol,destination,\
                          asker_port,server_port,tcp_flags,tcp_seq,tcp_ack,fragment_offset,dns_id,copy";

/// A DNS header and the longest question.
const HEAD_BYTES: usize = 12 + 255 + 4;
const HEX: &[u8; 16] = b"0123456789abcdef";

/// Nanosecond magic, version 2.4, two unused words, snapshot length, Ethernet (draft-ietf-opsawg-pcap).
const PCAP_HEADER: [u32; 6] = [0xa1b2_3c4d, 0x0004_0002, 0, 0, 262_144, 1];

/// Small enough that writing it out delays a frame by only tens of microseconds.
const BUFFER_BYTES: usize = 32 << 10;

struct Output {
    path: PathBuf,
    file: BufWriter<File>,
}

impl Output {
    fn create(path: &Path, header: &[u8]) -> Result<Self, Error> {
        let file = File::create(path).context(path.display())?;
        let mut output = Self { path: path.into(), file: BufWriter::with_capacity(BUFFER_BYTES, file) };
        output.write(|file| file.write_all(header))?;
        Ok(output)
    }

    fn write(&mut self, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> Result<(), Error> {
        write(&mut self.file).context(self.path.display())
    }
}

/// A line of CSV, each field with a comma after it. `write!` would cost as much as relaying the frame.
#[derive(Default)]
struct Row(Vec<u8>);

impl Row {
    fn text(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.0.extend_from_slice(text.as_ref());
        self.0.push(b',');
        self
    }

    /// Empty when there is no value.
    fn number(&mut self, value: Option<impl itoa::Integer>) -> &mut Self {
        let mut digits = itoa::Buffer::new();
        self.text(value.map_or("", |value| digits.format(value)))
    }

    fn end(&mut self) -> &[u8] {
        self.0.pop();
        self.0.push(b'\n');
        &self.0
    }
}

pub struct Recorder {
    log: Option<Output>,
    pcap: Option<Output>,
    digests: bool,
    payload_heads: bool,
    row: Row,
    /// The last request's and the last reply's, with its text.
    destinations: [(Option<IpAddr>, String); 2],
}

impl Recorder {
    pub fn create(config: &Config) -> Result<Self, Error> {
        let create = |path: &Option<PathBuf>, header| path.as_ref().map(|path| Output::create(path, header));
        let pcap_header = PCAP_HEADER.map(u32::to_le_bytes);
        // On a cluster, the logs of a link's two ends are joined by it.
        let digests = config.observe || config.pod.is_some();
        let digest = if digests { ",digest" } else { "" };
        let payload_head = if config.payload_heads { ",payload_head" } else { "" };
        let log_header = format!("{LOG_HEADER}{digest}{payload_head}\n");
        Ok(Self {
            row: Row::default(),
            destinations: Default::default(),
            digests,
            payload_heads: config.payload_heads,
            log: create(&config.packet_log, log_header.as_bytes()).transpose()?,
            pcap: create(&config.pcap, pcap_header.as_flattened()).transpose()?,
        })
    }

    pub fn log(
        &mut self,
        lane: &Lane,
        transit: &Transit,
        fate: Fate,
        entered_ns: i64,
        left_ns: Option<i64>,
    ) -> Result<(), Error> {
        let Some(log) = &mut self.log else { return Ok(()) };
        let packet = &transit.packet;
        let (source, destination) = packet.ports.map(|ports| (ports.source, ports.destination)).unzip();
        let (direction, asker_port, server_port) = match lane.direction {
            Direction::Request => ("request", source, destination),
            Direction::Reply => ("reply", destination, source),
        };
        let protocol: &str = packet.protocol.into();
        let shown = &mut self.destinations[usize::from(lane.direction == Direction::Reply)];
        if shown.0 != packet.destination {
            *shown = (packet.destination, packet.destination.map_or(String::new(), |to| to.to_string()));
        }
        let row = &mut self.row;
        row.0.clear();
        row.text(&lane.link).text(direction).number(Some(entered_ns)).number(left_ns).text(fate.name());
        row.number(Some(transit.frame.len())).number(Some(packet.payload_bytes)).text(protocol);
        row.text(&shown.1).number(asker_port).number(server_port);
        if let Some(tcp) = packet.tcp {
            row.0.extend(b"FSRPA".iter().zip(tcp.flags).filter_map(|(&letter, set)| set.then_some(letter)));
        }
        let (seq, ack) = packet.tcp.map(|tcp| (tcp.seq, tcp.ack)).unzip();
        row.text("").number(seq).number(ack).number(packet.fragment_offset).number(packet.dns_id);
        row.number(transit.is_copy.then_some(1));
        if self.digests {
            row.text(format!("{:016x}", digest(&transit.frame)));
        }
        if self.payload_heads {
            // A message may start anywhere in a segment.
            let length = if packet.tcp.is_some() { usize::MAX } else { HEAD_BYTES };
            let head = packet.payload(&transit.frame).iter().take(length);
            row.0.extend(head.flat_map(|byte| [byte >> 4, byte & 15]).map(|digit| HEX[usize::from(digit)]));
            row.text("");
        }
        log.write(|file| file.write_all(row.end()))
    }

    pub fn capture(&mut self, frame: &[u8], unix_ns: i64) -> Result<(), Error> {
        let Some(pcap) = &mut self.pcap else { return Ok(()) };
        let length = frame.len() as u32;
        let header = [(unix_ns / SECOND) as u32, (unix_ns % SECOND) as u32, length, length];
        pcap.write(|file| {
            file.write_all(header.map(u32::to_le_bytes).as_flattened())?;
            file.write_all(frame)
        })
    }

    pub fn flush(&mut self) -> Result<(), Error> {
        self.log.iter_mut().chain(&mut self.pcap).try_for_each(|output| output.write(Write::flush))
    }
}
