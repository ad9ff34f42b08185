//! Answers `GET /metrics` from a thread of its own, one connection at a time.
//!
//! That thread and the publisher share only `State`, and hold its lock only to swap a pointer or count a scrape.

use std::net::SocketAddr;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;
use std::{future, io, thread};

use hyper::header::CONTENT_TYPE;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Response, StatusCode};
use hyper_util::rt::TokioIo;
use prometheus_client::encoding::prometheus_text;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};

use crate::Page;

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
        let listener = std::net::TcpListener::bind(address).map_err(|cause| {
            io::Error::new(cause.kind(), format!("cannot serve metrics on {address}: {cause}"))
        })?;
        listener.set_nonblocking(true)?;
        let exporter = Self { shared: Arc::default(), address: listener.local_addr()? };
        let shared = exporter.shared.clone();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let _context = runtime.enter();
        let listener = TcpListener::from_std(listener)?;
        let serve = async move {
            loop {
                match listener.accept().await {
                    Ok((stream, _)) => shared.answer(stream).await,
                    Err(_) => sleep(ACCEPT_PAUSE).await,
                }
            }
        };
        thread::Builder::new().name("metrics".into()).spawn(move || runtime.block_on(serve))?;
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
                sleep(PUBLISH_EVERY).await;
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

    /// A scrape counts once it has been written, since the process may then end.
    async fn answer(&self, stream: TcpStream) {
        let served = OnceLock::new();
        let service = service_fn(|request| {
            let response = Response::builder().header(CONTENT_TYPE, prometheus_text::CONTENT_TYPE);
            future::ready(if request.method() == Method::GET && request.uri().path() == "/metrics" {
                let page = served.get_or_init(|| self.lock().page.clone());
                response.body(format!("{page}{}", Page::of_process()))
            } else {
                response.status(StatusCode::NOT_FOUND).body("there is only GET /metrics\n".into())
            })
        });
        let mut http = http1::Builder::new();
        http.keep_alive(false)
            .half_close(true)
            .max_header_size(MAX_REQUEST_BYTES)
            .max_buf_size(MAX_REQUEST_BYTES);
        // A failure is the scraper's to report.
        if let Ok(Ok(())) = timeout(PATIENCE, http.serve_connection(TokioIo::new(stream), service)).await {
            let mut state = self.lock();
            state.scrapes += usize::from(served.get().is_some_and(|page| Arc::ptr_eq(&state.page, page)));
            self.scraped.notify_all();
        }
    }
}
