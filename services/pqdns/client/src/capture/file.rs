//! The frames in a pcap or pcapng file.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use pcap_parser::traits::PcapNGPacketBlock;
use pcap_parser::{Block, PcapBlockOwned, PcapError, create_reader};

/// Twice the largest packet that Wireshark writes.
const BUFFER_BYTES: usize = 2 << 20;
/// Unzipped. It bounds the time that a small gzip file can take.
const MAX_BYTES: u64 = 4 << 30;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

pub(super) struct Frame<'a> {
    pub link_type: i32,
    pub bytes: &'a [u8],
    pub at_us: i128,
}

#[derive(Clone, Copy)]
struct Interface {
    link_type: i32,
    ticks_per_second: u64,
    offset_s: i64,
}

pub(super) fn open(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    let mut file = BufReader::new(File::open(path)?);
    Ok(if file.fill_buf()?.starts_with(&GZIP_MAGIC) {
        Box::new(MultiGzDecoder::new(file))
    } else {
        Box::new(file)
    })
}

/// Gives the number of packets, and a warning if the file has no proper end.
pub(super) fn scan(
    mut input: impl Read + Send,
    mut on_frame: impl FnMut(Frame),
) -> Result<(u64, Option<String>), String> {
    // The library tells the formats apart by its first read, which must hold a whole header.
    let mut head = Vec::new();
    (&mut input).take(1 << 16).read_to_end(&mut head).ok();
    let mut reader = create_reader(BUFFER_BYTES, head.as_slice().chain(input))
        .map_err(|_| "this is not a pcap or pcapng file".to_string())?;
    let (mut interfaces, mut bytes, mut packets, mut last_us) = (Vec::<Interface>::new(), 0, 0, 0);
    loop {
        let (length, block) = match reader.next() {
            Ok(found) => found,
            Err(PcapError::Eof) => return Ok((packets, None)),
            Err(PcapError::Incomplete(_)) => match reader.refill() {
                Ok(()) => continue,
                Err(_) => return Ok((packets, Some(format!("it cannot be read after packet {packets}")))),
            },
            Err(PcapError::UnexpectedEof) => {
                return Ok((packets, Some(format!("it is cut short after packet {packets}"))));
            }
            Err(_) => return Err(format!("it is damaged after packet {packets}")),
        };
        let packet = match &block {
            PcapBlockOwned::LegacyHeader(header) => {
                let ticks_per_second = 10u64.pow(if header.is_nanosecond_precision() { 9 } else { 6 });
                // The upper bits describe the frame check sequence.
                let link_type = header.network.0 & 0xffff;
                interfaces = vec![Interface { link_type, ticks_per_second, offset_s: 0 }];
                None
            }
            PcapBlockOwned::Legacy(packet) => {
                let seconds = u64::from(packet.ts_sec) * interfaces[0].ticks_per_second;
                Some((0, Some(seconds + u64::from(packet.ts_usec)), packet.data))
            }
            PcapBlockOwned::NG(Block::SectionHeader(_)) => {
                interfaces.clear();
                None
            }
            PcapBlockOwned::NG(Block::InterfaceDescription(found)) => {
                interfaces.push(Interface {
                    link_type: found.linktype.0,
                    ticks_per_second: found.ts_resolution().ok_or("an interface has no valid clock")?,
                    offset_s: found.ts_offset(),
                });
                None
            }
            PcapBlockOwned::NG(Block::EnhancedPacket(packet)) => {
                let ticks = u64::from(packet.ts_high) << 32 | u64::from(packet.ts_low);
                Some((packet.if_id as usize, Some(ticks), packet.packet_data()))
            }
            PcapBlockOwned::NG(Block::SimplePacket(packet)) => Some((0, None, packet.packet_data())),
            PcapBlockOwned::NG(_) => None,
        };
        if let Some((interface, ticks, frame)) = packet {
            packets += 1;
            let undeclared = || format!("packet {packets} names an interface that it lacks");
            let interface = interfaces.get(interface).ok_or_else(undeclared)?;
            last_us = ticks.map_or(last_us, |ticks| interface.microseconds(ticks));
            on_frame(Frame { link_type: interface.link_type, bytes: frame, at_us: last_us });
        }
        reader.consume(length);
        bytes += length as u64;
        if bytes > MAX_BYTES {
            return Ok((packets, Some(format!("only its first {} GiB are read", MAX_BYTES >> 30))));
        }
    }
}

impl Interface {
    fn microseconds(&self, ticks: u64) -> i128 {
        (i128::from(ticks) * 1_000_000) / i128::from(self.ticks_per_second)
            + i128::from(self.offset_s) * 1_000_000
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endless_capture_is_read_for_4_gib() {
        const MIB: u32 = 1 << 20;
        let words = |words: &[u32]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
        let head = words(&[0xa1b2_c3d4, 0x0004_0002, 0, 0, MIB, 101]);
        let packet = [words(&[0, 0, MIB - 16, MIB - 16]), vec![0; MIB as usize - 16]].concat();
        let ending = scan(head.as_slice().chain(Repeated { all: &packet, rest: &[] }), |_| ());
        assert_eq!(ending, Ok((4096, Some("only its first 4 GiB are read".into()))));
    }

    struct Repeated<'a> {
        all: &'a [u8],
        rest: &'a [u8],
    }

    impl Read for Repeated<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            if self.rest.is_empty() {
                self.rest = self.all;
            }
            self.rest.read(buffer)
        }
    }
}
