//! Shares identical work among concurrent queries.
//!
//! The first query to want a result works it out on its own budget, and the others wait. A query waits for at
//! most one flight, so who waits for whom is a set of chains, and no query ever adds the link that closes one.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::hash::Hash;
use std::rc::{Rc, Weak};

use tokio::sync::watch;

use crate::fault::{Code, Fault, Result};

/// A query, as it waits for others.
#[derive(Default)]
pub struct Waiter {
    /// Dead once that flight has ended.
    awaits: RefCell<Weak<Leader>>,
    pub shared_waits: Cell<u32>,
}

/// The query that does a flight's work. It lives exactly as long as the flight.
struct Leader(Rc<Waiter>);

impl Leader {
    fn waits_for(&self, waiter: &Rc<Waiter>) -> bool {
        let next = |current: &Rc<Waiter>| current.awaits.borrow().upgrade().map(|leader| leader.0.clone());
        std::iter::successors(Some(self.0.clone()), next).any(|current| Rc::ptr_eq(&current, waiter))
    }
}

struct Flight<V> {
    leader: Rc<Leader>,
    result: watch::Sender<Option<Result<V>>>,
}

pub struct SingleFlight<K, V>(RefCell<HashMap<K, Flight<V>>>);

enum Role<V> {
    Leader,
    Follower(watch::Receiver<Option<Result<V>>>),
    /// Waiting would deadlock, so it repeats the work.
    Alone,
}

impl<K: Clone + Eq + Hash, V: Clone> SingleFlight<K, V> {
    pub fn new() -> Self {
        Self(RefCell::default())
    }

    pub async fn share(&self, key: K, me: &Rc<Waiter>, work: impl Future<Output = Result<V>>) -> Result<V> {
        loop {
            match self.join(&key, me)? {
                Role::Leader => break,
                Role::Alone => return work.await,
                // A flight ends with no result if its leader was dropped or failed for reasons of its own.
                Role::Follower(mut result) => {
                    if let Some(result) = result.changed().await.ok().and_then(|()| result.borrow().clone()) {
                        return result;
                    }
                }
            }
        }
        // Ends the flight, also if its leader is dropped.
        scopeguard::defer! { self.0.borrow_mut().remove(&key); }
        let result = work.await;
        if !result.as_ref().is_err_and(|fault| fault.private) {
            self.0.borrow()[&key].result.send_replace(Some(result.clone()));
        }
        result
    }

    fn join(&self, key: &K, me: &Rc<Waiter>) -> Result<Role<V>> {
        let mut flights = self.0.borrow_mut();
        let Some(flight) = flights.get(key) else {
            let flight = Flight { leader: Rc::new(Leader(me.clone())), result: watch::Sender::new(None) };
            flights.insert(key.clone(), flight);
            return Ok(Role::Leader);
        };
        if Rc::ptr_eq(&flight.leader.0, me) {
            let fault =
                Fault::new(Code::NoReachableAuthority, "the delegations depend on each other in a cycle");
            return Err(Fault { private: true, ..fault });
        }
        if flight.leader.waits_for(me) {
            return Ok(Role::Alone);
        }
        me.awaits.replace(Rc::downgrade(&flight.leader));
        me.shared_waits.update(|joined| joined + 1);
        Ok(Role::Follower(flight.result.subscribe()))
    }
}
