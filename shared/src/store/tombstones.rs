//! Names that must not come back for a while: deleted jobs, ended sessions, used sign-in codes.

use std::time::Duration;

use super::{Result, Store};
use crate::db::sql;

impl Store {
    /// Marks `name` as used up for `term`. False when it already was. Names of jobs hold no colon; give yours one.
    pub async fn add_tombstone(&self, name: &str, term: Duration) -> Result<bool> {
        let insert = sql("INSERT INTO tombstones (name, until) VALUES ($1, {now} + $2) ON CONFLICT (name) DO NOTHING");
        Ok(insert.bind(name).bind(term).run(&self.db.writer).await? == 1)
    }

    pub async fn has_tombstone(&self, name: &str) -> Result<bool> {
        sql("SELECT 1 FROM tombstones WHERE name = $1").bind(name).exists(&self.db.reader).await
    }
}
