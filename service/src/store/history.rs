//! What happened to each finding.

use mirfuzz_finding::digest;

use super::matching::{Matching, condition};
use super::rows::{Db, sql};
use super::{Store, findings, targets};
use crate::model::{Event, EventKind, News};
use crate::units::now;
use crate::{Filter, Result};

impl Store {
    /// Of the findings that match, newest first. Under a filter by target, a finding is news from its
    /// first crash there.
    pub(crate) async fn latest_news(&self, filter: &Filter, limit: u32) -> Result<Vec<News>> {
        let db = &mut *self.snapshot().await?;
        let state = filter.state.map_or("true".to_owned(), condition);
        let mut query = Matching::new(db, filter, &state).await?;
        query.bind(
            "SELECT events.id, max(at, first_seen) AS since FROM events JOIN ranked ON ranked.id = finding
             WHERE kind IN ('found', 'reopened') ORDER BY since DESC, events.id DESC LIMIT ?",
            limit,
        );
        let mut latest = Vec::new();
        for (id, at) in query.all::<(i64, i64)>(db).await? {
            let News {
                mut event, finding, ..
            } = news(db, id).await?;
            let finding = targets::view(db, finding, filter.target.as_deref()).await?;
            if let Some(names) = filter
                .target
                .as_ref()
                .filter(|_| event.kind == EventKind::Found)
            {
                (event.at, event.text) = (
                    at,
                    format!("Found on {}", finding.target.as_ref().unwrap_or(names)),
                );
            }
            latest.push(News { id, event, finding });
        }
        Ok(latest)
    }

    /// A webhook hears of what happens from now on, or from where it left off.
    pub(crate) async fn subscribe(&self, url: &str) -> Result<()> {
        let mut db = self.write().await?;
        let statement = "INSERT OR IGNORE INTO webhooks SELECT ?, coalesce(max(id), 0) FROM events";
        sql!(statement, digest([url])).run(&mut db).await?;
        Ok(db.commit().await?)
    }

    pub(crate) async fn next_undelivered(&self, url: &str) -> Result<Option<News>> {
        let db = &mut *self.snapshot().await?;
        let next = sql!(
            "SELECT id FROM events WHERE kind IN ('found', 'reopened')
             AND id > (SELECT delivered FROM webhooks WHERE url_hash = ?) ORDER BY id LIMIT 1",
            digest([url])
        );
        match next.optional(db).await? {
            Some((id,)) => news(db, id).await.map(Some),
            None => Ok(None),
        }
    }

    pub(crate) async fn mark_delivered(&self, url: &str, event: i64) -> Result<()> {
        let mut db = self.write().await?;
        let statement = "UPDATE webhooks SET delivered = ? WHERE url_hash = ?";
        sql!(statement, event, digest([url])).run(&mut db).await?;
        Ok(db.commit().await?)
    }
}

async fn news(db: &mut Db, id: i64) -> Result<News> {
    let event = sql!("SELECT * FROM events WHERE id = ?", id)
        .one(db)
        .await?;
    let finding: String = sql!("SELECT finding FROM events WHERE id = ?", id)
        .value(db)
        .await?;
    Ok(News {
        id,
        event,
        finding: findings::get(db, &finding).await?,
    })
}

pub(super) async fn record(
    db: &mut Db,
    finding: &str,
    kind: EventKind,
    actor: Option<&str>,
    text: &str,
) -> Result<()> {
    let statement = "INSERT INTO events (finding, at, kind, actor, text) VALUES (?, ?, ?, ?, ?)";
    sql!(statement, finding, now(), kind, actor, text)
        .run(db)
        .await?;
    Ok(())
}

pub(super) async fn of(db: &mut Db, finding: &str) -> Result<Vec<Event>> {
    sql!(
        "SELECT * FROM events WHERE finding = ? ORDER BY id",
        finding
    )
    .all(db)
    .await
}
