//! Which files `$INCLUDE` may read. A zone file can be a stranger's upload.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::ReadOptions;
use crate::error::{Parsed, Result, ZoneError};
use crate::text::{quote, unescape};

const MAX_DEPTH: usize = 16;
const MAX_INCLUDES: usize = 10_000;
/// Files that include one another many times over would otherwise cost far more than their size.
const MAX_REPEATED_BYTES: u64 = 256 << 20;

pub(super) struct Includes {
    /// The zone file's folder, and then the root.
    folders: [PathBuf; 2],
    /// Nothing outside it is read. Without symbolic links.
    fence: Option<PathBuf>,
    count: usize,
    seen: HashSet<PathBuf>,
    repeated_bytes: u64,
}

impl Includes {
    pub fn new(zone_file: &Path, options: &ReadOptions) -> Result<Self> {
        let folder =
            zone_file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let root = options.include_root.as_deref().unwrap_or(folder);
        let fence = (!options.include_anywhere).then(|| root.canonicalize()).transpose();
        let fence = fence.map_err(|cause| ZoneError::in_file(root, cause))?;
        Ok(Self {
            folders: [folder.into(), root.into()],
            fence,
            count: 0,
            seen: HashSet::new(),
            repeated_bytes: 0,
        })
    }

    /// Looks beside the file that asks, then in the folders, as BIND would with one as its `directory`.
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
        let folders = asker.parent().into_iter().chain(self.folders.iter().map(PathBuf::as_path));
        let mut found =
            folders.filter_map(|folder| folder.join(OsStr::from_bytes(&name)).canonicalize().ok());
        let allowed = |path: &PathBuf| self.fence.as_ref().is_none_or(|fence| path.starts_with(fence));
        found.find(|path| allowed(path) && path.is_file()).ok_or_else(|| match &self.fence {
            // One message for all cases, so that it does not tell which files exist outside.
            Some(fence) => {
                let (name, root) = (quote(word), fence.display());
                format!("$INCLUDE {name} is not a file inside {root}; put it there, or set --include-root")
            }
            None => format!("$INCLUDE {} is not a file; give its path from this file's folder", quote(word)),
        })
    }

    pub fn finished(&mut self, path: PathBuf, bytes: u64) {
        if !self.seen.insert(path) {
            self.repeated_bytes += bytes;
        }
    }
}
