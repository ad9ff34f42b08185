//! Seeded mutations of real record data, in both forms.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::read::Entry;

const SAMPLES: [&str; 20] = [
    "SOA ns Host\\.master 1 2h 3 4 5",
    "MX 10 mail",
    "TXT \"a b\" \\000c \"\"",
    "CAA 0 issue \"ca.example\"",
    "AAAA 2001:db8::1",
    "DS 1 ED25519 200 abcd",
    "RRSIG A 13 2 60 20260201000000 1767225600 7 example. AAEC",
    "NSEC Next A TYPE1234 CAA",
    "NSEC3 1 1 0 ab 0p9mhaveqvm6t7vbl5lop2u3t2rp3tom NS",
    "NSEC3PARAM 1 0 0 -",
    "NAPTR 1 2 u s \"!a!b!\" .",
    "LOC 52 22 23.5 N 4 W -2.5m 1m",
    "APL 1:192.0.2.0/24 !2:2001:db8::/32",
    "IPSECKEY 1 3 2 gateway AAEC",
    "AMTRELAY 1 1 1 192.0.2.1",
    "HIP 2 abcd AAEC a b",
    "HTTPS 1 . mandatory=alpn alpn=\"h2,h3\" port=1 ipv4hint=192.0.2.1 key99=x",
    "WKS 192.0.2.1 tcp smtp 80",
    "EUI48 00-00-5e-00-53-2a",
    "L64 1 2001:db8:0:1",
];

/// Reads `TYPE DATA`, after `skip` other words.
fn read(line: &[u8], skip: usize) -> Option<(Rtype, Vec<u8>)> {
    let entry = Entry::from_line(line).ok()?;
    let (mut words, mut rdata) = (Words::new(&entry, b"\x04test\0"), Vec::new());
    let rtype = parse_type(words.nth(skip)?)?;
    parse(rtype, &mut words, &mut rdata).ok().map(|()| (rtype, rdata))
}

fn mutate(bytes: &mut Vec<u8>, alphabet: &[u8], random: &mut ChaCha8Rng) {
    for _ in 0..random.random_range(1..4) {
        let start = random.random_range(0..=bytes.len());
        let end = bytes.len().min(start + [0, 1, 1, 99][random.random_range(0..4)]);
        let count = random.random_range(0..2);
        bytes.splice(start..end, alphabet.choose_multiple(random, count).copied());
    }
}

#[test]
fn whatever_is_accepted_is_written_so_that_it_reads_the_same() {
    let (mut random, mut accepted, mut refused) = (ChaCha8Rng::seed_from_u64(1), 0, 0);
    for sample in SAMPLES {
        let (rtype, wire) = read(sample.as_bytes(), 0).expect(sample);
        for _ in 0..3_000 {
            let (mut text, mut wire) = (sample.as_bytes().to_vec(), wire.clone());
            mutate(&mut text, b" .\\\"0199aZ-:/=,!()", &mut random);
            mutate(&mut wire, b"\0\x01\x02\x03\x20\"\\.;A\x40\x80\xff", &mut random);
            let generic = format!(r"{rtype} \# {} {}", wire.len(), HEXLOWER.encode(&wire));
            for record in [read(&text, 0), read(generic.as_bytes(), 0)] {
                let Some((rtype, rdata)) = &record else {
                    refused += 1;
                    continue;
                };
                let mut line = Vec::new();
                put_record(&[0], 60, *rtype, rdata, &mut line);
                assert_eq!(read(&line, 3), record, "{}", line.escape_ascii());
                accepted += 1;
            }
        }
    }
    assert!(accepted > 10_000 && refused > 10_000, "{accepted} accepted, {refused} refused");
}
