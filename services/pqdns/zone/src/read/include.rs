//! Which files `$INCLUDE` may read. A zone file can be a stranger's upload.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::error::Parsed;
use crate::text::{quote, unescape};

const MAX_DEPTH: usize = 16;
const MAX_INCLUDES: usize = 10_000;
/// Files that include one another many times over would otherwise cost far more than their size.
const MAX_REPEATED_BYTES: u64 = 256 << 20;

pub(super) struct Includes {
    /// Without symbolic links.
    root: PathBuf,
    count: usize,
    seen: HashSet<PathBuf>,
    repeated_bytes: u64,
}

impl Includes {
    pub fn new(root: PathBuf) -> Self {
        Self { root, count: 0, seen: HashSet::new(), repeated_bytes: 0 }
    }

    /// Looks beside the file that asks, then in the root, as BIND would with that as its `directory`.
    pub fn resolve(&mut self, word: &[u8], asker: &Path, depth: usize) -> Parsed<PathBuf> {
        self.count += 1;
        if depth >= MAX_DEPTH {
            return Err(format!(
                "$INCLUDE is nested more than {MAX_DEPTH} deep; check for a file that includes itself"
            ));
        }
        if self.count > MAX_INCLUDES || self.repeated_bytes > MAX_REPEATED_BYTES {
            return Err(format!(
                "a zone may use $INCLUDE {MAX_INCLUDES} times, and read 256 MiB again; join the files"
            ));
        }
        let mut name = Vec::new();
        unescape(word, &mut name)?;
        let folders = asker.parent().into_iter().chain([self.root.as_path()]);
        let mut found =
            folders.filter_map(|folder| folder.join(OsStr::from_bytes(&name)).canonicalize().ok());
        // One message for all cases, so that it does not tell which files exist outside.
        found.find(|path| path.starts_with(&self.root) && path.is_file()).ok_or_else(|| {
            let (name, root) = (quote(word), self.root.display());
            format!("$INCLUDE {name} is not a file inside {root}; put it there, or set --include-root")
        })
    }

    pub fn finished(&mut self, path: PathBuf, bytes: u64) {
        if !self.seen.insert(path) {
            self.repeated_bytes += bytes;
        }
    }
}
