//! The requests of one exchange that await a reply: window, timers and retransmission.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use bytes::Bytes;
use pqdns_wire::Message;

use super::{Action, Peer};
use crate::{STATE_LIFE, Settings, cookie};

/// Nothing is sent again once the responder may have dropped its snapshot: a new one could differ.
const PATIENCE: Duration = STATE_LIFE.saturating_sub(Duration::from_secs(2));

/// Datagrams that one reply answers.
struct Request {
    key: usize,
    label: String,
    messages: Vec<Message>,
}

struct Sent {
    request: Request,
    /// The COOKIE option that it carries. Kept, so that a retransmission is identical.
    cookie: Option<Bytes>,
    first_at: Instant,
    last_at: Instant,
    retransmissions: u32,
    /// Some of its reply has come, and has been timed.
    is_heard: bool,
}

pub(crate) struct Flight {
    pub window: usize,
    limit: usize,
    queued: VecDeque<Request>,
    sent: Vec<Sent>,
    /// Timers run from the latest reply, so that a slow link that is still delivering causes no retransmission.
    progress_at: Instant,
    /// The responder's state was refreshed no earlier than this.
    refreshed_at: Instant,
    /// The label of the request that the latest reply answered.
    pub last_answered: Option<String>,
}

impl Flight {
    pub fn new(window: usize, limit: usize, now: Instant) -> Self {
        let (queued, sent) = (VecDeque::new(), Vec::new());
        Self { window, limit, queued, sent, progress_at: now, refreshed_at: now, last_answered: None }
    }

    pub fn ask(&mut self, key: usize, label: String, messages: Vec<Message>) {
        self.queued.push_back(Request { key, label, messages });
    }

    pub fn awaits(&self, key: usize) -> bool {
        self.sent.iter().any(|sent| sent.request.key == key)
    }

    pub fn is_idle(&self) -> bool {
        self.sent.is_empty() && self.queued.is_empty()
    }

    pub fn cancel_from(&mut self, key: usize) {
        self.queued.retain(|request| request.key < key);
        self.sent.retain(|sent| sent.request.key < key);
    }

    pub fn answered(&mut self, key: usize, peer: &mut Peer, now: Instant) {
        let Some(index) = self.sent.iter().position(|sent| sent.request.key == key) else { return };
        let mut sent = self.sent.remove(index);
        sent.hear(peer, now);
        self.progress_at = now;
        self.refreshed_at = self.refreshed_at.max(sent.first_at);
        self.last_answered = Some(sent.request.label);
    }

    /// One of several datagrams that answer a request has come. The request is repeated if they stop coming.
    pub fn answered_in_part(&mut self, key: usize, part: &str, peer: &mut Peer, now: Instant) {
        let Some(sent) = self.sent.iter_mut().find(|sent| sent.request.key == key) else { return };
        sent.hear(peer, now);
        self.progress_at = now;
        self.last_answered = Some(format!("{}, {part}", sent.request.label));
    }

    /// Sends what the window has room for.
    pub fn launch(
        &mut self,
        cookie: Option<&Bytes>,
        now: Instant,
        out: &mut VecDeque<Action>,
    ) -> Result<(), String> {
        while self.sent.len() < self.window
            && let Some(request) = self.queued.pop_front()
        {
            let sent = Sent {
                request,
                cookie: cookie.cloned(),
                first_at: now,
                last_at: now,
                retransmissions: 0,
                is_heard: false,
            };
            sent.transmit(self.limit, false, out)?;
            self.sent.push(sent);
        }
        Ok(())
    }

    pub fn deadline(&self, settings: &Settings, peer: &Peer) -> Option<Instant> {
        self.sent.iter().map(|sent| sent.deadline(self.progress_at, settings, peer)).min()
    }

    /// Sends again what is overdue.
    pub fn expire(
        &mut self,
        settings: &Settings,
        peer: &Peer,
        now: Instant,
        out: &mut VecDeque<Action>,
    ) -> Result<(), String> {
        for sent in self.sent.iter_mut().filter(|sent| sent.deadline(self.progress_at, settings, peer) <= now)
        {
            let label = &sent.request.label;
            if sent.retransmissions >= settings.retries {
                return Err(format!("no reply over UDP to the {label} after {} retries", settings.retries));
            }
            if now - self.refreshed_at > PATIENCE {
                return Err(format!("no reply over UDP to the {label} within {} s", PATIENCE.as_secs()));
            }
            sent.note_attempt(now);
            sent.transmit(self.limit, true, out)?;
        }
        Ok(())
    }

    /// After BADCOOKIE: sends again whatever carried another cookie (RFC 7873, 5.3).
    pub fn renew_cookie(
        &mut self,
        cookie: &Bytes,
        now: Instant,
        out: &mut VecDeque<Action>,
    ) -> Result<(), String> {
        for sent in self.sent.iter_mut().filter(|sent| sent.cookie.as_ref() != Some(cookie)) {
            sent.cookie = Some(cookie.clone());
            sent.note_attempt(now);
            sent.transmit(self.limit, false, out)?;
        }
        Ok(())
    }
}

impl Sent {
    fn hear(&mut self, peer: &mut Peer, now: Instant) {
        match (std::mem::replace(&mut self.is_heard, true), self.retransmissions) {
            (true, _) => {}
            (false, 0) => peer.timer.measured(self.first_at, now),
            (false, _) => peer.timer.bounded(self.first_at, now),
        }
    }

    fn deadline(&self, progress_at: Instant, settings: &Settings, peer: &Peer) -> Instant {
        let wait = settings.retransmit_timer.unwrap_or_else(|| peer.timer.wait(self.retransmissions));
        self.last_at.max(progress_at) + wait
    }

    fn note_attempt(&mut self, now: Instant) {
        self.retransmissions += 1;
        self.last_at = now;
    }

    fn transmit(&self, limit: usize, repeated: bool, out: &mut VecDeque<Action>) -> Result<(), String> {
        let Request { label, messages, .. } = &self.request;
        let has_server_cookie = self.cookie.as_ref().is_some_and(|both| both.len() > cookie::CLIENT_BYTES);
        for (index, message) in messages.iter().enumerate() {
            let mut message = message.clone();
            cookie::set(&mut message, self.cookie.as_ref());
            let bytes = message.encode(false).ok().filter(|bytes| bytes.len() <= limit);
            let bytes = bytes.ok_or_else(|| format!("the {label} does not fit {limit} bytes"))?.into();
            let label = match messages.len() {
                1 => label.clone(),
                count => format!("{label}, part {} of {count}", index + 1),
            };
            out.push_back(Action::Datagram { bytes, label, repeated, has_server_cookie });
        }
        Ok(())
    }
}
