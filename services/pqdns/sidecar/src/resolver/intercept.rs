//! Stands in for every server of the address book, so that a stock resolver needs no change.
//!
//! The host must own the book's addresses. A stock resolver repeats a query when its own timer runs out, and asks
//! again over TCP when an answer is too large for it. Neither may cost a second exchange with the real server.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use bytes::Bytes;
use pqdns_channel::SocketFile;
use pqdns_wire::{DNS_PORT, Edns, Message};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::sync::OnceCell;
use tokio::task::spawn_local;

use super::upstream::Upstream;
use super::{Route, forwarder};
use crate::transport::FrontCounters;

/// How long an answer that was truncated waits for the query over TCP, which comes from this very host.
const HOLD: Duration = Duration::from_secs(1);
const MAX_COMMAND_BYTES: u64 = 64;
const SETTLE_LOOK_EVERY: Duration = Duration::from_millis(5);

/// The server, and the query without what differs between attempts: its ID and its EDNS size and options.
type Key = (SocketAddr, Vec<u8>);
type Slot = Rc<OnceCell<Result<Bytes, String>>>;

/// Exchanges under way, and answers that wait for TCP.
#[derive(Default)]
pub(super) struct Shared(RefCell<HashMap<Key, Slot>>);

impl Shared {
    /// `udp_limit` is the largest answer that the asker takes, if it asks over UDP.
    pub async fn answer(
        self: &Rc<Self>,
        host: SocketAddr,
        query: &Message,
        udp_limit: Option<usize>,
        exchange: impl Future<Output = Result<Bytes, String>>,
    ) -> Result<Bytes, String> {
        let key = (host, essence(query)?);
        let usable = |slot: &Slot| !slot.initialized() || udp_limit.is_none();
        let slot = self.0.borrow().get(&key).cloned().filter(usable).unwrap_or_default();
        self.0.borrow_mut().insert(key.clone(), slot.clone());
        let result = slot.get_or_init(|| exchange).await.clone();
        if result.as_ref().is_ok_and(|answer| udp_limit.is_some_and(|limit| answer.len() > limit)) {
            self.0.borrow_mut().insert(key.clone(), slot.clone());
            let shared = self.clone();
            spawn_local(async move {
                tokio::time::sleep(HOLD).await;
                shared.forget(&key, &slot);
            });
        } else {
            self.forget(&key, &slot);
        }
        result
    }

    fn forget(&self, key: &Key, slot: &Slot) {
        let mut slots = self.0.borrow_mut();
        if slots.get(key).is_some_and(|current| Rc::ptr_eq(current, slot)) {
            slots.remove(key);
        }
    }
}

fn essence(query: &Message) -> Result<Vec<u8>, String> {
    let mut query = query.clone();
    let edns = query.edns().map_err(|cause| cause.to_string())?;
    query.header.set_id(0);
    query.set_edns(edns.map(|edns| Edns::new(0, edns.dnssec_ok)).as_ref());
    query.encode(false).map_err(|cause| cause.to_string())
}

pub(super) fn listen(
    control: PathBuf,
    book: HashMap<IpAddr, Route>,
    upstream: &Rc<Upstream>,
) -> io::Result<(SocketFile, Vec<Rc<FrontCounters>>)> {
    let shared = Rc::new(Shared::default());
    let stand_in = |(address, route)| {
        forwarder::listen(SocketAddr::new(address, DNS_PORT), route, upstream.clone(), Some(shared.clone()))
    };
    let fronts = book.into_iter().map(stand_in).collect::<io::Result<_>>()?;
    let upstream = upstream.clone();
    let file = SocketFile::serve(control, move |stream| obey(stream, upstream.clone(), shared.clone()))?;
    Ok((file.private()?, fronts))
}

/// Anything but `flush all` or `settle` ends the connection.
async fn obey(stream: UnixStream, upstream: Rc<Upstream>, shared: Rc<Shared>) {
    let (mut stream, mut line) = (BufReader::new(stream), String::new());
    while (&mut stream).take(MAX_COMMAND_BYTES).read_line(&mut line).await.is_ok() {
        match std::mem::take(&mut line).as_str() {
            "flush all\n" => {
                upstream.reset();
                shared.0.borrow_mut().clear();
                // Idle connections close before the caller goes on.
                tokio::task::yield_now().await;
            }
            "settle\n" => {
                while !upstream.is_idle() {
                    tokio::time::sleep(SETTLE_LOOK_EVERY).await;
                }
            }
            _ => return,
        }
        if stream.write_all(b"ok\n").await.is_err() {
            return;
        }
    }
}
