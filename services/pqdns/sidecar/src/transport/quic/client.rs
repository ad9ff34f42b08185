//! Queries over one QUIC connection, which has a UDP port of its own.
//!
//! Each call is a task. They share the connection, and the first to find it closed opens another.

use std::cell::RefCell;
use std::error::Error;
use std::io;
use std::net::SocketAddr;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use pqdns_delivery::Cryptography;
use pqdns_delivery::quic_stream::{framed, unframed};
use pqdns_wire::{MAX_MESSAGE_BYTES, any_address};
use quinn::crypto::rustls::QuicClientConfig;
use quinn::{ClientConfig, Connecting, Connection, TokenStore};
use tokio::sync::watch;
use tokio::task::{JoinSet, spawn_local};
use tokio::time::timeout;

use super::{ALPN, NO_ERROR, PROTOCOL_ERROR, endpoint, transport_config};
use crate::transport::limits::{CALL_TIMEOUT, MAX_FRUITLESS, SILENCE, timed_out};
use crate::transport::{Call, Calls, Connector, Mode, Note, Proof, handshake};

pub(super) fn connector(server: SocketAddr, key_exchange: Cryptography) -> io::Result<Rc<dyn Connector>> {
    let mut tls = handshake::client(ALPN, key_exchange)?;
    tls.enable_early_data = true;
    let mut config = ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).map_err(io::Error::other)?));
    let token = Arc::new(Token::default());
    config.transport_config(transport_config(0)).token_store(token.clone());
    Ok(Rc::new(Sessions { server, config, token }))
}

/// The last that the server gave, with which a new connection proves its address at once (RFC 9000, 8.1.3).
#[derive(Default)]
struct Token(Mutex<Option<Bytes>>);

impl TokenStore for Token {
    fn insert(&self, _: &str, token: Bytes) {
        *self.0.lock().expect("nothing panics while holding it") = Some(token);
    }

    fn take(&self, _: &str) -> Option<Bytes> {
        self.0.lock().ok()?.take()
    }
}

/// Its configuration holds the tickets that the server gave.
struct Sessions {
    server: SocketAddr,
    config: ClientConfig,
    token: Arc<Token>,
}

#[derive(Clone)]
enum State {
    Handshaking,
    /// It resumes a session, so queries may leave before the handshake ends.
    Early(Connection),
    Open(Connection),
    Failed(String),
}

#[derive(Clone)]
struct Opened {
    port: u16,
    has_token: bool,
    state: watch::Receiver<State>,
}

impl Opened {
    fn is_over(&self) -> bool {
        match &*self.state.borrow() {
            State::Handshaking => false,
            State::Early(connection) | State::Open(connection) => connection.close_reason().is_some(),
            State::Failed(_) => true,
        }
    }

    async fn connection(&mut self, may_be_early: bool) -> Result<Connection, String> {
        let is_ready = |state: &State| match state {
            State::Handshaking => false,
            State::Early(_) => may_be_early,
            State::Open(_) | State::Failed(_) => true,
        };
        match self.state.wait_for(is_ready).await.as_deref() {
            Ok(State::Early(connection) | State::Open(connection)) => Ok(connection.clone()),
            Ok(State::Failed(cause)) => Err(cause.clone()),
            _ => Err("the sidecar is stopping".into()),
        }
    }
}

impl Sessions {
    fn open(&self) -> Result<Opened, Box<dyn Error>> {
        let endpoint = endpoint(SocketAddr::new(any_address(self.server), 0), None)?;
        let has_token = self.token.0.lock().is_ok_and(|token| token.is_some());
        let connecting =
            endpoint.connect_with(self.config.clone(), self.server, &self.server.ip().to_string())?;
        let (sender, state) = watch::channel(State::Handshaking);
        spawn_local(async move {
            let ended = tokio::select! {
                ended = timeout(SILENCE, shake_hands(connecting, &sender)) => ended,
                () = sender.closed() => return,
            };
            sender.send_replace(
                ended.unwrap_or_else(|_| State::Failed(timed_out("no handshake", SILENCE).to_string())),
            );
        });
        Ok(Opened { port: endpoint.local_addr()?.port(), has_token, state })
    }
}

