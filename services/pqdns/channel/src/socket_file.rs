//! Listening on a Unix socket: the channel's, or a control socket.

use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

use tokio::net::{UnixListener, UnixStream};
use tokio::task::spawn_local;

/// Removes the file when dropped.
pub struct SocketFile(PathBuf);

impl SocketFile {
    /// Gives each connection a task of the current `LocalSet`. Replaces a socket that a killed process left behind,
    /// but no live one, and no other kind of file.
    pub fn serve<F: Future + 'static>(
        path: PathBuf,
        serve: impl Fn(UnixStream) -> F + 'static,
    ) -> io::Result<Self> {
        let is_socket = fs::symlink_metadata(&path).is_ok_and(|found| found.file_type().is_socket());
        let is_refused = |cause: io::Error| cause.kind() == io::ErrorKind::ConnectionRefused;
        if is_socket && std::os::unix::net::UnixStream::connect(&path).is_err_and(is_refused) {
            fs::remove_file(&path)?;
        }
        let listener = UnixListener::bind(&path).map_err(|cause| {
            io::Error::new(cause.kind(), format!("cannot listen on {}: {cause}", path.display()))
        })?;
        spawn_local(async move {
            loop {
                match listener.accept().await {
                    Ok((stream, _)) => drop(spawn_local(serve(stream))),
                    // Out of files, most likely: let some close.
                    Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
                }
            }
        });
        Ok(Self(path))
    }

    /// For this user alone.
    pub fn private(self) -> io::Result<Self> {
        fs::set_permissions(&self.0, fs::Permissions::from_mode(0o600)).map(|()| self)
    }
}

impl Drop for SocketFile {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}
