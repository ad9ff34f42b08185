use bytes::Bytes;
use pqdns_wire::{Message, Rcode};

use super::format::{cut, read_fragment_question};
use crate::packet::Packet;
use crate::serving::{Reading, Request, Responder, Response, Snapshot};

pub(crate) struct Fragmenter;

impl Responder for Fragmenter {
    fn read(&self, request: &Message) -> Reading {
        match request.question.as_ref().and_then(read_fragment_question) {
            Some((_, question)) => {
                Reading::FollowUp(Some(Message { question: Some(question), ..request.clone() }))
            }
            None => Reading::First,
        }
    }

    fn deliver(&self, first: &Request, answer: &Packet) -> Response {
        Response::whole(first, answer).unwrap_or_else(|| {
            match cut(&answer.message, first.limit, answer.is_compressed()) {
                Ok(fragments) => Response::Snapshot(Box::new(Fragments(fragments))),
                Err(reason) => Response::Truncate(Some(reason)),
            }
        })
    }

    fn no_such_fragment(&self, follow_up: &Request) -> Bytes {
        follow_up.fit(follow_up.truncated(Rcode::FORMERR), None)
    }
}

struct Fragments(Vec<Bytes>);

impl Snapshot for Fragments {
    fn weight(&self) -> usize {
        self.0.iter().map(|fragment| fragment.len() + 128).sum()
    }

    fn first(&self) -> Bytes {
        self.0[0].clone()
    }

    fn follow_up(&self, request: &Request) -> Option<Bytes> {
        let (number, _) = read_fragment_question(request.message.question.as_ref()?)?;
        self.0.get(number - 1).cloned()
    }
}
