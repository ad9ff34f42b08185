//! Merkle Tree Ladder mode. Each message is a leaf of an append-only forest, and only the ladder of its trees'
//! roots gets a real signature. docs/formats/merkle-tree-ladders.md has the format.

mod format;
mod hash;
mod series;
pub mod sig_tag;
mod trusted;

pub use format::{Ladder, Path, Signature, Sizes};
pub use hash::{Randomiser, Randomisers};
pub use series::Series;
pub use trusted::TrustedLadders;

pub type SeriesId = [u8; 32];
/// What names a ladder in the SigTag option.
pub type Tag = [u8; 32];
type Node = [u8; 16];
