//! Copying a database that is in use.

use std::path::Path;

use sqlx::{ConnectOptions, Connection};

use super::Store;
use super::rows::sql;
use crate::{Error, Rejection, Result};

impl Store {
    /// The copy takes its name only once it is whole, and never replaces a file.
    pub(crate) async fn backup(&self, destination: &Path) -> Result<()> {
        if destination.exists() {
            return Err(Rejection::FileExists {
                path: destination.to_owned(),
            }
            .into());
        }
        let absolute = std::path::absolute(destination).map_err(Error::file(destination))?;
        let folder = absolute.parent().unwrap_or(&absolute);
        let copy = tempfile::NamedTempFile::new_in(folder).map_err(Error::file(folder))?;
        let name = copy.path().as_os_str().as_encoded_bytes();

        let mut db = self.writer.connect_options().connect().await?;
        sql!("VACUUM INTO CAST(? AS TEXT)", name)
            .run(&mut db)
            .await?;
        db.close().await?;

        let persisted = copy
            .as_file()
            .sync_all()
            .and_then(|()| Ok(copy.persist_noclobber(destination)?));
        persisted.map(drop).map_err(Error::file(destination))
    }
}
