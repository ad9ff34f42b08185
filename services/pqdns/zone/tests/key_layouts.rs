//! Key layouts that the library offers beyond one KSK and one ZSK.

use std::collections::HashMap;
use std::fs;

use pqdns_crypto::{Catalogue, KemKey, Role, Secret, SigningKey, ZoneKey};
use pqdns_wire::{Name, parse_name};
use pqdns_zone::{
    Denial, Duty, KeyRequest, OldDnssec, ReadOptions, SignOptions, Signer, Threads, Validity, Verdict, Zone,
    ZoneError, now,
};

/// With its DNSKEY set and two NSEC records, six RRsets.
const ZONE: &str = "@ 60 SOA ns hostmaster 1 2 3 4 5\n@ NS ns\nns A 192.0.2.1\n";

fn origin() -> Name {
    parse_name("example.test").unwrap()
}

fn key(algorithm: &str, role: Role) -> ZoneKey {
    let key = SigningKey::generate(Catalogue::default().algorithm(algorithm).unwrap()).unwrap();
    ZoneKey::new(origin(), role.flags(), Secret::Signing(key))
}

fn sign_and_verify(layout: &[(&str, Role, Duty)]) -> Result<Verdict, ZoneError> {
    let folder = tempfile::tempdir().unwrap();
    let (source, signed) = (folder.path().join("in"), folder.path().join("out"));
    fs::write(&source, ZONE).unwrap();
    let keys: Vec<_> = layout.iter().map(|&(algorithm, role, duty)| (key(algorithm, role), duty)).collect();
    let signers: Vec<_> = keys.iter().map(|(key, duty)| Signer { key, duty: *duty }).collect();
    let (validity, threads) = (Validity::new(None, None)?, Threads::default());
    let zone = Zone::read(&source, &origin(), &ReadOptions::default())?;
    zone.sign(&signers, &SignOptions { denial: Denial::Nsec, validity, threads }, &signed)?;
    let options = ReadOptions { old_dnssec: OldDnssec::Keep, ..ReadOptions::default() };
    Zone::read(&signed, &origin(), &options)?.verify(&Catalogue::default(), now(), threads)
}

#[test]
fn one_combined_key_signs_everything() {
    let verdict = sign_and_verify(&[("falcon-512", Role::Ksk, Duty::Everything)]).unwrap();
    assert_eq!((verdict.valid, verdict.problems.count()), (6, 0));
}

#[test]
fn two_algorithms_each_sign_everything() {
    let layout = [
        ("ecdsa-p256", Role::Ksk, Duty::Everything),
        ("ml-dsa-44", Role::Ksk, Duty::Keys),
        ("ml-dsa-44", Role::Zsk, Duty::Data),
        ("ml-dsa-44", Role::Zsk, Duty::Nothing),
    ];
    let verdict = sign_and_verify(&layout).unwrap();
    assert_eq!((verdict.valid, verdict.problems.count()), (12, 0));
}

#[test]
fn an_algorithm_per_key_gives_good_signatures_but_is_incomplete() {
    let layout = [("ml-dsa-44", Role::Ksk, Duty::Keys), ("ed25519", Role::Zsk, Duty::Data)];
    let verdict = sign_and_verify(&layout).unwrap();
    assert_eq!((verdict.valid, verdict.problems.count()), (6, 6));
    assert!(verdict.problems.lines().iter().all(|line| line.contains("has no signature of algorithm")));
}

#[test]
fn keys_that_leave_the_data_unsigned_are_refused() {
    assert!(matches!(sign_and_verify(&[("ed25519", Role::Ksk, Duty::Keys)]), Err(ZoneError::Input(_))));
}

#[test]
fn a_kem_key_that_shares_a_signing_keys_tag_is_replaced() {
    let catalogue = Catalogue::default();
    let (algorithm, kem) = (catalogue.algorithm("ed25519").unwrap(), catalogue.kem("ml-kem-512").unwrap());
    let zsks: HashMap<_, _> =
        (0..500).map(|_| key("ed25519", Role::Zsk)).map(|key| (key.dnskey.tag(), key)).collect();
    let new_kem_key =
        || ZoneKey::new(origin(), Role::Kem.flags(), Secret::Kem(KemKey::generate(kem).unwrap()));
    let clashing =
        std::iter::repeat_with(new_kem_key).find(|key| zsks.contains_key(&key.dnskey.tag())).unwrap();
    let (folder, tag) = (tempfile::tempdir().unwrap(), clashing.dnskey.tag());
    clashing.save(folder.path()).unwrap();
    zsks[&tag].save(folder.path()).unwrap();

    let request = KeyRequest::new(&origin(), algorithm, Some(kem)).unwrap();
    let set = request.load_or_generate(folder.path(), &catalogue).unwrap();
    let found: Vec<_> =
        set.keys().iter().map(|held| (held.key.role(), held.key.dnskey.tag() == tag)).collect();
    assert_eq!(found, [(Role::Ksk, false), (Role::Zsk, true), (Role::Kem, false)]);
}
