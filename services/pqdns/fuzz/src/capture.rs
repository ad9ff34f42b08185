//! What the client takes its queries from: packet captures and query files.

use etherparse::PacketBuilder;
use pqdns_client::{Capture, Column, Workload};
use pqdns_timing::Error;
use pqdns_wire::{Message, Question, Rcode, Rtype, parse_name, show_name};

use crate::answers::name;
use crate::{Parser, input, scratch};

pub const CAPTURE: Parser = Parser { name: "capture", seeds: capture_seeds, check: gives_queries_in_order };
pub const QUERY_FILE: Parser = Parser {
    name: "query-file",
    seeds: || {
        ["\u{feff}a.test A\r\n; note\n\\001\\..b TYPE28 # note\n", "a A 0\n. NS 7\n"].map(Vec::from).into()
    },
    check: gives_names_that_read_back,
};

const LIMIT: usize = 4;

/// A query over UDP, its NXDOMAIN, and a query over TCP and IPv6.
fn packets() -> [Vec<u8>; 3] {
    let mut query = Message::query(7, Question::new(name("www.Example."), Rtype::A));
    let iterative = query.encode(false).unwrap();
    query.header.set_rd(true);
    let mut packets = [const { Vec::new() }; 3];
    let udp = |from, to| PacketBuilder::ipv4([192, 0, 2, 1], [192, 0, 2, 2], 64).udp(from, to);
    udp(1024, 53).write(&mut packets[0], &query.encode(false).unwrap()).unwrap();
    udp(53, 1024).write(&mut packets[1], &query.reply(Rcode::NXDOMAIN).encode(false).unwrap()).unwrap();
    let framed = [&(iterative.len() as u16).to_be_bytes(), &iterative[..]].concat();
    let tcp = PacketBuilder::ipv6([1; 16], [2; 16], 64).tcp(1024, 53, 1, 512);
    tcp.write(&mut packets[2], &framed).unwrap();
    packets
}

fn capture_seeds() -> Vec<Vec<u8>> {
    // The link type, its header's length, and where that has the EtherType.
    let links = [(1, 14, 12), (0, 4, 0), (101, 0, 0), (113, 16, 14), (276, 20, 0)];
    let mut seeds = Vec::new();
    for (link_type, header_bytes, type_at) in links {
        let frames = packets().map(|packet| {
            let mut header = [0; 20];
            header[type_at..][..2].copy_from_slice(if packet[0] >> 4 == 4 { b"\x08\0" } else { b"\x86\xdd" });
            [&header[..header_bytes], &packet].concat()
        });
        for order in [u32::to_le_bytes, u32::to_be_bytes] {
            seeds.extend([pcap(order, link_type, &frames), pcapng(order, link_type, &frames)]);
        }
    }
    seeds.push(input::gzip(&seeds[0]));
    seeds
}

type Order = fn(u32) -> [u8; 4];

fn words(order: Order, words: &[u32]) -> Vec<u8> {
    words.iter().copied().flat_map(order).collect()
}

/// The word that is written as these two halves, in turn.
fn halves(order: Order, first: u32, second: u32) -> u32 {
    if order(1)[0] == 1 { second << 16 | first } else { first << 16 | second }
}

fn pcap(order: Order, link_type: u32, frames: &[Vec<u8>]) -> Vec<u8> {
    let mut file = words(order, &[0xa1b2_c3d4, halves(order, 2, 4), 0, 0, 65_535, link_type]);
    for (frame, second) in frames.iter().zip(1..) {
        file.extend(words(order, &[second, 500, frame.len() as u32, frame.len() as u32]));
        file.extend(frame);
    }
    file
}

fn pcapng(order: Order, link_type: u32, frames: &[Vec<u8>]) -> Vec<u8> {
    let block = |kind: u32, fields: &[u32], data: &[u8]| {
        let mut body = [&words(order, fields), data].concat();
        body.resize(body.len().next_multiple_of(4), 0);
        let length = body.len() as u32 + 12;
        [words(order, &[kind, length]), body, words(order, &[length])].concat()
    };
    let mut file = block(0x0a0d_0d0a, &[0x1a2b_3c4d, halves(order, 1, 0), u32::MAX, u32::MAX], &[]);
    // With options for the clock's resolution and offset.
    let options = [halves(order, 9, 1), 0x0900_0009, halves(order, 14, 8), 1, 1, 0];
    file.extend(block(1, &[&[halves(order, link_type, 0), 65_535][..], &options].concat(), &[]));
    for (frame, tick) in frames.iter().zip(1..) {
        file.extend(block(6, &[0, 1, tick, frame.len() as u32, frame.len() as u32], frame));
    }
    file.extend(block(3, &[frames[0].len() as u32], &frames[0]));
    file
}

fn unless_refused<T>(result: Result<T, Error>) -> Option<T> {
    let check = |error: &Error| match error {
        Error::BadInput(refusal) => scratch::assert_names_file(refusal),
        Error::Failed(_) => panic!("the input is not blamed: {error}"),
    };
    result.inspect_err(check).ok()
}

fn gives_queries_in_order(bytes: &[u8]) -> bool {
    let Some(capture) = unless_refused(Capture::read(&scratch::file("capture", bytes), LIMIT)) else {
        return false;
    };
    let printed = serde_json::to_value(capture).unwrap();
    let queries = printed["queries"].as_array().unwrap();
    assert!(queries.len() <= LIMIT && queries[0]["at_us"] == 0);
    assert!(queries.is_sorted_by_key(|query| query["at_us"].as_u64()));
    for text in queries.iter().map(|query| query["name"].as_str().unwrap()) {
        assert_eq!(show_name(&parse_name(text).unwrap()), text);
    }
    true
}

fn gives_names_that_read_back(bytes: &[u8]) -> bool {
    let path = scratch::file("queries", bytes);
    let workloads = [Column::None, Column::Time, Column::Count]
        .map(|column| unless_refused(Workload::read(&path, column)));
    for (Question { name, .. }, _) in workloads.iter().flatten().flat_map(Workload::counted) {
        assert_eq!(parse_name(&show_name(name)).unwrap().as_slice(), name.as_slice());
    }
    workloads.iter().any(Option::is_some)
}
