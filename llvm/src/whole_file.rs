//! Writes a file that others may be reading: it is at all times whole.

use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path};

/// Before the umask, as for any new file.
const USUAL_MODE: u32 = 0o666;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// In place of those of any new file.
    pub permissions: Option<Permissions>,
    /// Whether it must outlast a loss of power, which takes milliseconds.
    pub is_durable: bool,
}

pub fn write(path: &Path, bytes: &[u8], options: Options) -> io::Result<()> {
    let folder = path::absolute(path)?.with_file_name("");
    let mut draft = tempfile::Builder::new()
        .permissions(Permissions::from_mode(USUAL_MODE))
        .tempfile_in(folder)?;
    if let Some(permissions) = options.permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    draft.write_all(bytes)?;
    if options.is_durable {
        draft.as_file().sync_all()?;
    }
    Ok(draft.into_temp_path().persist(path)?)
}
