//! The questions that come before a client's own under QNAME minimisation (RFC 9156). No I/O.
//!
//! The rules are those of Unbound when it is not strict. Unlike Unbound, this resolver validates each answer
//! on the way, and follows a CNAME or DNAME only once the client's own question has met it.

use pqdns_wire::{Name, Question, Rtype};

use crate::limits::{MINIMISE_ONE_LABEL, MINIMISE_STEPS};

pub struct Minimiser<'a> {
    question: &'a Question,
    /// The labels of the last name given out.
    shown: usize,
    steps: usize,
    stopped: bool,
}

impl<'a> Minimiser<'a> {
    pub fn new(question: &'a Question, enabled: bool) -> Self {
        Self { question, shown: 0, steps: 0, stopped: !enabled }
    }

    /// What to ask `zone` next, or `None` for the client's question. The type is A, which hides the client's
    /// and is the least likely to upset a server (RFC 9156, 2.1).
    pub fn next(&mut self, zone: &Name) -> Option<Question> {
        if self.stopped {
            return None;
        }
        let (all, known) = (labels(&self.question.name), self.shown.max(labels(zone)));
        self.steps += 1;
        self.shown = all.min(known + self.stride(all));
        // A question of type A would hide nothing, and for DS would lead past the zone that holds it.
        if known == all || (self.shown == all && matches!(self.question.rtype, Rtype::A | Rtype::DS)) {
            return None;
        }
        let name = self.question.name.iter_suffixes().nth(all - self.shown)?;
        Some(Question::new(name, Rtype::A))
    }

    pub fn stop(&mut self) {
        self.stopped = true;
    }

    /// The later steps share the labels that the first leave, and the last take the remainder (RFC 9156, 2.3).
    /// As in Unbound, the share is of the whole name, wherever the walk began.
    fn stride(&self, all: usize) -> usize {
        if self.steps <= MINIMISE_ONE_LABEL || all <= MINIMISE_STEPS {
            return 1;
        }
        let (left, later) = (all - MINIMISE_ONE_LABEL, MINIMISE_STEPS - MINIMISE_ONE_LABEL);
        left / later + usize::from(self.steps + left % later > MINIMISE_STEPS)
    }
}

/// Without the root's.
fn labels(name: &Name) -> usize {
    name.label_count() - 1
}
