//! What one client query has spent. A query does one thing at a time.

use std::cell::Cell;
use std::rc::Rc;

use crate::fault::{Fault, Result};
use crate::limits;
use crate::single_flight::Waiter;

#[derive(Default)]
pub struct Work {
    /// The client query, as `port/id`.
    pub cause: String,
    pub waiter: Rc<Waiter>,
    pub depth: Cell<u32>,
    pub missed_cache: Cell<bool>,
    pub asks: Cell<u32>,
    pub key_chunks: Cell<u32>,
    pub key_bytes: Cell<usize>,
    pub signature_checks: Cell<u32>,
    pub post_quantum_checks: Cell<u32>,
    pub mac_checks: Cell<u32>,
    pub hashes: Cell<u32>,
}

impl Work {
    pub fn spend_ask(&self) -> Result<()> {
        spend(&self.asks, limits::ASKS, "upstream queries")
    }

    /// An address outside the book costs no packet.
    pub fn refund_ask(&self) {
        self.asks.update(|asks| asks - 1);
    }

    /// The last ask brought a chunk of a key, and those have a budget of their own.
    pub fn count_as_chunk(&self) -> Result<()> {
        spend(&self.key_chunks, limits::KEY_CHUNKS, "chunks of keys").map(|()| self.refund_ask())
    }

    pub fn spend_key_bytes(&self, bytes: usize) -> Result<()> {
        self.key_bytes.update(|spent| spent + bytes);
        if self.key_bytes.get() > limits::KEY_BYTES {
            return Err(Fault::over_budget(limits::KEY_BYTES, "bytes of keys"));
        }
        Ok(())
    }

    pub fn spend_signature_check(&self, post_quantum: bool) -> Result<()> {
        spend(&self.signature_checks, limits::SIGNATURE_CHECKS, "signature checks")
            .map_err(Fault::during_validation)?;
        self.post_quantum_checks.update(|checks| checks + u32::from(post_quantum));
        Ok(())
    }

    pub fn spend_mac_check(&self) -> Result<()> {
        spend(&self.mac_checks, limits::SIGNATURE_CHECKS, "MAC checks").map_err(Fault::during_validation)
    }

    pub fn spend_hash(&self) -> Result<()> {
        spend(&self.hashes, limits::HASHES, "hashes").map_err(Fault::during_validation)
    }
}

fn spend(spent: &Cell<u32>, limit: u32, what: &str) -> Result<()> {
    if spent.get() >= limit {
        return Err(Fault::over_budget(limit, what));
    }
    spent.update(|spent| spent + 1);
    Ok(())
}
