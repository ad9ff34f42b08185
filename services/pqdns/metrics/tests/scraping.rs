use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use pqdns_metrics::{Exporter, Latency, Page};

const SCRAPE: &[u8] = b"GET /metrics HTTP/1.1\r\nHost: pod\r\n\r\n";

fn exporter(page: Page) -> Exporter {
    let exporter = Exporter::start(([127, 0, 0, 1], 0).into()).unwrap();
    exporter.publish(page);
    exporter
}

fn ask(exporter: &Exporter, request: &[u8]) -> String {
    let (mut stream, mut reply) = (TcpStream::connect(exporter.address()).unwrap(), String::new());
    stream.write_all(request).unwrap();
    stream.read_to_string(&mut reply).unwrap();
    reply
}

#[test]
fn buckets_are_cumulative_and_include_their_bound() {
    let latency = Latency::default();
    let page = || Page::new("t").latency("wait", "Waits", &latency).to_string();
    page();
    for nanoseconds in [0, 20_000_000, 20_000_001, 59_999_999_999] {
        latency.observe(Duration::from_nanos(nanoseconds));
    }
    let text = page();
    for (bound, count) in [("0.0001", 1), ("0.016", 1), ("0.02", 2), ("0.025", 3), ("10", 3), ("+Inf", 4)] {
        assert!(text.contains(&format!("t_wait_seconds_bucket{{le=\"{bound}\"}} {count}\n")), "{text}");
    }
    assert!(text.contains("t_wait_seconds_sum 60.04\nt_wait_seconds_count 4\n"), "{text}");
}

#[test]
fn latency_is_off_until_it_is_published() {
    let latency = Latency::default();
    assert!(latency.start().is_none());
    latency.observe(Duration::from_secs(1));
    assert!(Page::new("t").latency("wait", "Waits", &latency).to_string().contains("_count 0\n"));
    assert!(latency.start().is_some());
}

#[test]
fn only_scrapes_of_the_latest_page_count() {
    let exporter = exporter(Page::new("t").counter("things", "Things", 1));
    assert!(ask(&exporter, SCRAPE).contains("\nt_things_total 1\n"));
    assert!(exporter.await_scrapes(1, Duration::from_secs(60)));
    exporter.publish(Page::new("t").counter("things", "Things", 2));
    assert!(ask(&exporter, b"GET / HTTP/1.1\r\n\r\n").starts_with("HTTP/1.1 404 "));
    assert!(!exporter.await_scrapes(1, Duration::from_millis(50)));
    assert!(ask(&exporter, SCRAPE).contains("\nt_things_total 2\n"));
    assert!(exporter.await_scrapes(1, Duration::from_secs(60)));
}

#[test]
fn silent_and_endless_requests_do_not_end_the_service() {
    let exporter = exporter(Page::new("t"));
    let _silent = TcpStream::connect(exporter.address()).unwrap();
    assert!(ask(&exporter, &[b'a'; 8192]).starts_with("HTTP/1.1 431 "));
    assert!(ask(&exporter, SCRAPE).contains("\nprocess_cpu_seconds_total "));
}

#[test]
fn a_port_in_use_is_named() {
    let address = exporter(Page::default()).address();
    let error = Exporter::start(address).err().unwrap().to_string();
    assert!(error.starts_with(&format!("cannot serve metrics on {address}: ")), "{error}");
}
