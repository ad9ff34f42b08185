//! Zone files. An input's second part is a file that the first may include.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use pqdns_crypto::Catalogue;
use pqdns_key_delivery::{KeyDelivery, Settings};
use pqdns_wire::Name;
use pqdns_zone::{
    Denial, KeyPlan, KeySet, Layout, OldDnssec, Publisher, Queries, ReadOptions, SignOptions, Signed,
    SizeOptions, Threads, TransferOptions, Validity, Verdict, VerifyOptions, Zone, ZoneError,
};

use crate::answers::name;
use crate::input::{self, choose};
use crate::{Parser, scratch};

pub const UNSIGNED: Parser = Parser { name: "zone-file", seeds: unsigned_seeds, check: is_read_and_sized };
pub const SIGNED: Parser = Parser { name: "signed-zone", seeds: signed_seeds, check: is_read_and_judged };
pub const ROUND_TRIP: Parser =
    Parser { name: "zone-round-trip", seeds: || zones(&RECORDS), check: verifies_once_signed };
pub const ON_THREADS: Parser = Parser {
    name: "zone-on-threads",
    seeds: || RECORDS[..5].iter().map(|&text| text.into()).collect(),
    check: reads_alike_on_threads,
};

const NOW: u32 = 1_800_000_000;
const DENIALS: [Denial; 3] = [Denial::Nsec, Denial::Nsec3, Denial::Nsec3OptOut];
const APEX: &str = "@ 60 SOA ns1 host 1 2h 3m 4w 5\n NS ns1\nns1 A 192.0.2.1\n";
const EVERY_TYPE: &str = include_str!("../../../../tests/zone/every-type.zone");
const RECORDS: [&str; 9] = [
    "a IN 1h30m TXT ( \"one\" ; note\r\n two )\r\n\t300 CLASS1 AAAA ::1\n",
    "child NS ns.child\nns.child A 192.0.2.2\nsecure NS ns1\n DS 1 13 200 00\n",
    "*.a.b CNAME c\nc DNAME d\ne.c A 192.0.2.3\n",
    "$TTL 1d\n$ORIGIN sub.example.test.\nwww MX 1 @\n",
    "old RRSIG A 13 3 60 20260201000000 1767225600 7 example.test. AAEC\n NSEC @ A\n",
    "$GENERATE 1-3/2 h${1,3,x} 60 IN A 192.0.2.$\n",
    "$GENERATE 8-9 ${0,3,n} MX \"10 mail$$\\$\"\n",
    "$INCLUDE included.zone sub\n",
    "@ ZONEMD 1 1 240 0123456789abcdef01234567\n@ DNSKEY 256 3 15 AAEC\n",
];

static ORIGIN: LazyLock<Name> = LazyLock::new(|| name("example.test."));
static KEYS: LazyLock<KeySet> = LazyLock::new(|| scratch::keys(&ORIGIN, "ecdsa-p256", None));

fn threads(count: &str) -> Threads {
    count.parse().unwrap()
}

fn zones(records: &[&str]) -> Vec<Vec<u8>> {
    let zone = |text| input::join(&[format!("{APEX}{text}"), "in A 192.0.2.5\n".into()]);
    records.iter().map(zone).collect()
}

fn unsigned_seeds() -> Vec<Vec<u8>> {
    let lines = EVERY_TYPE.lines().filter(|line| !line.contains(" SOA "));
    let mut seeds = zones(&lines.chain(RECORDS).collect::<Vec<_>>());
    let marked = format!("\u{feff}{APEX}");
    seeds.extend(
        [u16::to_le_bytes, u16::to_be_bytes].map(|unit| marked.encode_utf16().flat_map(unit).collect()),
    );
    seeds.extend([input::gzip(APEX.as_bytes()), marked.into()]);
    seeds
}

fn signed_seeds() -> Vec<Vec<u8>> {
    let cases = [
        ("ecdsa-p256", Denial::Nsec, "inline"),
        ("rsa-1280", Denial::Nsec3, "inline"),
        ("ed25519", Denial::Nsec3OptOut, "inline"),
        ("ecdsa-p256", Denial::Nsec, "chunked"),
        ("ecdsa-p256", Denial::Nsec, "http"),
        ("ml-dsa-44-mtl", Denial::Nsec, "inline"),
    ];
    let signed = |(algorithm, denial, delivery)| {
        let zone = read(&written(&zones(&RECORDS)[1]), OldDnssec::Drop, "1").unwrap();
        let settings = Settings { chunk_bytes: 256, base_url: Some("http://keys.example.test/".into()) };
        let delivery = KeyDelivery::find(delivery).unwrap();
        let mut keys = scratch::keys(&ORIGIN, algorithm, None);
        let published = Publisher { delivery, settings, kept_inline: Vec::new() }.publish(zone, &mut keys);
        let (zone, files) = published.unwrap();
        files.write(&scratch::FOLDER).unwrap();
        fs::read(sign(&zone, &keys, denial).unwrap().0).unwrap()
    };
    cases.map(signed).into()
}

