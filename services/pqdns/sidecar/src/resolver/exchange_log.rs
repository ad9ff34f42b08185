//! One JSON line per exchange (docs/formats/sidecars.md).
//!
//! The sidecar's thread only collects entries. A second thread formats and writes them, a batch at a time.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::net::SocketAddr;
use std::path::Path;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use pqdns_delivery::LadderUse;
use serde::Serialize;

use crate::daemon::about;
use crate::transport::{Proof, Protocol};

const BATCH_ENTRIES: usize = 1024;
/// If the disk falls this far behind, the sidecar waits: the log must be complete.
const MAX_WAITING_BATCHES: usize = 64;

#[derive(Default, Serialize)]
pub(super) struct Entry {
    pub cause: String,
    pub host: Option<SocketAddr>,
    pub zone: Option<String>,
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub rtype: Option<String>,
    pub delivery: Option<&'static str>,
    pub started_ns: u64,
    pub finished_ns: u64,
    pub failure: Option<String>,
    pub answer_bytes: Option<usize>,
    pub used: bool,
    pub fallback: Option<String>,
    pub ladder: Option<LadderUse>,
    /// When it first sent a cookie that the server had given, if the answer needed one.
    pub cookie_ns: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
    pub retransmissions: u64,
    pub reconnects: u64,
    pub flows: Vec<Flow>,
    pub events: Vec<Event>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Direction {
    Sent,
    Received,
}

#[derive(Serialize)]
pub(super) struct Flow {
    pub protocol: Protocol,
    pub port: u16,
}

#[derive(Serialize)]
pub(super) struct Event {
    pub at_ns: u64,
    pub direction: Direction,
    pub protocol: Protocol,
    pub bytes: usize,
    pub label: String,
}

struct Writer {
    batch: Vec<Entry>,
    batches: SyncSender<Vec<Entry>>,
    thread: JoinHandle<io::Result<()>>,
}

/// Without a file, or once closed, it discards entries.
pub(super) struct ExchangeLog(RefCell<Option<Writer>>);

impl ExchangeLog {
    pub fn create(path: Option<&Path>) -> io::Result<Self> {
        let Some(path) = path else { return Ok(Self(RefCell::new(None))) };
        let place = format!("cannot write {}", path.display());
        let mut file = BufWriter::new(File::create(path).map_err(|cause| about(place.clone(), cause))?);
        let (batches, waiting) = sync_channel::<Vec<Entry>>(MAX_WAITING_BATCHES);
        let write = move |batch: Vec<Entry>| {
            for entry in batch {
                serde_json::to_writer(&mut file, &entry)?;
                file.write_all(b"\n")?;
            }
            file.flush()
        };
        let thread = thread::spawn(move || {
            waiting.into_iter().try_for_each(write).map_err(|cause| about(place, cause))
        });
        Ok(Self(RefCell::new(Some(Writer { batch: Vec::new(), batches, thread }))))
    }

    pub fn add(&self, entry: Entry) {
        let is_full = self.0.borrow_mut().as_mut().is_some_and(|writer| {
            writer.batch.push(entry);
            writer.batch.len() >= BATCH_ENTRIES
        });
        if is_full {
            self.flush();
        }
    }

    pub fn flush(&self) {
        if let Some(writer) = self.0.borrow_mut().as_mut().filter(|writer| !writer.batch.is_empty()) {
            // It fails only if the thread has, which `close` reports.
            let _ = writer.batches.send(std::mem::take(&mut writer.batch));
        }
    }

    pub fn close(&self) -> io::Result<()> {
        self.flush();
        let Some(Writer { batches, thread, .. }) = self.0.take() else { return Ok(()) };
        drop(batches);
        thread.join().map_err(|_| io::Error::other("the exchange log's thread failed"))?
    }
}
