//! TLS and QUIC to name servers (RFC 7858, RFC 9250), with RFC 9539's way back to plain DNS.
//!
//! That RFC also asks in the clear while it first tries a server. This does not, as if it had been told beforehand.

use std::str::FromStr;
use std::time::{Duration, Instant};

use crate::asking::{Context, Outcome, Requester, Step};
use crate::packet::Packet;
use crate::{Delivery, SettingError, Timers};

/// How long a server that failed is asked in the clear (RFC 9539, 4.3).
const DAMPING: Duration = Duration::from_secs(86_400);
/// How long a server that has never answered may stay silent. BIND's wait alone is shorter than a lost SYN takes.
const FIRST_WAIT: Duration = Duration::from_secs(3);

/// Of a key exchange or a certificate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cryptography {
    Classical,
    PostQuantum,
}

impl FromStr for Cryptography {
    type Err = SettingError;

    fn from_str(id: &str) -> Result<Self, SettingError> {
        match id {
            "classical" => Ok(Self::Classical),
            "post-quantum" => Ok(Self::PostQuantum),
            _ => Err(SettingError(format!("'{id}' is neither classical nor post-quantum"))),
        }
    }
}

/// How the last attempt at a server went.
#[derive(Default)]
enum Status {
    #[default]
    Unknown,
    Trying(Instant),
    Success,
    Failure(Instant, String),
}

pub(crate) struct Encrypted;

fn in_the_clear(reason: String, cx: &Context) -> Step {
    if !cx.settings.tcp_fallback {
        return Step::Fallback(reason);
    }
    let keeps_connections = cx.settings.timers == Timers::Unbound;
    Step::Restart(if keeps_connections { Delivery::REUSING } else { Delivery::DEFAULT }, Some(reason))
}

impl Requester for Encrypted {
    fn start(&mut self, cx: &mut Context) -> Step {
        match cx.peer.state::<Status>() {
            Status::Failure(at, reason) if cx.now < *at + DAMPING && cx.settings.tcp_fallback => {
                let reason = reason.clone();
                in_the_clear(reason, cx)
            }
            Status::Success | Status::Trying(_) => Step::Stream { reuse: true },
            status => {
                *status = Status::Trying(cx.now);
                Step::Stream { reuse: true }
            }
        }
    }

    fn on_reply(&mut self, reply: &Packet, cx: &mut Context) -> Step {
        cx.unless_truncated(reply).unwrap_or(Step::Stream { reuse: true })
    }

    fn on_stream_answer(&mut self, outcome: Outcome, cx: &mut Context) -> Step {
        *cx.peer.state() = Status::Success;
        Step::Done(outcome)
    }

    fn on_stream_failure(&mut self, reason: &str, timed_out: bool, cx: &mut Context) -> Option<Step> {
        // The query is then repeated as over TCP.
        let may_be_loss = match *cx.peer.state() {
            Status::Success => true,
            Status::Trying(since) => cx.now < since + FIRST_WAIT,
            _ => false,
        };
        if timed_out && may_be_loss {
            return None;
        }
        *cx.peer.state() = Status::Failure(cx.now, reason.into());
        Some(in_the_clear(reason.into(), cx))
    }
}