async fn shake_hands(connecting: Connecting, state: &watch::Sender<State>) -> State {
    match connecting.into_0rtt() {
        Ok((connection, ended)) => {
            state.send_replace(State::Early(connection.clone()));
            ended.await;
            State::Open(connection)
        }
        Err(connecting) => {
            connecting.await.map_or_else(|cause| State::Failed(cause.to_string()), State::Open)
        }
    }
}

impl Connector for Sessions {
    fn connect(self: Rc<Self>, _: Mode, calls: Calls) {
        spawn_local(run(Rc::new(Link { sessions: self, current: RefCell::default() }), calls));
    }
}

struct Link {
    sessions: Rc<Sessions>,
    current: RefCell<Option<Opened>>,
}

async fn run(link: Rc<Link>, Calls { mut queue, abandoned }: Calls) {
    let ((abandon, is_abandoned), mut asking) = (watch::channel(false), JoinSet::new());
    let mut has_handles = true;
    while has_handles || !asking.is_empty() {
        tokio::select! {
            biased;
            () = abandoned.notified() => drop(abandon.send_replace(true)),
            call = queue.recv(), if has_handles => match call {
                Some(call) => drop(asking.spawn_local(ask(link.clone(), call, is_abandoned.clone()))),
                None => has_handles = false,
            },
            Some(_) = asking.join_next() => {}
        }
    }
    if let Some(Opened { state, .. }) = link.current.take()
        && let State::Early(connection) | State::Open(connection) = &*state.borrow()
    {
        connection.close(NO_ERROR, b"");
    }
}

async fn ask(link: Rc<Link>, mut call: Call, mut is_abandoned: watch::Receiver<bool>) {
    let last = tokio::select! {
        biased;
        _ = is_abandoned.wait_for(|is| *is) => Note::Abandoned,
        answer = timeout(CALL_TIMEOUT, link.ask(&mut call)) => {
            Note::Done(answer.unwrap_or_else(|_| Err(timed_out("no answer", CALL_TIMEOUT).to_string())))
        }
    };
    (call.notify)(last);
}

impl Link {
    /// A query is sent again if the server refused it as early data, or closed the connection.
    async fn ask(&self, call: &mut Call) -> Result<Bytes, String> {
        let mut cause = String::new();
        for attempt in 0..MAX_FRUITLESS {
            let connection = self.opened(call)?.connection(attempt == 0).await?;
            match exchange(&connection, call).await {
                Ok(answer) => return Ok(answer),
                Err(error) => cause = error.to_string(),
            }
        }
        Err(cause)
    }

    fn opened(&self, call: &mut Call) -> Result<Opened, String> {
        let mut current = self.current.borrow_mut();
        let reopened = current.take_if(|opened| opened.is_over()).is_some();
        let opened = match &mut *current {
            Some(opened) => opened,
            none => none.insert(self.sessions.open().map_err(|cause| cause.to_string())?),
        };
        let is_proved = opened.has_token || matches!(*opened.state.borrow(), State::Open(_));
        (call.notify)(Note::Socket { port: opened.port, reopened });
        (call.notify)(Note::Proof(if is_proved { Proof::Earlier } else { Proof::Handshake }));
        Ok(opened.clone())
    }
}

async fn exchange(connection: &Connection, call: &mut Call) -> Result<Bytes, Box<dyn Error>> {
    let (mut sending, mut receiving) = connection.open_bi().await?;
    sending.write_all(&framed(&call.query)).await?;
    sending.finish()?;
    (call.notify)(Note::Sent);
    let mut read = Vec::new();
    while read.len() <= 2 + MAX_MESSAGE_BYTES
        && let Some(chunk) = receiving.read_chunk(MAX_MESSAGE_BYTES, true).await?
    {
        read.extend_from_slice(&chunk.bytes);
        (call.notify)(Note::Progress);
    }
    let Some(answer) = unframed(&read) else {
        connection.close(PROTOCOL_ERROR, b"");
        return Err("the server's stream holds no DNS message with an ID of zero".into());
    };
    Ok([&call.query[..2], &answer[2..]].concat().into())
}
