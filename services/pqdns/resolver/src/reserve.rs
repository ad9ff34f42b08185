//! Places for queries beyond the usual number, a few for each zone.
//!
//! A zone whose servers are silent soon holds every usual place. It cannot take these from the other zones.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use pqdns_wire::Name;

use crate::limits;

#[derive(Default)]
pub struct Reserve {
    by_zone: RefCell<HashMap<Name, usize>>,
    taken: Cell<usize>,
}

impl Reserve {
    /// The place is given back when it is dropped.
    pub fn take(&self, zone: &Name) -> Option<impl Drop + use<'_>> {
        if self.taken.get() == limits::RESERVE_QUERIES {
            return None;
        }
        let mut by_zone = self.by_zone.borrow_mut();
        let held = by_zone.entry(zone.clone()).or_default();
        if *held == limits::RESERVE_PER_ZONE {
            return None;
        }
        *held += 1;
        self.taken.update(|taken| taken + 1);
        Some(scopeguard::guard(zone.clone(), |zone| self.give_back(zone)))
    }

    fn give_back(&self, zone: Name) {
        self.taken.update(|taken| taken - 1);
        let mut by_zone = self.by_zone.borrow_mut();
        if let Some(held @ 2..) = by_zone.remove(&zone) {
            by_zone.insert(zone, held - 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use pqdns_wire::parse_name;

    use super::*;

    #[test]
    fn the_reserve_has_512_places_and_16_for_a_zone() {
        let reserve = Reserve::default();
        let take = |zone: usize| reserve.take(&parse_name(&format!("z{zone}")).unwrap());
        let mut places: Vec<_> = (0..40).flat_map(|zone| [zone; 20]).filter_map(take).collect();
        assert_eq!((places.len(), reserve.by_zone.borrow().len()), (512, 32));
        places.pop();
        assert_eq!([0, 31, 39].map(|zone| take(zone).is_some()), [false, true, true]);
        places.clear();
        assert_eq!((reserve.taken.get(), reserve.by_zone.borrow().len()), (0, 0));
    }
}
