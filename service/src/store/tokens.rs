//! Access tokens. They are long and random, so a plain hash protects them.

use mirfuzz_finding::digest;

use super::Store;
use super::rows::sql;
use crate::model::random_hex;
use crate::units::now;
use crate::{Permission, Rejection, Result, Token, limits};

const SECRET_BYTES: usize = 32;

impl Store {
    pub(crate) async fn create_token(&self, name: &str, scope: Permission) -> Result<String> {
        limits::name("the token's name", name)?;
        let secret = format!("mirfuzz_{}", random_hex::<SECRET_BYTES>()?);
        let mut db = self.write().await?;
        let statement =
            "INSERT OR IGNORE INTO tokens (name, hash, scope, created) VALUES (?, ?, ?, ?)";
        if sql!(statement, name, digest([&secret]), scope, now())
            .run(&mut db)
            .await?
            == 0
        {
            return Err(Rejection::TokenExists {
                name: name.to_owned(),
            }
            .into());
        }
        sql!("UPDATE access SET closed = true").run(&mut db).await?;
        db.commit().await?;
        Ok(secret)
    }

    pub(crate) async fn revoke_token(&self, name: &str) -> Result<()> {
        let mut db = self.write().await?;
        if sql!("DELETE FROM tokens WHERE name = ?", name)
            .run(&mut db)
            .await?
            == 0
        {
            return Err(Rejection::NoToken {
                name: name.to_owned(),
            }
            .into());
        }
        Ok(db.commit().await?)
    }

    pub(crate) async fn tokens(&self) -> Result<Vec<Token>> {
        sql!("SELECT * FROM tokens ORDER BY name")
            .all(&mut *self.read().await?)
            .await
    }

    /// Whether it has had a token since it was made, or last opened.
    pub(crate) async fn is_closed(&self) -> Result<bool> {
        sql!("SELECT closed FROM access")
            .value(&mut *self.read().await?)
            .await
    }

    pub(crate) async fn open_to_all(&self) -> Result<()> {
        let mut db = self.write().await?;
        let names: Vec<String> = sql!("SELECT name FROM tokens ORDER BY name")
            .values(&mut db)
            .await?;
        if !names.is_empty() {
            return Err(Rejection::TokensLeft { names }.into());
        }
        sql!("UPDATE access SET closed = false")
            .run(&mut db)
            .await?;
        Ok(db.commit().await?)
    }

    pub(crate) async fn has_tokens(&self) -> Result<bool> {
        sql!("SELECT EXISTS (SELECT * FROM tokens)")
            .value(&mut *self.read().await?)
            .await
    }

    pub(crate) async fn token(&self, secret: &str) -> Result<Option<Token>> {
        let query = sql!("SELECT * FROM tokens WHERE hash = ?", digest([secret]));
        query.optional(&mut *self.read().await?).await
    }
}