fn written(bytes: &[u8]) -> PathBuf {
    let mut parts = input::split(bytes);
    let path = scratch::file("main.zone", parts.next().unwrap_or_default());
    scratch::file("included.zone", parts.next().unwrap_or_default());
    path
}

fn read(path: &Path, old_dnssec: OldDnssec, thread_count: &str) -> Result<Zone, String> {
    let (max_memory_bytes, threads) = (Some(4 << 20), threads(thread_count));
    let options = ReadOptions { old_dnssec, max_memory_bytes, threads, ..ReadOptions::default() };
    Zone::read(path, &ORIGIN, &options).map_err(|error| {
        let ZoneError::Input(refusal) = error else { panic!("the input is not blamed: {error}") };
        scratch::assert_names_file(&refusal);
        refusal
    })
}

fn sign(zone: &Zone, keys: &KeySet, denial: Denial) -> Result<(PathBuf, Signed), ZoneError> {
    let validity = Validity::new(Some(NOW - 1), Some(NOW + 1)).unwrap();
    let (options, path) =
        (SignOptions { denial, validity, threads: threads("1") }, scratch::FOLDER.join("signed"));
    let signed = zone.sign(keys, None, &options, &path)?;
    Ok((path, signed))
}

fn verify(zone: &Zone, strict: bool) -> Verdict {
    let options = VerifyOptions { now: NOW, strict, threads: threads("1") };
    zone.verify(&Catalogue::default(), &scratch::FOLDER, options).unwrap()
}

fn is_read_and_sized(bytes: &[u8]) -> bool {
    let Ok(zone) = read(&written(bytes), OldDnssec::DropButDigest, "1") else { return false };
    assert!(zone.files().iter().all(|file| file.starts_with(&*scratch::FOLDER)));
    zone.inspect(Some(&name("www.child.example.test.")), &Catalogue::default()).unwrap();
    let (queries, denial) = (Queries::from_zone(&zone, 8), choose(bytes.len() as u8, &DENIALS));
    let options = SizeOptions { denial, full_answers: true, threads: threads("1") };
    let plan = KeyPlan::from_suite("falcon-512", Layout::Csk, &Catalogue::default()).unwrap();
    zone.answers(&queries, options).unwrap().sizes(&plan, true);
    let half = "0.5".parse().unwrap();
    let options = TransferOptions { churn: half, renewed: half, seed: 1, threads: threads("1") };
    zone.transfers(&[&plan], &[denial], options).unwrap();
    true
}

fn is_read_and_judged(bytes: &[u8]) -> bool {
    let zone = read(&written(bytes), OldDnssec::Keep, "1");
    zone.is_ok_and(|zone| verify(&zone, bytes.len().is_multiple_of(2)).problems.count() == 0)
}

/// Signatures cover the records as first read, so they verify only if what was written reads the same.
fn verifies_once_signed(bytes: &[u8]) -> bool {
    let Ok(zone) = read(&written(bytes), OldDnssec::Drop, "1") else { return false };
    if zone.inspect(None, &Catalogue::default()).unwrap().records > 100 {
        return false;
    }
    let (path, signed) = match sign(&zone, &KEYS, choose(bytes.len() as u8, &DENIALS)) {
        Err(ZoneError::Input(refusal)) if refusal.contains("has no address") => return false,
        outcome => outcome.unwrap(),
    };
    let verdict = verify(&read(&path, OldDnssec::Keep, "1").unwrap(), true);
    assert_eq!(verdict.problems.lines(), [""; 0]);
    assert_eq!((verdict.records, verdict.valid), (signed.records, signed.rrsigs));
    true
}

/// A long file is cut into pieces for the threads. The input's lines are spread out, so that cuts fall among them.
fn reads_alike_on_threads(bytes: &[u8]) -> bool {
    let lines: Vec<_> = bytes.split_inclusive(|&byte| byte == b'\n').collect();
    let comment = format!(";{}\n", " ".repeat((33 << 10) / lines.len().max(1)));
    let spread = lines.join(comment.as_bytes());
    let path = written(
        &[APEX.as_bytes(), &[&spread, comment.as_bytes()].concat().repeat(3), b"last A 192.0.2.9\n"].concat(),
    );
    let [alone, together] = ["1", "2"].map(|threads| {
        read(&path, OldDnssec::Keep, threads)
            .map(|zone| format!("{:?}", zone.inspect(None, &Catalogue::default())))
    });
    assert_eq!(alone, together);
    alone.is_ok()
}
