//! Replaying a failed job.

use super::poison_copies::{Fate, disown};
use crate::{
    db::{Tx, sql},
    store::Result,
};

/// A fresh budget and a new message, for failed jobs that the caller has locked. The attempts stay, and so does the fence.
pub async fn replay(tx: &mut Tx, jobs: &[i64], copies: Fate) -> Result<()> {
    let update = sql("UPDATE jobs SET state = 'queued', due_at = {now}, send_at = {now}, finished_at = NULL,
                             attempts_charged = 0, consecutive_crashes = 0, interruptions = 0, resends = 0,
                             error = NULL, error_data = NULL, cause = NULL
                      WHERE seq {in numbers}");
    update.list(jobs).run(&mut *tx).await?;
    disown(tx, jobs, copies).await
}
