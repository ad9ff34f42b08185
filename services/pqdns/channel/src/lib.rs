//! The local channel between the resolver and its sidecar.
//!
//! It is a Unix stream socket, so nothing from the network can speak on it. Each frame is a four-byte length
//! and one value. Calls are answered in any order; `id` pairs a reply with its call.

mod socket_file;

use std::io;
use std::net::IpAddr;

use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt};

pub use socket_file::SocketFile;

/// A downloaded key of 4 MiB, with room to spare.
const MAX_FRAME_BYTES: usize = 5 << 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Frame<T> {
    pub id: u64,
    pub body: T,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Call {
    Ask(Ask),
    Download(Download),
    /// Forget estimates, guesses, cookies and connections.
    Reset,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ask {
    /// The client query behind it, as `port/id`.
    pub cause: String,
    /// As zones give it; the sidecar looks it up in the address book.
    pub server: IpAddr,
    /// Further servers of the zone. The sidecar chooses among all, by what it knows of their round trips.
    pub others: Vec<IpAddr>,
    /// With OPT, and with DO unless it asks for a key's chunk. The sidecar chooses the ID and the EDNS size.
    pub query: Bytes,
    pub zone: ZoneFacts,
}

/// An HTTP GET of a public key.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Download {
    pub cause: String,
    /// As the URI or its host's records give it; the sidecar looks it up in the address book.
    pub server: IpAddr,
    /// Whose key it is, in wire form.
    pub zone: Bytes,
    /// For the Host header alone.
    pub authority: String,
    pub path: String,
    pub max_bytes: usize,
    /// Another key will be wanted next.
    pub keep_open: bool,
    /// The web server has another address, which is tried if this one fails.
    pub has_other_servers: bool,
}

/// What the resolver knows of the zone that it asks.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ZoneFacts {
    /// In wire form.
    pub name: Bytes,
    /// Those of its keys that sign data. For DNSKEY, or before its keys are known, those of its DS set.
    /// Empty for an unsigned zone.
    pub algorithms: Vec<u8>,
    /// The data of its *validated* DNSKEY records that hold KEM keys. Left empty when the answer must carry
    /// real signatures.
    pub kem_keys: Vec<Bytes>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    Answer(Answer),
    /// Of a download. One that is over its limit is cut off after one byte too many.
    Body(Bytes),
    Failure(Failure),
    ResetDone,
    /// The sidecar chose this one of an `Ask`'s other servers.
    FromOther(IpAddr, Result<Answer, Failure>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// The server's whole answer. Its question is the query's; its ID is not.
    pub message: Bytes,
    /// Present if the query carried a ciphertext. It serves this one answer.
    pub mac_key: Option<MacKey>,
}

/// An RRSIG with this algorithm and key tag holds a MAC in place of a signature.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MacKey {
    /// The KEM's number, which also settles the hash.
    pub algorithm: u8,
    pub key_tag: u16,
    pub key: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Failure {
    #[error("the address is outside the testbed")]
    OutsideAddressBook,
    /// The sidecar has already retried as far as its settings allow.
    #[error("{0}")]
    NoAnswer(String),
}

pub fn encode<T: Serialize>(frame: &Frame<T>) -> io::Result<Vec<u8>> {
    let mut bytes = postcard::to_extend(frame, vec![0; 4]).map_err(io::Error::other)?;
    let length = within_limit(bytes.len() - 4)? as u32;
    bytes[..4].copy_from_slice(&length.to_be_bytes());
    Ok(bytes)
}

/// Not safe to cancel: give it a task of its own.
pub async fn read<T: DeserializeOwned>(reader: &mut (impl AsyncRead + Unpin)) -> io::Result<Frame<T>> {
    let mut bytes = vec![0; within_limit(reader.read_u32().await? as usize)?];
    reader.read_exact(&mut bytes).await?;
    postcard::from_bytes(&bytes).map_err(|cause| io::Error::new(io::ErrorKind::InvalidData, cause))
}

fn within_limit(length: usize) -> io::Result<usize> {
    if length > MAX_FRAME_BYTES {
        let cause = format!("a frame of {length} bytes is over the channel's limit of {MAX_FRAME_BYTES}");
        return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
    }
    Ok(length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_frame_reads_back() {
        let frame = Frame { id: 9, body: Reply::Failure(Failure::NoAnswer("timeout".into())) };
        assert_eq!(read::<Reply>(&mut &encode(&frame).unwrap()[..]).await.unwrap(), frame);
    }

    #[tokio::test]
    async fn an_oversized_frame_is_refused_unread() {
        let error = read::<Call>(&mut &[0xff; 4][..]).await.unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::InvalidData);
    }
}
