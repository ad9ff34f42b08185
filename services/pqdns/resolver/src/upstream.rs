//! The resolver's only way to name servers: the sidecar's channel.
//!
//! One task writes frames and one reads them, so a caller that is dropped never leaves half a frame.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::pin::Pin;
use std::rc::Rc;

use pqdns_channel::{Call, Failure, Frame, Reply, encode, read};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::sync::{mpsc, oneshot};
use tokio::task::spawn_local;

pub type PendingReply<'a> = Pin<Box<dyn Future<Output = Reply> + 'a>>;

pub trait Upstream {
    fn call(&self, call: Call) -> PendingReply<'_>;

    /// Whether every call has had its reply, those whose callers gave up included.
    fn is_idle(&self) -> bool;
}

/// `None` once the sidecar has gone.
type Callers = RefCell<Option<HashMap<u64, oneshot::Sender<Reply>>>>;

const QUEUED_FRAMES: usize = 1024;

pub struct Sidecar {
    frames: mpsc::Sender<Vec<u8>>,
    callers: Rc<Callers>,
    next_id: Cell<u64>,
    unanswered: Rc<Cell<usize>>,
}

impl Sidecar {
    /// Needs a `LocalSet`.
    pub async fn connect(socket: &Path) -> io::Result<Self> {
        let (reader, mut writer) = UnixStream::connect(socket).await?.into_split();
        let (frames, mut queue) = mpsc::channel::<Vec<u8>>(QUEUED_FRAMES);
        let (callers, unanswered) = (Rc::new(RefCell::new(Some(HashMap::new()))), Rc::new(Cell::new(0)));
        let sidecar =
            Self { frames, callers: callers.clone(), next_id: Cell::new(0), unanswered: unanswered.clone() };
        spawn_local(async move {
            while let Some(frame) = queue.recv().await
                && writer.write_all(&frame).await.is_ok()
            {}
        });
        spawn_local(async move {
            let mut reader = BufReader::new(reader);
            while let Ok(Frame { id, body }) = read(&mut reader).await {
                unanswered.update(|count| count.saturating_sub(1));
                if let Some(caller) = callers.borrow_mut().as_mut().and_then(|callers| callers.remove(&id)) {
                    caller.send(body).ok();
                }
            }
            callers.take();
            unanswered.set(0);
        });
        Ok(sidecar)
    }

    async fn exchange(&self, body: Call) -> std::result::Result<Reply, String> {
        const GONE: &str = "the channel to the resolver's sidecar is closed";
        let id = self.next_id.replace(self.next_id.get() + 1);
        let frame = encode(&Frame { id, body }).map_err(|cause| cause.to_string())?;
        let (caller, reply) = oneshot::channel();
        self.callers.borrow_mut().as_mut().ok_or(GONE)?.insert(id, caller);
        // Forgets a caller that gave up.
        scopeguard::defer! {
            if let Some(callers) = self.callers.borrow_mut().as_mut() {
                callers.remove(&id);
            }
        }
        self.frames.send(frame).await.map_err(|_| GONE)?;
        self.unanswered.update(|count| count + 1);
        Ok(reply.await.map_err(|_| GONE)?)
    }
}

impl Upstream for Sidecar {
    fn call(&self, call: Call) -> PendingReply<'_> {
        Box::pin(async {
            self.exchange(call).await.unwrap_or_else(|why| Reply::Failure(Failure::NoAnswer(why)))
        })
    }

    fn is_idle(&self) -> bool {
        self.unanswered.get() == 0
    }
}
