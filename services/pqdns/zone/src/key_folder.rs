//! The files of a folder that hold keys, or look as if they did.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use pqdns_crypto::{ZoneKey, is_key_file};
use pqdns_wire::Name;

use crate::error::{Result, ZoneError};

/// Where Knot keeps its PEM files, beside its database.
const KNOT_KEYSTORE: &str = "keys";

pub(crate) fn unusable(folder: &Path) -> impl Fn(std::io::Error) -> ZoneError + Copy {
    move |cause| ZoneError::in_file(folder, format!("cannot keep keys here: {cause}"))
}

/// The folder of the keys that have this name, made if it is missing.
pub(crate) fn own_folder(folder: &Path, name: Option<&str>) -> Result<PathBuf> {
    let folder = name.map_or_else(|| folder.into(), |name| folder.join(name));
    DirBuilder::new().recursive(true).mode(0o700).create(&folder).map_err(unusable(&folder))?;
    Ok(folder)
}

/// Whether it has a key of the zone, itself or in the folder of a named key.
pub fn has_keys(folder: &Path, origin: &Name) -> bool {
    let inner = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    inner
        .chain([folder.into()])
        .any(|folder| Listing::of(&folder, origin).is_ok_and(|found| !found.own.is_empty()))
}

/// One folder's files, by what their names say. A pair goes by its `.private` file, even if that is missing.
#[derive(Default)]
pub(crate) struct Listing {
    /// The zone's pairs, each after its algorithm's number.
    pub own: BTreeSet<(u8, PathBuf)>,
    pub of_other_zones: BTreeSet<PathBuf>,
    /// Named or stored in a way that is not BIND's.
    pub foreign: BTreeSet<PathBuf>,
}

impl Listing {
    pub fn of(folder: &Path, origin: &Name) -> Result<Self> {
        let (mut listing, prefix) = (Self::default(), ZoneKey::file_prefix(origin).to_ascii_lowercase());
        for entry in fs::read_dir(folder).map_err(unusable(folder))? {
            let entry = entry.map_err(unusable(folder))?;
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().to_ascii_lowercase());
            let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
            let private_file = match extension {
                "key" => Some(path.with_extension("private")),
                "private" => Some(path.clone()),
                _ => None,
            };
            let number = name.strip_prefix(&prefix).and_then(|rest| rest.split_once('+')?.0.parse().ok());
            match (private_file, number) {
                (Some(file), Some(number)) => listing.own.insert((number, file)),
                (Some(_), None) if name.starts_with('k') && name.contains(".+") => {
                    listing.of_other_zones.insert(path.with_extension("key"))
                }
                _ if is_key_file(&path) => listing.foreign.insert(path),
                _ => false,
            };
        }
        let keystore = fs::read_dir(folder.join(KNOT_KEYSTORE)).into_iter().flatten().flatten();
        let files = keystore.map(|entry| entry.path());
        listing.foreign.extend(files.filter(|path| path.extension().is_some_and(|end| end == "pem")));
        Ok(listing)
    }
}
