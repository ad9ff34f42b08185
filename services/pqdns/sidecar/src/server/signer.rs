//! The thread that signs answers, so that a slow algorithm holds up nothing but the answers that wait for it.
//!
//! The sidecar's own thread queues the work and counts. The two share only the keys, which never change.

use std::cell::RefCell;
use std::io;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, TrySendError, sync_channel};
use std::time::{Duration, Instant, SystemTime};

use bytes::Bytes;
use pqdns_delivery::{OnlineKeys, Unsigned};
use serde::Serialize;
use tokio::sync::oneshot;

/// An answer that has waited this long is not signed: a client gives up after 5 s.
const MAX_WAIT: Duration = Duration::from_secs(2);
const MAX_WAITING: usize = 1024;
const OVERLOADED: &str = "the online signer is overloaded";

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub(crate) struct SignerCounters {
    /// Answers that became SERVFAIL, because the signer was too far behind.
    pub signer_overloads: u64,
    /// RRSIGs on data that were passed on as they came, because the sidecar lacks their key.
    pub signatures_without_key: u64,
}

struct Job {
    answer: Unsigned,
    queued_at: Instant,
    /// `Err` gives back an answer that waited too long.
    signed: oneshot::Sender<Result<Option<Bytes>, Unsigned>>,
}

pub(crate) struct Signer {
    keys: Arc<OnlineKeys>,
    jobs: SyncSender<Job>,
    counters: RefCell<SignerCounters>,
}

impl Signer {
    pub fn start(keys: OnlineKeys) -> io::Result<Rc<Self>> {
        let (keys, (jobs, waiting)) = (Arc::new(keys), sync_channel(MAX_WAITING));
        let shared = keys.clone();
        std::thread::Builder::new().name("signer".into()).spawn(move || {
            for Job { answer, queued_at, signed } in waiting {
                let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as u32;
                let in_time = queued_at.elapsed() < MAX_WAIT;
                // It fails only if the sidecar is stopping.
                let _ = signed.send(if in_time { Ok(shared.sign(&answer, now)) } else { Err(answer) });
            }
        })?;
        Ok(Rc::new(Self { keys, jobs, counters: RefCell::default() }))
    }

    pub fn counters(&self) -> SignerCounters {
        *self.counters.borrow()
    }

    /// Calls `done` with what to deliver in place of the name server's answer.
    pub fn sign(self: Rc<Self>, answer: Option<Bytes>, done: impl FnOnce(Option<Bytes>) + 'static) {
        tokio::task::spawn_local(async move { done(self.signed(answer).await) });
    }

    async fn signed(&self, bytes: Option<Bytes>) -> Option<Bytes> {
        let answer = self.keys.read(bytes?)?;
        self.counters.borrow_mut().signatures_without_key += answer.foreign as u64;
        if answer.ours == 0 {
            return Some(answer.into_bytes());
        }
        let (signed, outcome) = oneshot::channel();
        let outcome = match self.jobs.try_send(Job { answer, queued_at: Instant::now(), signed }) {
            Ok(()) => outcome.await.ok()?,
            Err(TrySendError::Full(job) | TrySendError::Disconnected(job)) => Err(job.answer),
        };
        outcome.unwrap_or_else(|answer| {
            self.counters.borrow_mut().signer_overloads += 1;
            answer.refusal(OVERLOADED)
        })
    }
}
