//! The requests of one exchange that await a reply: window, timers and retransmission.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use bytes::Bytes;
use pqdns_wire::Message;

use super::Action;
use super::timers::Timer;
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
    wait: Duration,
    timeouts: u32,
    /// It left more than once under one ID, so a reply tells no round trip (Karn's rule).
    is_ambiguous: bool,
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
    /// How often all requests have timed out. None once the server has been heard.
    silences: Option<u32>,
}

pub(crate) enum Expiry {
    /// What was overdue has been sent again.
    Repeated,
    /// The server has not been heard, for the time that this counts.
    Silence(u32),
    /// Nothing more may be sent, for this reason.
    Exhausted(String),
}

impl Flight {
    pub fn new(window: usize, limit: usize, silences: u32, now: Instant) -> Self {
        let (queued, sent, silences) = (VecDeque::new(), Vec::new(), Some(silences));
        Self {
            window,
            limit,
            queued,
            sent,
            progress_at: now,
            refreshed_at: now,
            last_answered: None,
            silences,
        }
    }

    /// Drops all requests, for the exchange to begin again under a new ID.
    pub fn clear(&mut self, silences: u32) {
        self.queued.clear();
        self.sent.clear();
        self.silences = Some(silences);
    }

    pub fn silences(&self) -> Option<u32> {
        self.silences
    }

    pub fn ask(&mut self, key: usize, label: String, messages: Vec<Message>) {
        self.queued.push_back(Request { key, label, messages });
    }

    pub fn awaits(&self, key: usize) -> bool {
        self.sent.iter().any(|sent| sent.request.key == key)
    }

    pub fn timeouts_of(&self, key: usize) -> u32 {
        self.sent.iter().find(|sent| sent.request.key == key).map_or(0, |sent| sent.timeouts)
    }

    pub fn is_idle(&self) -> bool {
        self.sent.is_empty() && self.queued.is_empty()
    }

    pub fn cancel_from(&mut self, key: usize) {
        self.queued.retain(|request| request.key < key);
        self.sent.retain(|sent| sent.request.key < key);
    }

    pub fn answered(&mut self, key: usize, timer: &mut dyn Timer, now: Instant) {
        let Some(index) = self.sent.iter().position(|sent| sent.request.key == key) else { return };
        let mut sent = self.sent.remove(index);
        sent.hear(timer, now);
        (self.progress_at, self.silences) = (now, None);
        self.refreshed_at = self.refreshed_at.max(sent.first_at);
        self.last_answered = Some(sent.request.label);
    }

    /// One of several datagrams that answer a request has come. The request is repeated if they stop coming.
    pub fn answered_in_part(&mut self, key: usize, part: &str, timer: &mut dyn Timer, now: Instant) {
        let Some(sent) = self.sent.iter_mut().find(|sent| sent.request.key == key) else { return };
        sent.hear(timer, now);
        (self.progress_at, self.silences) = (now, None);
        self.last_answered = Some(format!("{}, {part}", sent.request.label));
    }

    /// Sends what the window has room for.
    pub fn launch(
        &mut self,
        cookie: Option<&Bytes>,
        settings: &Settings,
        timer: &dyn Timer,
        now: Instant,
        out: &mut VecDeque<Action>,
    ) -> Result<(), String> {
        let timeouts = self.silences.unwrap_or(0);
        while self.sent.len() < self.window
            && let Some(request) = self.queued.pop_front()
        {
            let sent = Sent {
                request,
                cookie: cookie.cloned(),
                first_at: now,
                last_at: now,
                wait: settings.wait(timer, timeouts),
                timeouts,
                is_ambiguous: false,
                is_heard: false,
            };
            sent.transmit(self.limit, timeouts > 0, out)?;
            self.sent.push(sent);
        }
        Ok(())
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.sent.iter().map(|sent| sent.deadline(self.progress_at)).min()
    }

    /// Sends again what is overdue. With `reports_silence`, a server that has not been heard is left to the caller.
    pub fn expire(
        &mut self,
        settings: &Settings,
        timer: &mut dyn Timer,
        reports_silence: bool,
        now: Instant,
        out: &mut VecDeque<Action>,
    ) -> Expiry {
        let overdue = self.sent.iter_mut().filter(|sent| sent.deadline(self.progress_at) <= now);
        for (place, sent) in overdue.enumerate() {
            sent.timeouts += 1;
            // Requests that time out together are one event.
            if place == 0 {
                timer.timed_out(sent.timeouts, sent.wait);
            }
            if self.silences.is_some() {
                self.silences = Some(sent.timeouts);
            }
            let no_reply = format!("no reply over UDP to the {}", sent.request.label);
            if sent.timeouts > settings.retries {
                return Expiry::Exhausted(format!("{no_reply} after {} retries", settings.retries));
            }
            if now - self.refreshed_at > PATIENCE {
                return Expiry::Exhausted(format!("{no_reply} within {} s", PATIENCE.as_secs()));
            }
            if let Some(silences) = self.silences.filter(|_| reports_silence) {
                return Expiry::Silence(silences);
            }
            (sent.wait, sent.is_ambiguous, sent.last_at) = (settings.wait(timer, sent.timeouts), true, now);
            if let Err(reason) = sent.transmit(self.limit, true, out) {
                return Expiry::Exhausted(reason);
            }
        }
        Expiry::Repeated
    }

    /// After BADCOOKIE: sends again whatever carried another cookie (RFC 7873, 5.3).
    pub fn renew_cookie(
        &mut self,
        cookie: &Bytes,
        now: Instant,
        out: &mut VecDeque<Action>,
    ) -> Result<(), String> {
        self.silences = None;
        for sent in self.sent.iter_mut().filter(|sent| sent.cookie.as_ref() != Some(cookie)) {
            sent.cookie = Some(cookie.clone());
            (sent.is_ambiguous, sent.last_at) = (true, now);
            sent.transmit(self.limit, false, out)?;
        }
        Ok(())
    }
}

impl Sent {
    fn hear(&mut self, timer: &mut dyn Timer, now: Instant) {
        if !std::mem::replace(&mut self.is_heard, true) && !self.is_ambiguous {
            timer.measured(now - self.first_at);
        }
    }

    fn deadline(&self, progress_at: Instant) -> Instant {
        self.last_at.max(progress_at) + self.wait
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
