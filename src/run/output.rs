//! Writes a file whole or not at all.

use std::io::{self, BufWriter, Write};
use std::path::Path;

/// The folder that holds `path`, as a path that can be shown and opened.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Has `write` fill a temporary file, which takes the place of `path` only if all goes well.
pub(crate) fn write_whole<T>(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
    // Renaming onto a link would replace the link and leave its target stale.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut builder = tempfile::Builder::new();
    // The umask then applies as to any new file. The default would hide the file from colleagues.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut out = BufWriter::new(builder.prefix(".mlvet-").tempfile_in(folder_of(&path))?);
    let written = write(&mut out)?;
    let file = out.into_inner()?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(written)
}
