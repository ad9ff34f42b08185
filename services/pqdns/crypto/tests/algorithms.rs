use std::time::Duration;

use data_encoding::{BASE64, HEXLOWER};
use pqdns_crypto::*;
use pqdns_wire::parse_name;

const STAND_IN: StandIn = StandIn {
    public_key_bytes: 376,
    signature_bytes: 528,
    sign_time: Duration::from_micros(300),
    verify_time: Duration::ZERO,
};

fn with_stand_in() -> Catalogue {
    let mut catalogue = Catalogue::default();
    catalogue.add_stand_in("mine", 200, STAND_IN).unwrap();
    catalogue
}

fn saved_and_loaded(role: Role, secret: Secret) -> ZoneKey {
    let folder = tempfile::tempdir().unwrap();
    let key = ZoneKey::new(parse_name("example.").unwrap(), role.flags(), secret);
    let loaded = ZoneKey::load(&key.save(folder.path()).unwrap(), &with_stand_in()).unwrap();
    assert_eq!(
        (&loaded.dnskey, loaded.role(), loaded.algorithm_id()),
        (&key.dnskey, role, key.algorithm_id())
    );
    loaded
}

#[test]
fn every_algorithm_accepts_its_signature_and_rejects_a_changed_one() {
    let catalogue = with_stand_in();
    for &algorithm in catalogue.algorithms() {
        let secret = Secret::Signing(SigningKey::generate(algorithm).unwrap());
        let Secret::Signing(key) = saved_and_loaded(Role::Zsk, secret).secret else { unreachable!() };
        let mut signature = key.sign(b"message").unwrap();
        assert_eq!(signature.len(), algorithm.signature_bytes(), "{}", algorithm.id);
        assert_eq!(key.public_key().len(), algorithm.public_key_bytes(), "{}", algorithm.id);

        let public = catalogue.verifying_key(algorithm.number, key.public_key()).unwrap();
        assert!(public.verify(b"message", &signature), "{}", algorithm.id);
        assert!(!public.verify(b"massage", &signature), "{}", algorithm.id);
        assert!(
            !public.verify(b"message", &signature[1..]) && !public.verify(b"message", b""),
            "{}",
            algorithm.id
        );
        signature[10] ^= 1;
        assert!(!public.verify(b"message", &signature), "{}", algorithm.id);
        assert!(
            catalogue.verifying_key(algorithm.number, &key.public_key()[..9]).is_err(),
            "{}",
            algorithm.id
        );
    }
}

#[test]
fn every_kem_agrees_on_a_fresh_secret_unless_the_ciphertext_changed() {
    for &kem in Catalogue::default().kems() {
        let secret = Secret::Kem(KemKey::generate(kem).unwrap());
        let Secret::Kem(key) = saved_and_loaded(Role::Kem, secret).secret else { unreachable!() };
        let mut sent = kem.encapsulate(key.public_key()).unwrap();
        assert_ne!(sent.ciphertext, kem.encapsulate(key.public_key()).unwrap().ciphertext);
        assert_eq!(key.decapsulate(&sent.ciphertext).unwrap(), sent.shared_secret);
        sent.ciphertext[0] ^= 1;
        assert_ne!(key.decapsulate(&sent.ciphertext).unwrap(), sent.shared_secret);
        assert!(key.decapsulate(&sent.ciphertext[1..]).is_err());
    }
}

#[test]
fn a_private_file_beside_another_public_key_is_refused() {
    let (catalogue, folder) = (with_stand_in(), tempfile::tempdir().unwrap());
    for id in ["ecdsa-p256", "ml-dsa-44", "falcon-512", "slh-dsa-sha2-128s", "sqisign-1", "mine"] {
        let [first, second] = [(); 2].map(|()| {
            let secret = Secret::Signing(SigningKey::generate(catalogue.algorithm(id).unwrap()).unwrap());
            ZoneKey::new(parse_name("example.").unwrap(), Role::Zsk.flags(), secret)
                .save(folder.path())
                .unwrap()
        });
        std::fs::copy(second, &first).unwrap();
        let error = ZoneKey::load(&first, &catalogue).err().unwrap();
        assert!(error.to_string().ends_with("does not belong to the public key"), "{id}: {error}");
    }
}

#[test]
fn renumbering_refuses_clashes_and_classical_numbers() {
    let renumbered = |pairs: &[(&str, u8)]| {
        Catalogue::renumbered(&pairs.iter().map(|&(id, number)| (id.into(), number)).collect::<Vec<_>>())
    };
    let swapped = renumbered(&[("dilithium2", 18), ("ml-dsa-44", 200)]).unwrap();
    assert_eq!(swapped.algorithm_by_number(18).unwrap().id, "dilithium2");
    for refused in [("dilithium2", 18), ("falcon-512", 13), ("ed25519", 99), ("kyber-512", 102)] {
        assert!(renumbered(&[refused]).is_err(), "{refused:?}");
    }
}

#[test]
fn hkdf_and_the_nsec3_hash_give_their_rfcs_values() {
    let key = Hash::Sha256.hkdf(&[0x0b; 22], b"");
    assert_eq!(HEXLOWER.encode(&key), "8da4e775a563c18f715f802a063c5a31b8a11f5c5ee1879ec3454e5f3c738d2d");
    let hash = nsec3_hash(&parse_name("Example.").unwrap(), &[0xaa, 0xbb, 0xcc, 0xdd], 12);
    assert_eq!(data_encoding::BASE32_DNSSEC.encode(&hash), "0p9mhaveqvm6t7vbl5lop2u3t2rp3tom");
}

#[test]
fn a_stand_in_takes_no_name_or_number_of_an_algorithm() {
    for (id, number) in [("ml-dsa-44", 200), ("kyber-512", 200), ("other", 18), ("other", 118), ("other", 5)]
    {
        assert!(Catalogue::default().add_stand_in(id, number, STAND_IN).is_err(), "{id} {number}");
    }
}

#[test]
fn a_stand_ins_key_loads_under_no_real_algorithm() {
    let secret = Secret::Signing(SigningKey::generate(with_stand_in().algorithm("mine").unwrap()).unwrap());
    let folder = tempfile::tempdir().unwrap();
    let file = ZoneKey::new(parse_name("example.").unwrap(), 256, secret).save(folder.path()).unwrap();
    assert!(ZoneKey::load(&file, &Catalogue::default()).is_err());
    assert!(ZoneKey::load(&file, &Catalogue::renumbered(&[("ml-dsa-44".into(), 200)]).unwrap()).is_err());
}

/// The first case of NIST's ACVP set SLH-DSA-keyGen-FIPS205.
#[test]
fn slh_dsa_derives_nists_public_key_from_its_seeds() {
    let seeds = "2f896d61d9cd9038ca303394fadaa22a24ac5ec1d86a989ca2196c3c8632419c";
    let public = "1a05a42fe300e87b16aee116cb2e236358e2c3e62632c9de03d08a535a0eb7e7";
    let base64 = |hex: &str| BASE64.encode(&HEXLOWER.decode(hex.as_bytes()).unwrap());
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("K.private");
    std::fs::write(file.with_extension("key"), format!(". IN DNSKEY 256 3 115 {}", base64(public))).unwrap();
    for (seeds, is_its_own) in [(seeds.to_owned(), true), (seeds.replace("2f89", "2f88"), false)] {
        std::fs::write(&file, format!("PrivateKey: {}", base64(&(seeds + public)))).unwrap();
        assert_eq!(ZoneKey::load(&file, &Catalogue::default()).is_ok(), is_its_own);
    }
}
