//! What attempts write with `Context::log`.

use serde::Serialize;

use crate::{
    db::{Db, sql},
    store::{Claim, Claimant, Result},
};

#[derive(Serialize)]
pub struct Row {
    job: i64,
    attempt: i64,
    text: String,
}

impl Claimant {
    /// Replaces the attempt's log with `text`, which is all of it so far.
    pub async fn save_log(&self, claim: &Claim, text: String) -> Result<()> {
        self.logs.write(Row { job: claim.seq, attempt: claim.attempt, text: text.replace('\0', "\u{fffd}") }).await
    }
}

pub(super) async fn write(db: &Db, rows: &[Row]) -> Result<Vec<()>> {
    // One statement may not write a row twice, and an attempt's later text holds its earlier one.
    let latest: std::collections::BTreeMap<_, _> = rows.iter().map(|row| ((row.job, row.attempt), row)).collect();
    let upsert = sql("WITH {batch: job BIGINT, attempt BIGINT, text TEXT}
         INSERT INTO logs (job, attempt, text) SELECT job, attempt, text FROM batch
         WHERE EXISTS (SELECT 1 FROM jobs WHERE seq = batch.job)
         ON CONFLICT (job, attempt) DO UPDATE SET text = excluded.text");
    upsert.batch(latest.into_values()).run(&db.unsynced).await?;
    Ok(vec![(); rows.len()])
}
