//! Splitting a target off a finding.
//!
//! Crashes keep their title. So a duplicate that has only that target leaves whole, and any other
//! finding in the tree gives up a part with its own title. All that leave are merged into one.

use mirfuzz_finding::{Signature, digest};
use sqlx::FromRow;

use super::rows::{Db, sql};
use super::{Asker, Store, causes, findings, fixes, history, merges};
use crate::model::id;
use crate::{EventKind, Finding, Rejection, Result};

#[derive(FromRow)]
struct Member {
    id: String,
    merged_into: Option<String>,
    on_target: bool,
    elsewhere: bool,
}

impl Store {
    /// Moves a target's crashes, past and future, to a finding of their own, and returns that.
    pub(crate) async fn split(&self, id: &str, target: &str, asker: Asker<'_>) -> Result<Finding> {
        let mut db = self.write().await?;
        let part = match asker.earlier(&mut db).await? {
            Some(part) => part,
            None => {
                let whole = findings::resolve(&mut db, id).await?;
                let part = split(&mut db, &whole.id, target, asker.actor).await?;
                asker.remember(&mut db, &part).await?;
                part
            }
        };
        let part = findings::get(&mut db, &part).await?;
        db.commit().await?;
        Ok(part)
    }
}

async fn split(db: &mut Db, whole: &str, target: &str, actor: Option<&str>) -> Result<String> {
    let tree = tree(db, whole, target).await?;
    check(whole, target, &tree)?;

    // Each with the finding that it is merged into.
    let mut leaving: Vec<(String, Option<&str>)> = Vec::new();
    let mut roots = vec![whole.to_owned()];
    for member in tree.iter().filter(|member| member.on_target) {
        let home = if member.elsewhere {
            let part = add_part(db, &member.id, target, actor).await?;
            roots.push(part.clone());
            leaving.push((part.clone(), None));
            part
        } else {
            leaving.push((member.id.clone(), member.merged_into.as_deref()));
            member.id.clone()
        };
        let statement = "UPDATE variants SET home = ?, pinned = 1 WHERE home = ? AND target = ?";
        sql!(statement, home, &member.id, target).run(db).await?;
    }

    for staying in tree.iter().filter(|member| member.elsewhere) {
        for (id, _) in &leaving {
            if merges::is_under(db, &staying.id, id).await? {
                merges::link(db, &staying.id, Some(whole)).await?;
            }
        }
    }
    let head = &leaving[0].0;
    merges::link(db, head, None).await?;
    for (id, merged_into) in &leaving[1..] {
        if !leaving
            .iter()
            .any(|(other, _)| Some(other.as_str()) == *merged_into)
        {
            merges::link(db, id, Some(head)).await?;
        }
    }
    causes::tell_apart(db, whole, head).await?;
    let text = format!("{target} split off as {head}");
    history::record(db, whole, EventKind::Grouping, actor, &text).await?;
    merges::settle(db, &Vec::from_iter(roots.iter().map(String::as_str)), actor).await?;
    fixes::reopen_if_failing(db, head).await?;
    Ok(head.clone())
}

/// The root, and then its duplicates from the oldest on. A duplicate has no tree.
async fn tree(db: &mut Db, root: &str, target: &str) -> Result<Vec<Member>> {
    sql!(
        "SELECT id, merged_into,
                EXISTS (SELECT * FROM variants WHERE home = findings.id AND target = ?2) AS on_target,
                EXISTS (SELECT * FROM variants WHERE home = findings.id AND target <> ?2) AS elsewhere
         FROM findings WHERE (id = ?1 AND duplicate_of IS NULL) OR duplicate_of = ?1
         ORDER BY id <> ?1, rowid",
        root,
        target,
    )
    .all(db)
    .await
}

fn check(id: &str, target: &str, tree: &[Member]) -> Result<(), Rejection> {
    let (id, target) = (id.to_owned(), target.to_owned());
    if !tree.iter().any(|member| member.on_target) {
        Err(Rejection::NotOnTarget { id, target })
    } else if !tree.iter().any(|member| member.elsewhere) {
        Err(Rejection::OnlyTarget { id })
    } else if tree[0].on_target && !tree[0].elsewhere {
        Err(Rejection::OwnTarget { id, target })
    } else {
        Ok(())
    }
}

/// Returns the id of a new finding with the title of `of`.
async fn add_part(db: &mut Db, of: &str, target: &str, actor: Option<&str>) -> Result<String> {
    let Finding {
        oracle,
        pass,
        title,
        ..
    } = findings::get(db, of).await?;
    let signature = Signature {
        oracle,
        pass,
        title,
    };
    let mut part = of.to_owned();
    // Regrouping may have brought the target back after an earlier split.
    while !findings::insert(db, &part, &signature).await? {
        part = digest([&part, target])[..id::DIGITS].to_owned();
    }
    let text = format!("Split off from {of}");
    history::record(db, &part, EventKind::Grouping, actor, &text).await?;
    Ok(part)
}
