//! Named values that every process must agree on, such as the database's own name.

use super::{Result, Store};
use crate::db::sql;

impl Store {
    /// The value that was first given for `name`, by any process.
    pub async fn fact_or(&self, name: &str, value: &str) -> Result<String> {
        let upsert = sql("INSERT INTO facts (name, value) VALUES ($1, $2)
                          ON CONFLICT (name) DO UPDATE SET value = facts.value RETURNING value");
        Ok(upsert.bind(name).bind(value).value(&self.db.writer).await?.unwrap_or_default())
    }

    pub async fn fact(&self, name: &str) -> Result<Option<String>> {
        sql("SELECT value FROM facts WHERE name = $1").bind(name).value(&self.db.reader).await
    }

    pub async fn set_fact(&self, name: &str, value: &str) -> Result<()> {
        let upsert = sql("INSERT INTO facts (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2");
        upsert.bind(name).bind(value).run(&self.db.writer).await.map(drop)
    }

    /// A text that stays the same for this database, and differs for a copy of it.
    pub(crate) async fn identity(&self) -> Result<String> {
        self.db.identity().await
    }
}
