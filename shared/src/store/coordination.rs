//! The small things that processes tell each other through the database.

use std::time::Duration;

use super::{Result, Store};
use crate::db::sql;

/// What every worker polls.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Control {
    pub paused: bool,
    /// Rises whenever a running job is cancelled.
    pub cancels: i64,
}

impl Store {
    pub async fn control(&self) -> Result<Control> {
        let row = sql("SELECT paused, cancels FROM control").first::<(i64, i64)>(&self.db.reader).await?;
        Ok(row.map(|(paused, cancels)| Control { paused: paused != 0, cancels }).unwrap_or_default())
    }

    /// While the queue is paused no job starts. Submits are accepted, and running jobs finish.
    pub async fn set_paused(&self, paused: bool, who: &str) -> Result<()> {
        sql("UPDATE control SET paused = $1").bind(i64::from(paused)).run(&self.db.writer).await?;
        self.record(if paused { "pause" } else { "resume" }, who).await
    }

    /// Succeeds when the database takes a write.
    pub async fn check(&self) -> Result<()> {
        self.lead("check", "anyone", Duration::ZERO).await.map(drop)
    }

    /// Takes or extends the right to do `chore` for `term`, unless another holder has it. A zero term gives it up.
    pub(crate) async fn lead(&self, chore: &str, holder: &str, term: Duration) -> Result<bool> {
        let upsert = "INSERT INTO leaders (chore, holder, until) VALUES ($1, $2, {now} + $3)
                      ON CONFLICT (chore) DO UPDATE SET holder = $2, until = {now} + $3
                      WHERE leaders.holder = $2 OR leaders.until <= {now}";
        Ok(sql(upsert).bind(chore).bind(holder).bind(term).run(&self.db.writer).await? == 1)
    }

    /// Marks `name` as used up for `term`. False when it already was. Names of jobs hold no colon; give yours one.
    pub async fn bury(&self, name: &str, term: Duration) -> Result<bool> {
        let insert = sql("INSERT INTO tombstones (name, until) VALUES ($1, {now} + $2) ON CONFLICT (name) DO NOTHING");
        Ok(insert.bind(name).bind(term).run(&self.db.writer).await? == 1)
    }

    pub async fn is_buried(&self, name: &str) -> Result<bool> {
        Ok(!self.numbers(sql("SELECT until FROM tombstones WHERE name = $1").bind(name)).await?.is_empty())
    }
}
