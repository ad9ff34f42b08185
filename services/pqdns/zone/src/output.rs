//! An output file that appears whole or not at all.

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use nix::fcntl::{AT_FDCWD, AtFlags, OFlag};
use nix::libc;
use pqdns_crypto::is_key_file;
use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, getxattr};
use rustix::io::Errno;
use tempfile::{Builder, TempPath};

use crate::capacity;
use crate::error::{Result, ZoneError};

const WRITE_BACK_BYTES: u64 = 2 << 20;
/// See acl(5) and xattr(7).
const ACCESS_LIST: &str = "system.posix_acl_access";
const MAX_ATTRIBUTE_BYTES: usize = 1 << 16;

enum Draft {
    /// It has no name until it is whole, so even a killed signer leaves nothing behind.
    Nameless,
    /// For file systems without `O_TMPFILE`.
    Named(TempPath),
    /// The target is a pipe or a device, which must not be replaced.
    Direct,
}

pub(crate) struct Output {
    file: File,
    draft: Draft,
    target: PathBuf,
    /// For messages, such as "the signed zone".
    what: &'static str,
    pub written_bytes: u64,
    /// Up to here, the kernel has been told to write it to disk.
    sent_bytes: u64,
}

impl Output {
    pub fn create(path: &Path, what: &'static str, inputs: &[PathBuf], expected_bytes: u64) -> Result<Self> {
        // A symbolic link stays, and what it points to is replaced.
        let target = path.canonicalize().or_else(|_| std::path::absolute(path));
        let unwritable = |cause| ZoneError::in_file(path, format!("cannot write {what} here: {cause}"));
        let target = target.map_err(unwritable)?;
        if inputs.contains(&target) {
            return Err(ZoneError::in_file(
                path,
                format!("{what} would replace its own source; choose another output"),
            ));
        }
        if is_key_file(&target) {
            return Err(ZoneError::in_file(
                path,
                format!("{what} would take the place of a key; choose another output"),
            ));
        }
        if fs::metadata(&target).is_ok_and(|found| !found.is_file()) {
            let file = OpenOptions::new().write(true).open(&target).map_err(unwritable)?;
            return Ok(Self { file, draft: Draft::Direct, target, what, written_bytes: 0, sent_bytes: 0 });
        }
        let old = fs::metadata(&target).ok();
        let mode = if old.is_some() { 0o600 } else { mode_within(inputs) };
        let (file, draft) = open_draft(folder_of(&target), mode).map_err(unwritable)?;
        if let Some(old) = old {
            // A name server may be able to read the file only as its owner, or through its group.
            keep_owner(&file, &old).map_err(|cause| {
                let owner = format!("user {} and group {}", old.uid(), old.gid());
                ZoneError::in_file(path, format!("{what} cannot keep this file's owner, {owner}: {cause}; run as that user, or remove the file first"))
            })?;
            keep_access_list(&file, &target).map_err(unwritable)?;
            file.set_permissions(old.permissions()).map_err(unwritable)?;
        }
        if let Some(free) = capacity::free_disk_bytes(&file).filter(|&free| free < expected_bytes) {
            let [needed, free] = [expected_bytes, free].map(|bytes| bytes as f64 / 1e6);
            let cause =
                format!("{what} needs about {needed:.1} MB, and the disk has {free:.1} MB free; make room");
            return Err(ZoneError::in_file(path, cause));
        }
        Ok(Self { file, draft, target, what, written_bytes: 0, sent_bytes: 0 })
    }

    pub fn write(&mut self, text: &[u8]) -> Result<()> {
        self.file.write_all(text).map_err(|cause| failed(&self.target, self.what, cause))?;
        self.written_bytes += text.len() as u64;
        // The disk then works while we do, and little is left for the final sync, which reports any failure.
        if self.written_bytes - self.sent_bytes >= WRITE_BACK_BYTES {
            let (start, length) = (self.sent_bytes as i64, (self.written_bytes - self.sent_bytes) as i64);
            // SAFETY: it takes no pointers, and the file is open.
            unsafe {
                libc::sync_file_range(self.file.as_raw_fd(), start, length, libc::SYNC_FILE_RANGE_WRITE)
            };
            self.sent_bytes = self.written_bytes;
        }
        Ok(())
    }

    pub fn put_in_place(self) -> Result<()> {
        let Self { file, draft, target, what, .. } = self;
        let attempt = || {
            let named = match draft {
                Draft::Direct => return Ok(()),
                Draft::Named(path) => file.sync_all().map(|()| path)?,
                Draft::Nameless => {
                    file.sync_all()?;
                    let open = format!("/proc/self/fd/{}", file.as_raw_fd());
                    let link = |name: &Path| {
                        Ok(nix::unistd::linkat(
                            AT_FDCWD,
                            open.as_str(),
                            AT_FDCWD,
                            name,
                            AtFlags::AT_SYMLINK_FOLLOW,
                        )?)
                    };
                    Builder::new().make_in(folder_of(&target), link)?.into_temp_path()
                }
            };
            named.persist(&target).map_err(|failure| failure.error)
        };
        attempt().map_err(|cause| failed(&target, what, cause))
    }
}

/// Where a scratch file goes: on the output's disk, since the folder for temporary files may be in memory.
pub(crate) fn scratch_folder(output: &Path) -> PathBuf {
    match output.canonicalize().or_else(|_| std::path::absolute(output)) {
        Ok(target) if target.is_file() || !target.exists() => folder_of(&target).into(),
        _ => std::env::temp_dir(),
    }
}

/// For a new file, before the umask: closed to the group, or to others, if they cannot read one of its sources.
fn mode_within(inputs: &[PathBuf]) -> u32 {
    let sources = inputs.iter().filter_map(|input| fs::metadata(input).ok()).filter(Metadata::is_file);
    let shared = sources.fold(0o044, |shared, source| shared & source.mode());
    0o600 | shared | shared >> 1
}

fn keep_owner(draft: &File, old: &Metadata) -> io::Result<()> {
    let new = draft.metadata()?;
    if (new.uid(), new.gid()) == (old.uid(), old.gid()) {
        return Ok(());
    }
    fchown(draft, Some(old.uid()), Some(old.gid()))
}

/// Without it, a name server that it names would lose the file, and the group would gain its mask's rights.
fn keep_access_list(draft: &File, old: &Path) -> io::Result<()> {
    let mut list = vec![0; MAX_ATTRIBUTE_BYTES];
    let kept = match getxattr(old, ACCESS_LIST, &mut list[..]) {
        Ok(length) => fsetxattr(draft, ACCESS_LIST, &list[..length], XattrFlags::empty()),
        // The draft may have inherited one from its folder.
        Err(Errno::NODATA) => fremovexattr(draft, ACCESS_LIST),
        Err(cause) => Err(cause),
    };
    match kept {
        Err(Errno::NODATA | Errno::NOTSUP) => Ok(()),
        other => Ok(other?),
    }
}

fn open_draft(folder: &Path, mode: u32) -> io::Result<(File, Draft)> {
    match OpenOptions::new().write(true).mode(mode).custom_flags(OFlag::O_TMPFILE.bits()).open(folder) {
        Ok(file) if Path::new("/proc/self/fd").exists() => Ok((file, Draft::Nameless)),
        _ => {
            fs::metadata(folder)?;
            let (file, path) =
                Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(folder)?.into_parts();
            Ok((file, Draft::Named(path)))
        }
    }
}

fn folder_of(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}

fn failed(target: &Path, what: &str, cause: io::Error) -> ZoneError {
    ZoneError::Failed(format!("{}: writing {what} failed: {cause}", target.display()))
}
