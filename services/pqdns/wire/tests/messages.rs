use pqdns_wire::*;
use rand::{Rng, SeedableRng};

fn name(text: &str) -> Name {
    parse_name(text).unwrap()
}

fn sample() -> Message {
    let mut message = Message::query(7, Question::new(name("WWW.example."), Rtype::MX)).reply(Rcode::NOERROR);
    let exchange = [&[0, 10], name("Mail.example.").as_slice()].concat();
    message.answer.push(Record::new(name("WWW.example."), Rtype::MX, 60, exchange));
    message.authority.push(Record::new(name("example."), Rtype::NS, 60, name("ns.example.").into_octets()));
    message.additional.push(Record::new(name("mail.example."), Rtype::A, 60, vec![192, 0, 2, 1]));
    let mut edns = Edns::new(1232, true);
    edns.add_extended_error(6, "why");
    message.set_edns(Some(&edns));
    message
}

#[test]
fn compression_shortens_a_message_and_keeps_its_case() {
    let (plain, packed) = (sample().encode(false).unwrap(), sample().encode(true).unwrap());
    assert_eq!(plain.len() - packed.len(), 11 + 4 * 7);
    let parsed = Message::parse(&packed).unwrap();
    assert_eq!(parsed.encode(false).unwrap(), plain);
    assert_eq!(parsed.edns().unwrap().unwrap().extended_error(), Some((6, "why".into())));
}

#[test]
fn a_cut_or_padded_message_is_refused() {
    let bytes = sample().encode(true).unwrap();
    assert!((0..bytes.len()).all(|length| Message::parse(&bytes[..length]).is_err()));
    assert_eq!(Message::parse(&[&bytes[..], &[0]].concat()), Err(WireError::Trailing));
}

#[test]
fn a_damaged_message_is_refused_or_survives_encoding() {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    for _ in 0..20_000 {
        let mut bytes = sample().encode(true).unwrap();
        for _ in 0..random.random_range(1..4) {
            let at = random.random_range(0..bytes.len());
            bytes[at] = random.random();
        }
        if let Ok(message) = Message::parse(&bytes) {
            assert_eq!(Message::parse(&message.encode(true).unwrap()), Ok(message));
        }
    }
}

#[test]
fn a_message_over_65535_bytes_is_refused() {
    let mut message = sample();
    message.answer.extend(vec![Record::new(name("."), Rtype::NULL, 0, vec![0; 30_000]); 3]);
    assert!(matches!(message.encode(true), Err(WireError::TooLarge(_))));
}

#[test]
fn type_bitmap_is_that_of_rfc_4034() {
    let types = [Rtype::A, Rtype::MX, Rtype::RRSIG, Rtype::NSEC, Rtype::from_int(1234)];
    let bitmap = TypeBitmap::new(types);
    assert_eq!(bitmap.as_slice()[..10], [0, 6, 0x40, 1, 0, 0, 0, 3, 4, 0x1b]);
    assert!(bitmap.iter().eq(types));
    assert!(bitmap.contains(Rtype::MX) && !bitmap.contains(Rtype::NS));
    assert!(TypeBitmap::parse(Bytes::from_static(&[0, 2, 1])).is_err());
}

#[test]
fn bitmap_windows_must_rise() {
    let parse = |first, second| TypeBitmap::parse(vec![first, 1, 0x40, second, 1, 0x40].into());
    assert!(parse(0, 1).is_ok());
    assert!(parse(1, 1).is_err() && parse(1, 0).is_err());
}

#[test]
fn shown_names_read_back() {
    for text in [".", r"a\.b\;\032\255.Example."] {
        assert_eq!(show_name(&name(text)), text);
    }
}

#[test]
fn every_name_of_many_is_written_once() {
    let mut message = Message::default();
    let hosts = (0..40).map(|host| Record::new(name(&format!("{host:02}.a.")), Rtype::NULL, 0, vec![]));
    message.answer.extend(hosts.clone().chain(hosts));
    let bytes = message.encode(true).unwrap();
    // The first owner whole, 39 as a label and a pointer, and 40 as a pointer.
    assert_eq!(bytes.len(), HEADER_BYTES + 80 * 10 + 6 + 39 * 5 + 40 * 2);
    assert_eq!(Message::parse(&bytes), Ok(message));
}

#[test]
fn a_set_of_questions_ignores_case_and_takes_the_longest_name() {
    let longest = format!("{0}.{0}.{0}.{1}.", "a".repeat(63), "b".repeat(61));
    let asked = std::collections::HashSet::from([Question::new(name(&longest), Rtype::A)]);
    assert!(asked.contains(&Question::new(name(&longest.to_uppercase()), Rtype::A)));
    assert!(!asked.contains(&Question::new(name(&longest), Rtype::AAAA)));
}
