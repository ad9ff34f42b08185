use std::time::{Duration, Instant};

use pqdns_channel::MacKey;
use pqdns_wire::{Dnskey, Message, Name, Rcode, Rtype};

use super::ciphertext::{self, Ciphertext, is_replaceable};
use crate::asking::{Context, FIRST, Outcome, Requester, Step};
use crate::packet::{Packet, uncompressed_len};
use crate::rrsigs::rrsig_in;
use crate::{Operation, cookie};

/// How long a server that refused a ciphertext is sent none. FORMERR can be forged, so not for ever.
const REFUSAL_LIFE: Duration = Duration::from_secs(900);
const REFUSED: &str = "the server answers a ciphertext with FORMERR";

/// When a server last refused a ciphertext.
#[derive(Default)]
struct RefusedAt(Option<Instant>);

#[derive(Default)]
pub(crate) struct Encapsulator(Option<Encapsulated>);

/// An exchange whose query carries a ciphertext.
struct Encapsulated {
    zone: Name,
    ciphertext: Ciphertext,
    mac_key: MacKey,
    second: Box<dyn Requester>,
    was_truncated: bool,
}

impl Encapsulated {
    fn start(cx: &mut Context) -> Result<Self, &'static str> {
        const NO_KEY: &str = "no validated KEM key may be used for this query";
        let zone = Name::from_octets(cx.zone.name.clone()).map_err(|_| NO_KEY)?;
        let mut usable = cx.zone.kem_keys.iter().filter_map(|rdata| {
            let key = Dnskey::parse(rdata).ok()?;
            let kem = cx.settings.catalogue.kem_by_number(key.algorithm)?;
            Some((kem, key.tag(), kem.encapsulate(&key.public_key).ok()?))
        });
        let (kem, key_tag, sent) = usable.next().ok_or(NO_KEY)?;
        Operation::Encapsulation.count();
        if !cx.query.edns().is_ok_and(|edns| edns.is_some_and(|edns| edns.dnssec_ok)) {
            return Err("the query does not ask for DNSSEC records");
        }
        if cx.peer.state::<RefusedAt>().0.is_some_and(|at| cx.now < at + REFUSAL_LIFE) {
            return Err(REFUSED);
        }
        let algorithm = kem.number;
        let ciphertext = Ciphertext { key_tag, algorithm, index: 0, count: 1, data: sent.ciphertext.into() };
        let key = ciphertext.mac_key(kem.hash, &sent.shared_secret, &zone, cx.question);

        let cookie_bytes = if cx.cookies { cookie::MAX_OPTION_BYTES } else { 0 };
        let overhead = uncompressed_len(cx.query) + ciphertext::RECORD_BYTES + cookie_bytes;
        let room = usize::from(cx.settings.max_udp_size).saturating_sub(overhead);
        let parts = ciphertext.split(room).ok_or("the query has no room for the ciphertext")?;
        cx.flight.ask(
            FIRST,
            "query with ciphertext".into(),
            parts.iter().map(|part| part.added_to(cx.query)).collect(),
        );
        let second = (cx.settings.second_delivery.requester)();
        Ok(Self {
            zone,
            ciphertext,
            mac_key: MacKey { algorithm, key_tag, key },
            second,
            was_truncated: false,
        })
    }

    /// Says what came of the ciphertext. Checking the MACs is the validator's work.
    fn judge(&self, outcome: Outcome) -> Outcome {
        let rrsigs = outcome.answer.message.records().filter_map(rrsig_in);
        let (macs, signatures): (Vec<_>, Vec<_>) = rrsigs
            .filter(|rrsig| is_replaceable(rrsig, &self.zone))
            .partition(|rrsig| rrsig.algorithm == self.mac_key.algorithm);
        let fallback = match (macs.is_empty(), signatures.is_empty(), self.was_truncated) {
            (true, false, _) => Some("the server sent signatures in spite of the ciphertext"),
            (_, _, true) => Some("the answer is too large even with MACs"),
            _ => None,
        };
        let (used, fallback) = (!macs.is_empty(), fallback.map(Into::into));
        Outcome { used, fallback, mac_key: Some(self.mac_key.clone()), ..outcome }
    }
}

/// Stock CoreDNS and NSD answer so, NSD without the question.
fn is_refusal(reply: &Message, cx: &Context) -> bool {
    reply.header.rcode() == Rcode::FORMERR
        && reply.question.as_ref().is_none_or(|question| question == cx.question)
}

fn ask_without_ciphertext(cx: &mut Context) -> Step {
    cx.peer.state::<RefusedAt>().0 = Some(cx.now);
    Step::Restart(cx.settings.second_delivery, Some(REFUSED.into()))
}

impl Requester for Encapsulator {
    fn start(&mut self, cx: &mut Context) -> Step {
        // These answers need their signatures, so the second delivery is the protocol at work and no fallback.
        if matches!(cx.question.rtype, Rtype::DNSKEY | Rtype::RRSIG) {
            return Step::Restart(cx.settings.second_delivery, None);
        }
        match Encapsulated::start(cx) {
            Ok(encapsulated) => self.0 = Some(encapsulated),
            Err(reason) => return Step::Restart(cx.settings.second_delivery, Some(reason.into())),
        }
        Step::Wait
    }

    fn on_reply(&mut self, reply: &Packet, cx: &mut Context) -> Step {
        let Some(encapsulated) = &mut self.0 else { return Step::Ignore };
        if cx.flight.awaits(FIRST) && is_refusal(&reply.message, cx) {
            cx.answered(FIRST);
            return ask_without_ciphertext(cx);
        }
        match encapsulated.second.on_reply(reply, cx) {
            Step::Done(outcome) => Step::Done(encapsulated.judge(outcome)),
            Step::Ignore => Step::Ignore,
            step => {
                encapsulated.was_truncated = true;
                step
            }
        }
    }

    fn stream_query(&self, query: &Message) -> Message {
        self.0.as_ref().map_or_else(|| query.clone(), |encapsulated| encapsulated.ciphertext.added_to(query))
    }

    fn on_stream_answer(&mut self, outcome: Outcome, cx: &mut Context) -> Step {
        match &self.0 {
            Some(_) if is_refusal(&outcome.answer.message, cx) => ask_without_ciphertext(cx),
            Some(encapsulated) => Step::Done(encapsulated.judge(outcome)),
            None => Step::Done(outcome),
        }
    }
}
