//! Files, in pieces that fit a line.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use data_encoding::BASE64;

const PIECE_BYTES: u64 = 1 << 20;

pub(crate) fn put(pieces: &[(PathBuf, String)]) -> io::Result<()> {
    pieces.iter().try_for_each(|(path, text)| {
        let bytes = BASE64.decode(text.as_bytes()).map_err(io::Error::other)?;
        fs::create_dir_all(path.parent().unwrap_or(path))
            .and_then(|()| File::options().create(true).append(true).open(path)?.write_all(&bytes))
            .map_err(|error| about(path, &error))
    })
}

pub(crate) fn permit(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, fs::Permissions::from_mode(0o775)).map_err(|error| about(path, &error))
}

/// Empty at the end of the file.
pub(crate) fn get(path: &Path, offset: u64) -> io::Result<String> {
    let (mut file, mut bytes) = (File::open(path).map_err(|error| about(path, &error))?, Vec::new());
    file.seek(SeekFrom::Start(offset))?;
    file.take(PIECE_BYTES).read_to_end(&mut bytes)?;
    Ok(BASE64.encode(&bytes))
}

pub(crate) fn about(path: &Path, error: &io::Error) -> io::Error {
    io::Error::other(format!("{}: {error}", path.display()))
}
