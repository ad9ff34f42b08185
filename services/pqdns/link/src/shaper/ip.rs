//! What IPv4 and IPv6 headers have in common.
//!
//! Of IPv6's extension headers, only Fragment is read.

use std::net::IpAddr;

use etherparse::{IpNumber, Ipv4HeaderSlice, Ipv6HeaderSlice};

pub struct Ip<'a> {
    pub protocol: IpNumber,
    pub destination: IpAddr,
    pub id: u32,
    /// In bytes.
    pub offset: u16,
    pub more_fragments: bool,
    pub header_bytes: usize,
    /// As much of it as there is: an ICMP error quotes only the start.
    pub payload: &'a [u8],
}

impl<'a> Ip<'a> {
    pub fn v4(bytes: &'a [u8]) -> Option<Self> {
        let header = Ipv4HeaderSlice::from_slice(bytes).ok()?;
        let payload = &bytes[header.slice().len()..];
        Some(Self {
            protocol: header.protocol(),
            destination: header.destination_addr().into(),
            id: header.identification().into(),
            offset: header.fragments_offset().value() * 8,
            more_fragments: header.more_fragments(),
            header_bytes: header.slice().len(),
            payload: payload.get(..header.payload_len().ok()?.into()).unwrap_or(payload),
        })
    }

    /// Of the extension headers it reads only Fragment (RFC 8200, 4.5), the one that hosts add unasked.
    pub fn v6(bytes: &'a [u8]) -> Option<Self> {
        let header = Ipv6HeaderSlice::from_slice(bytes).ok()?;
        let payload = &bytes[header.slice().len()..];
        let whole = Self {
            protocol: header.next_header(),
            destination: header.destination_addr().into(),
            id: 0,
            offset: 0,
            more_fragments: false,
            header_bytes: header.slice().len(),
            payload: payload.get(..header.payload_length().into()).unwrap_or(payload),
        };
        if whole.protocol != IpNumber::IPV6_FRAGMENTATION_HEADER {
            return Some(whole);
        }
        let (&[next, _, high, low, id @ ..], payload) = whole.payload.split_first_chunk::<8>()?;
        Some(Self {
            protocol: next.into(),
            id: u32::from_be_bytes(id),
            offset: u16::from_be_bytes([high, low]) & !7,
            more_fragments: low & 1 == 1,
            header_bytes: whole.header_bytes + 8,
            payload,
            ..whole
        })
    }
}
