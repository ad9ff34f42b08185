//! Exactly what the resolver asks upstream. Measurements depend on it.

use pqdns_wire::{Message, Rcode, Record, Rtype};

use crate::authority::{a, name, pointer};
use crate::world::*;

const COLD: [&str; 6] = [
    "192.0.2.1 . DNSKEY",
    "192.0.2.1 www.example.test. A",
    "192.0.2.2 test. DNSKEY",
    "192.0.2.2 www.example.test. A",
    "192.0.2.3 example.test. DNSKEY",
    "192.0.2.3 www.example.test. A",
];

#[tokio::test]
async fn a_cold_query_costs_six_asks_and_six_signature_checks() {
    let world = World::new();
    let reply = world.ask("www.example.test").await;
    assert_secure(&reply, Rcode::NOERROR);
    assert_eq!(reply.answer, [a("www.example.test", [203, 0, 113, 1])]);
    assert_eq!((reply.authority.len(), reply.additional.len()), (0, 1));
    assert_eq!(world.traffic(), COLD);
    assert_eq!((world.resolver.stats().upstream_asks, world.resolver.stats().signature_checks), (6, 6));
}

#[tokio::test]
async fn each_ask_says_its_cause_and_zone() {
    let world = World::new();
    world.ask("www.example.test").await;
    let zones = [".", ".", "test", "test", "example.test", "example.test"];
    let asks = world.network.asks.take();
    assert_eq!(asks.len(), zones.len());
    for (ask, zone) in asks.into_iter().zip(zones) {
        let query = Message::parse(&ask.query).unwrap();
        assert!(query.edns().unwrap().unwrap().dnssec_ok && !query.header.rd());
        assert_eq!(ask.cause, format!("{PORT}/{ID}"));
        assert_eq!((ask.zone.name, ask.zone.algorithms), (name(zone).into_octets(), vec![15]));
    }
}

#[tokio::test]
async fn a_warm_query_of_any_kind_costs_one_ask_and_then_none() {
    let world = World::new();
    world.ask("www.example.test").await;
    world.traffic();
    for label in ["mail", "missing", "alias", "x.wild", "wild"] {
        let text = format!("{label}.example.test");
        for _ in 0..2 {
            assert!(world.ask(&text).await.header.ad());
        }
        assert_eq!(world.traffic(), [format!("192.0.2.3 {text}. A")]);
    }
    assert_eq!((world.resolver.stats().queries, world.resolver.stats().cache_hits), (11, 5));
}

#[tokio::test]
async fn flush_answers_keeps_delegations_and_keys_and_flush_all_does_not() {
    let world = World::new();
    world.ask("www.example.test").await;
    world.traffic();
    world.resolver.flush_answers();
    world.ask("www.example.test").await;
    assert_eq!((world.traffic(), world.network.resets.get()), (vec![COLD[5].into()], 0));
    world.resolver.flush_all().await.unwrap();
    assert_eq!((world.resolver.stats().cache_bytes, world.network.resets.get()), (0, 1));
    world.ask("www.example.test").await;
    assert_eq!(world.traffic(), COLD);
}

#[tokio::test]
async fn a_query_in_progress_does_not_warm_the_cache_after_a_flush() {
    let world = World::new();
    let flush = async {
        while world.network.asks.borrow().len() < 3 {
            tokio::task::yield_now().await;
        }
        world.resolver.flush_all().await.unwrap();
    };
    let (reply, ()) = tokio::join!(world.ask("www.example.test"), flush);
    assert_servfail(&reply, 0, "flushed");
    world.traffic();
    assert_secure(&world.ask("www.example.test").await, Rcode::NOERROR);
    assert_eq!(world.traffic(), COLD);
}

#[tokio::test]
async fn identical_queries_share_all_their_asks() {
    let world = World::new();
    for reply in world.ask_together(&["www.example.test", "WWW.example.test", "www.EXAMPLE.test"]).await {
        assert_secure(&reply, Rcode::NOERROR);
    }
    assert_eq!(world.traffic(), COLD);
}

#[tokio::test]
async fn different_queries_share_key_fetches() {
    let world = World::new();
    let names: Vec<_> = (0..50).map(|index| format!("{index}.wild.example.test")).collect();
    assert!(world.ask_together(&names).await.iter().all(|reply| reply.header.ad()));
    let traffic = world.traffic();
    assert_eq!(
        Vec::from_iter(traffic.iter().filter(|ask| ask.ends_with("DNSKEY"))),
        [COLD[0], COLD[2], COLD[4]]
    );
}

#[tokio::test]
async fn addresses_outside_the_book_are_skipped_and_not_asked_again() {
    let world = World::new();
    world.edit(TLD, |zone| {
        zone.records.splice(0..0, (1..=25).map(|number| a("ns.example.test", [198, 51, 100, number])));
    });
    assert_secure(&world.ask("www.example.test").await, Rcode::NOERROR);
    assert_eq!((world.traffic().len(), world.resolver.stats().upstream_asks), (25 + 6, 6));
    world.ask("mail.example.test").await;
    assert_eq!(world.traffic().len(), 1);
}

#[tokio::test]
async fn a_zone_wholly_outside_the_book_fails_and_says_so() {
    let world = World::configured(|config| config.root_servers = (1..=26).map(outside).collect());
    assert_servfail(&world.ask("www.example.test").await, 22, "of . (26) is outside the testbed");
    assert_eq!(world.traffic().len(), 26);
}

#[tokio::test]
async fn a_glueless_servers_address_outlives_flush_answers_but_not_its_ttl() {
    let world = World::new();
    let zone = world.delegate(TLD, "far.test", &["host.example.test"]);
    world.add(LEAF, Record { ttl: 60, ..a("host.example.test", address_of(zone)) });
    assert_secure(&world.ask("far.test").await, Rcode::NOERROR);
    world.resolver.flush_answers();
    world.traffic();
    world.ask("a.far.test").await;
    assert_eq!(world.traffic(), ["192.0.2.4 a.far.test. A"]);
    world.advance(60);
    world.ask("b.far.test").await;
    assert_eq!(world.traffic(), ["192.0.2.3 host.example.test. A", "192.0.2.4 b.far.test. A"]);
}

#[tokio::test]
async fn glue_from_outside_the_senders_zone_is_never_asked() {
    let world = World::new();
    world.add(LEAF, pointer("kid.example.test", Rtype::NS, "missing.test"));
    world.tamper("192.0.2.3 kid", |exchange| {
        exchange.response.additional.push(a("missing.test", [198, 51, 100, 9]))
    });
    assert_servfail(
        &world.ask("kid.example.test").await,
        22,
        "no name server of kid.example.test. has an address",
    );
    assert!(!world.traffic().iter().any(|ask| ask.starts_with("198.")));
}
