//! The signer's side: a forest that only grows.

use super::format::{height_over, heights};
use super::{Ladder, Node, Path, Randomiser, Randomisers, SeriesId, hash};
use crate::{Result, SigningKey};

/// It holds only the nodes above its own leaves. Those of an earlier signer are summed up by that one's rungs.
pub struct Series {
    id: SeriesId,
    earlier: Option<Ladder>,
    leaves: u64,
    /// By height. Each starts at [`Self::first_held`].
    levels: Vec<Vec<Node>>,
}

impl SigningKey {
    pub fn has_signed(&self, ladder: &Ladder) -> bool {
        let (signed, signature) = ladder.parts();
        self.algorithm().family.verifier(self.public_key()).is_ok_and(|verify| verify(signed, signature))
    }
}

impl Series {
    /// What it holds for each leaf: the leaf, and one inner node.
    pub const LEAF_BYTES: usize = 2 * size_of::<Node>();

    pub fn generate() -> Result<Self> {
        let mut id = SeriesId::default();
        openssl::rand::rand_bytes(&mut id)?;
        Ok(Self { id, earlier: None, leaves: 0, levels: vec![Vec::new(); u64::BITS as usize] })
    }

    /// Goes on where this ladder ends.
    pub fn after(ladder: Ladder) -> Self {
        let mut levels = vec![Vec::new(); u64::BITS as usize];
        heights(ladder.leaves()).for_each(|height| levels[height as usize].push(ladder.root(height)));
        Self { id: *ladder.series(), leaves: ladder.leaves(), earlier: Some(ladder), levels }
    }

    /// A full signature, in a series of its own.
    pub(crate) fn sign_alone(key: &SigningKey, message: &[u8]) -> Result<Vec<u8>> {
        let (mut series, randomiser) = (Self::generate()?, Randomisers::generate()?.of(message));
        let index = series.append(&randomiser, message);
        Ok(series.signature(index, &randomiser, Some(&series.sign(key)?)))
    }

    /// Gives the leaf's index.
    pub fn append(&mut self, randomiser: &Randomiser, message: &[u8]) -> u64 {
        let index = self.leaves;
        self.levels[0].push(hash::leaf(&self.id, index, randomiser, message));
        for height in 1..=index.trailing_ones() {
            let [left, right] = self.levels[height as usize - 1].last_chunk().expect("a pair is complete");
            let node = hash::inner(&self.id, index, height, left, right);
            self.levels[height as usize].push(node);
        }
        self.leaves += 1;
        index
    }

    /// A ladder over all leaves so far. If none was added, the earlier one still serves.
    pub fn sign(&self, key: &SigningKey) -> Result<Ladder> {
        if let Some(ladder) = self.earlier.as_ref().filter(|ladder| ladder.leaves() == self.leaves) {
            return Ok(ladder.clone());
        }
        let root = |height: u32| self.node(height, (self.leaves >> height) - 1);
        let roots: Vec<Node> = heights(self.leaves).map(root).collect();
        Ladder::sign(self.id, self.leaves, &roots, |bytes| key.private.sign(bytes))
    }

    /// For a leaf that was appended here.
    pub fn signature(&self, index: u64, randomiser: &Randomiser, ladder: Option<&Ladder>) -> Vec<u8> {
        self.lengthened(Path { series: &self.id, randomiser, index, siblings: &[] }, ladder)
    }

    /// For an earlier signer's leaf, from a path that meets that signer's ladder.
    pub fn lengthened(&self, path: Path, ladder: Option<&Ladder>) -> Vec<u8> {
        let known = self.earlier.as_ref().and_then(|earlier| earlier.meets(&path)).unwrap_or(0);
        let height = height_over(path.index, self.leaves).expect("the leaf is in the series");
        let above = (known..height).map(|height| self.node(height, path.index >> height ^ 1));
        let siblings: Vec<Node> = path.siblings[..known as usize].iter().copied().chain(above).collect();
        Path { siblings: &siblings, ..path }.signature(ladder)
    }

    /// Among the nodes of one height, counted from 0: an earlier rung, or else the first new node.
    fn first_held(&self, height: u32) -> u64 {
        self.earlier.as_ref().map_or(0, |ladder| ladder.leaves() >> height & !1)
    }

    fn node(&self, height: u32, position: u64) -> Node {
        self.levels[height as usize][(position - self.first_held(height)) as usize]
    }
}
