//! Named values that every process must agree on, such as the database's own name.

use super::{Result, Store};
use crate::db::sql;

impl Store {
    /// The value that was first given for `name`, by any process.
    pub async fn fact_or(&self, name: &str, value: &str) -> Result<String> {
        let upsert = "INSERT INTO facts (name, value) VALUES ($1, $2)
                      ON CONFLICT (name) DO UPDATE SET value = facts.value RETURNING value";
        let stored = sql(upsert).bind(name).bind(value).first(&self.db.writer).await?;
        Ok(stored.map(|(value,)| value).unwrap_or_default())
    }

    pub(crate) async fn fact(&self, name: &str) -> Result<Option<String>> {
        let value = sql("SELECT value FROM facts WHERE name = $1").bind(name).first(&self.db.reader).await?;
        Ok(value.map(|(value,)| value))
    }

    pub(crate) async fn set_fact(&self, name: &str, value: &str) -> Result<()> {
        let upsert = sql("INSERT INTO facts (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2");
        upsert.bind(name).bind(value).run(&self.db.writer).await.map(drop)
    }
}
