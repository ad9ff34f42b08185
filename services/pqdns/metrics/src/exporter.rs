//! Answers `GET /metrics` from a thread of its own, one connection at a time.
//!
//! That thread and the publisher share only `State`, and hold its lock only to swap a pointer or count a scrape.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::{Page, process};

const PUBLISH_EVERY: Duration = Duration::from_millis(200);
const MAX_REQUEST_BYTES: usize = 8192;
/// For a whole request to arrive. A page fits a socket's send buffer.
const PATIENCE: Duration = Duration::from_secs(2);
/// `accept` fails at once, and again, while the process is out of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

#[derive(Default)]
struct State {
    page: Arc<Page>,
    /// Of this page.
    scrapes: usize,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    scraped: Condvar,
}

/// Its thread lasts as long as the process.
pub struct Exporter {
    shared: Arc<Shared>,
    address: SocketAddr,
}

impl Exporter {
    pub fn start(address: SocketAddr) -> io::Result<Self> {
        let listener = TcpListener::bind(address).map_err(|cause| {
            io::Error::new(cause.kind(), format!("cannot serve metrics on {address}: {cause}"))
        })?;
        let exporter = Self { shared: Arc::default(), address: listener.local_addr()? };
        let shared = exporter.shared.clone();
        thread::Builder::new().name("metrics".into()).spawn(move || {
            for connection in listener.incoming() {
                match connection {
                    // A failure is the scraper's to report.
                    Ok(stream) => drop(shared.answer(stream)),
                    Err(_) => thread::sleep(ACCEPT_PAUSE),
                }
            }
        })?;
        Ok(exporter)
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn publish(&self, page: Page) {
        let state = State { page: page.into(), scrapes: 0 };
        *self.shared.lock() = state;
    }

    /// Publishes now, and then from a task of the current `LocalSet`.
    pub fn keep_publishing(self, page: impl Fn() -> Page + 'static) {
        self.publish(page());
        tokio::task::spawn_local(async move {
            loop {
                tokio::time::sleep(PUBLISH_EVERY).await;
                self.publish(page());
            }
        });
    }

    /// Waits until the latest page has been fetched so many times. False if the limit came first.
    pub fn await_scrapes(&self, scrapes: usize, limit: Duration) -> bool {
        let shared = &self.shared;
        let waited = shared.scraped.wait_timeout_while(shared.lock(), limit, |state| state.scrapes < scrapes);
        waited.unwrap_or_else(PoisonError::into_inner).0.scrapes >= scrapes
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn answer(&self, mut stream: TcpStream) -> io::Result<()> {
        stream.set_write_timeout(Some(PATIENCE))?;
        let Some(request) = read_request(&mut stream)? else {
            return reply(stream, "431 Request Header Fields Too Large", "the limit is 8,192 bytes\n");
        };
        if !request.starts_with(b"GET /metrics ") && !request.starts_with(b"GET /metrics?") {
            return reply(stream, "404 Not Found", "there is only GET /metrics\n");
        }
        let page = self.lock().page.clone();
        reply(stream, "200 OK", &format!("{page}{}", process::describe()))?;
        let mut state = self.lock();
        state.scrapes += usize::from(Arc::ptr_eq(&state.page, &page));
        drop(state);
        self.scraped.notify_all();
        Ok(())
    }
}

/// Up to the end of its headers. `None` if they are too long.
fn read_request(stream: &mut TcpStream) -> io::Result<Option<Vec<u8>>> {
    let (mut request, mut length, deadline) = (vec![0; MAX_REQUEST_BYTES], 0, Instant::now() + PATIENCE);
    while length < MAX_REQUEST_BYTES {
        // A timeout of zero is an error, which ends the connection.
        stream.set_read_timeout(Some(deadline.saturating_duration_since(Instant::now())))?;
        let unseen = length.saturating_sub(3);
        match stream.read(&mut request[length..])? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            read => length += read,
        }
        if request[unseen..length].windows(4).any(|bytes| bytes == b"\r\n\r\n") {
            return Ok(Some(request));
        }
    }
    Ok(None)
}

fn reply(mut stream: TcpStream, status: &str, body: &str) -> io::Result<()> {
    let headers = "Content-Type: text/plain; version=0.0.4; charset=utf-8\r\nConnection: close";
    let message = format!("HTTP/1.1 {status}\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    stream.write_all(message.as_bytes())
}
