//! A cheap way to see that jobs have changed.

use serde::Deserialize;

use crate::{
    db::sql,
    store::{Result, Store},
};

impl Store {
    /// Each job's id, with a text that changes whenever its state, attempt, progress or log does.
    pub async fn marks(&self, ids: &[String]) -> Result<Vec<(String, String)>> {
        #[derive(Deserialize)]
        struct Row {
            id: String,
            mark: String,
        }
        let query = sql("SELECT id, state || ' ' || attempt || ' ' || progress || ' ' || COALESCE(waits_for, '') || ' ' ||
                    COALESCE((SELECT length(logs.text) FROM logs WHERE job = seq AND logs.attempt = jobs.attempt), 0) AS mark
             FROM jobs WHERE id {in texts}");
        let rows: Vec<Row> = query.list(ids).all(&self.db.reader).await?;
        Ok(rows.into_iter().map(|row| (row.id, row.mark)).collect())
    }
}
