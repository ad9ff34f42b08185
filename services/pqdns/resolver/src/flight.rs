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

/// A query, as flights know it.
#[derive(Default)]
pub struct Traveller {
    /// Dead once that flight has ended.
    awaits: RefCell<Weak<Pilot>>,
    pub flights_joined: Cell<u32>,
}

/// The query that does a flight's work. It lives exactly as long as the flight.
struct Pilot(Rc<Traveller>);

impl Pilot {
    fn waits_for(&self, traveller: &Rc<Traveller>) -> bool {
        let next = |current: &Rc<Traveller>| current.awaits.borrow().upgrade().map(|pilot| pilot.0.clone());
        std::iter::successors(Some(self.0.clone()), next).any(|current| Rc::ptr_eq(&current, traveller))
    }
}

struct Flight<V> {
    pilot: Rc<Pilot>,
    result: watch::Sender<Option<Result<V>>>,
}

pub struct Flights<K, V>(RefCell<HashMap<K, Flight<V>>>);

enum Role<V> {
    Pilot,
    Passenger(watch::Receiver<Option<Result<V>>>),
    /// Waiting would deadlock, so it repeats the work.
    Alone,
}

impl<K: Clone + Eq + Hash, V: Clone> Flights<K, V> {
    pub fn new() -> Self {
        Self(RefCell::default())
    }

    pub async fn share(
        &self,
        key: K,
        me: &Rc<Traveller>,
        work: impl Future<Output = Result<V>>,
    ) -> Result<V> {
        loop {
            match self.board(&key, me)? {
                Role::Pilot => break,
                Role::Alone => return work.await,
                // A flight ends with no result if its pilot was dropped or failed for reasons of its own.
                Role::Passenger(mut result) => {
                    if let Some(result) = result.changed().await.ok().and_then(|()| result.borrow().clone()) {
                        return result;
                    }
                }
            }
        }
        let landing = Landing { flights: self, key };
        let result = work.await;
        if !result.as_ref().is_err_and(|fault| fault.private) {
            self.0.borrow()[&landing.key].result.send_replace(Some(result.clone()));
        }
        result
    }

    fn board(&self, key: &K, me: &Rc<Traveller>) -> Result<Role<V>> {
        let mut flights = self.0.borrow_mut();
        let Some(flight) = flights.get(key) else {
            let flight = Flight { pilot: Rc::new(Pilot(me.clone())), result: watch::Sender::new(None) };
            flights.insert(key.clone(), flight);
            return Ok(Role::Pilot);
        };
        if Rc::ptr_eq(&flight.pilot.0, me) {
            let fault =
                Fault::new(Code::NoReachableAuthority, "the delegations depend on each other in a cycle");
            return Err(Fault { private: true, ..fault });
        }
        if flight.pilot.waits_for(me) {
            return Ok(Role::Alone);
        }
        me.awaits.replace(Rc::downgrade(&flight.pilot));
        me.flights_joined.update(|joined| joined + 1);
        Ok(Role::Passenger(flight.result.subscribe()))
    }
}

struct Landing<'a, K: Eq + Hash, V> {
    flights: &'a Flights<K, V>,
    key: K,
}

impl<K: Eq + Hash, V> Drop for Landing<'_, K, V> {
    fn drop(&mut self) {
        self.flights.0.borrow_mut().remove(&self.key);
    }
}
