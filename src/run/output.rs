//! Writes a file whole or not at all.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// The folder that holds `path`, as a path that can be shown and opened.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A temporary file that takes the place of another when it is finished, and is deleted otherwise.
pub(crate) struct Pending {
    out: BufWriter<NamedTempFile>,
    path: PathBuf,
}

impl Pending {
    pub(crate) fn new(path: &Path) -> io::Result<Self> {
        // Renaming onto a link would replace the link and leave its target stale.
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let mut builder = tempfile::Builder::new();
        // The umask then applies as to any new file. The default would hide the file from colleagues.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        Ok(Pending { out: BufWriter::new(builder.prefix(".mlvet-").tempfile_in(folder_of(&path))?), path })
    }

    pub(crate) fn finish(self) -> io::Result<()> {
        let file = self.out.into_inner()?;
        file.as_file().sync_all()?;
        file.persist(&self.path)?;
        Ok(())
    }
}

impl Write for Pending {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Has `write` fill a temporary file, which takes the place of `path` only if all goes well.
pub(crate) fn write_whole<T>(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
    let mut pending = Pending::new(path)?;
    let written = write(&mut pending)?;
    pending.finish().map(|()| written)
}
