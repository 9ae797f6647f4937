//! A cheap way to see that jobs have changed.

use crate::db::sql;
use crate::store::{Result, Store};

impl Store {
    /// Each job's id, with a text that changes whenever its state, attempt or progress does.
    pub async fn marks(&self, ids: &[String]) -> Result<Vec<(String, String)>> {
        let query =
            "SELECT id, state || ' ' || attempt || ' ' || progress FROM jobs WHERE id IN (SELECT id FROM batch)";
        sql(query).batch("id TEXT", ids.iter().map(|id| (id,))).all(&self.db.reader).await
    }
}
