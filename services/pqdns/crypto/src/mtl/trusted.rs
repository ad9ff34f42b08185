//! The verifier's side: the ladders that one key is known to have signed.

use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use super::{Ladder, Path, Signature, Sizes, Tag};
use crate::Result;
use crate::family::{Family, Verifier};

/// The current one, those that a lagging server still uses, and a spare.
const MAX_LADDERS: usize = 4;

pub struct TrustedLadders {
    verifier: Verifier,
    sizes: Sizes,
    /// The one last shown comes first.
    held: RwLock<Vec<Ladder>>,
}

impl TrustedLadders {
    pub(crate) fn new(family: &dyn Family, public_key: &[u8]) -> Result<Self> {
        let sizes = Sizes::around(family.signature_bytes());
        Ok(Self { verifier: family.verifier(public_key)?, sizes, held: RwLock::default() })
    }

    fn held(&self) -> RwLockReadGuard<'_, Vec<Ladder>> {
        self.held.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// If so, [`Self::learn`] checks no signature.
    pub fn holds(&self, ladder: &Ladder) -> bool {
        self.held().contains(ladder)
    }

    fn is_genuine(&self, ladder: &Ladder) -> bool {
        let (signed, signature) = ladder.parts();
        self.holds(ladder) || (self.verifier)(signed, signature)
    }

    /// Keeps the ladder if the key signed it, and says whether it did.
    pub fn learn(&self, ladder: &Ladder) -> bool {
        if !self.is_genuine(ladder) {
            return false;
        }
        let mut held = self.held.write().unwrap_or_else(PoisonError::into_inner);
        held.retain(|other| other != ladder);
        held.insert(0, ladder.clone());
        held.truncate(MAX_LADDERS);
        true
    }

    /// Whether the path can be judged, whatever the verdict.
    pub fn cover(&self, path: &Path) -> bool {
        self.held().iter().any(|ladder| ladder.meets(path).is_some())
    }

    /// Of the ladder last shown. The others are older, or of a series that the zone has left.
    pub fn tag(&self) -> Option<Tag> {
        self.held().first().map(Ladder::tag)
    }

    /// The most memory that it comes to hold, for series of up to four billion leaves.
    pub fn max_bytes(&self) -> usize {
        MAX_LADDERS * self.sizes.full(0, 32)
    }

    /// A full signature stands or falls with its own ladder. A condensed one must reach the highest rung held, so
    /// that as much of its path as possible is checked.
    pub(crate) fn verify(&self, message: &[u8], field: &[u8]) -> bool {
        match Signature::parse(field) {
            None => false,
            Some(Signature { path, ladder: Some(ladder) }) => {
                ladder.vouches_for(message, &path) && self.is_genuine(&ladder)
            }
            Some(Signature { path, ladder: None }) => {
                let held = self.held();
                let highest = held.iter().filter_map(|ladder| ladder.meets(&path)).max();
                held.iter().any(|ladder| ladder.meets(&path) == highest && ladder.vouches_for(message, &path))
            }
        }
    }
}
