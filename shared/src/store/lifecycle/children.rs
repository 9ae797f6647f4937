//! Jobs that a job submits, and the parents that wait for them.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    db::{Db, sql},
    digest,
    job::{Child, State},
    message::{self, TooLarge},
    store::{Claim, NewJob, Result, Store},
};

/// A child's id, and its parent's `seq`.
#[derive(Serialize)]
pub struct Heir {
    child: String,
    parent: i64,
}

/// What a child takes from its parent.
#[derive(Clone, Deserialize)]
pub struct Inheritance {
    child: String,
    owner: Option<String>,
    owner_name: Option<String>,
    group_name: String,
    traceparent: Option<String>,
}

/// `None` for a child that an earlier attempt submitted, and that has been deleted since.
///
/// It takes a batch, or thousands of children would hold the readers until the worker took that for an outage.
pub async fn inheritances(db: &Db, heirs: &[Heir]) -> Result<Vec<Option<Inheritance>>> {
    let query = sql("WITH {batch: child TEXT, parent BIGINT}
         SELECT child, owner, owner_name, group_name, traceparent FROM batch CROSS JOIN jobs
         WHERE jobs.seq = batch.parent AND NOT EXISTS (SELECT 1 FROM tombstones WHERE name = child)");
    let found: Vec<Inheritance> = query.batch(heirs).all(&db.reader).await?;
    let found: HashMap<&str, &Inheritance> = found.iter().map(|found| (&*found.child, found)).collect();
    Ok(heirs.iter().map(|heir| found.get(&*heir.child).copied().cloned()).collect())
}

impl Store {
    /// Returns the child's id, which the parent and `key` decide, so that a second attempt submits nothing new.
    pub async fn submit_child(
        &self,
        parent: &Claim,
        key: &str,
        kind: &str,
        params: Value,
    ) -> Result<Result<String, TooLarge>> {
        let id = digest(format!("child of {} {}: {key}", parent.seq, parent.id));
        let inherited = self.inheritances.write(Heir { child: id.clone(), parent: parent.seq }).await?;
        let Some(Inheritance { owner, owner_name, group_name, traceparent, .. }) = inherited else { return Ok(Ok(id)) };
        if let Err(too_large) = message::json(&id, kind, &params.to_string(), traceparent.as_deref()) {
            return Ok(Err(too_large));
        }
        let (group, parent) = (Some(group_name), Some(parent.id.clone()));
        let new =
            NewJob { kind: kind.into(), params, owner, owner_name, group, parent, traceparent, ..NewJob::default() };
        let (_, row) = self.queued_job(id.clone(), &new);
        self.accepts.write(row).await?;
        Ok(Ok(id))
    }

    /// In the order in which they were submitted.
    pub async fn children(&self, parent: &str) -> Result<Vec<Child>> {
        #[derive(Deserialize)]
        struct Row {
            id: String,
            state: State,
            result: Option<String>,
            error: Option<String>,
        }
        let query = sql("SELECT id, state, result, error FROM jobs WHERE parent = $1 ORDER BY seq + 0").bind(parent);
        let child = |Row { id, state, result, error }| Child {
            id,
            state,
            result: result.and_then(|json| serde_json::from_str(&json).ok()),
            error,
        };
        Ok(query.all(&self.db.reader).await?.into_iter().map(child).collect())
    }

    /// Owes a message to each waiting parent whose children have all ended, and returns how many those are.
    pub(crate) async fn wake_parents(&self, limit: usize) -> Result<u64> {
        let ready = sql("SELECT seq FROM jobs WHERE waits_for = 'children' AND NOT EXISTS
                             (SELECT 1 FROM jobs AS child WHERE child.parent = jobs.id AND child.finished_at IS NULL)
                         ORDER BY seq LIMIT $1");
        let ready: Vec<i64> = ready.bind(limit).column(&self.db.reader).await?;
        if ready.is_empty() {
            return Ok(0);
        }
        let update = sql("UPDATE jobs SET waits_for = NULL, due_at = {now}, send_at = {now}
             WHERE seq IN (SELECT seq FROM jobs WHERE seq {in numbers} {in lock order} {for update})
               AND waits_for = 'children'");
        update.list(ready).run(&self.db.unsynced).await
    }
}
