//! What every worker polls: pauses, cancels and the database's time.

use serde::Deserialize;

use super::{Result, Store};
use crate::{Time, db::sql};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Control {
    /// Every queue is paused.
    pub paused: bool,
    /// Those that are paused by name.
    pub paused_queues: Vec<String>,
    /// Rises whenever a running job is cancelled.
    pub cancels: i64,
    pub now: Time,
}

impl Control {
    pub fn is_paused(&self, queue: &str) -> bool {
        self.paused || self.paused_queues.iter().any(|paused| paused == queue)
    }
}

impl Store {
    pub async fn control(&self) -> Result<Control> {
        #[derive(Deserialize)]
        struct Row {
            paused: bool,
            cancels: i64,
            now: Time,
            queue: Option<String>,
        }
        let query = sql("SELECT paused, cancels, {now} AS now, queue FROM control LEFT JOIN paused_queues ON true");
        let rows: Vec<Row> = query.all(&self.db.reader).await?;
        let Some(&Row { paused, cancels, now, .. }) = rows.first() else { return Ok(Control::default()) };
        Ok(Control { paused, cancels, now, paused_queues: rows.into_iter().filter_map(|row| row.queue).collect() })
    }

    /// Pauses or resumes one queue, or with `None` all. No job of a paused queue starts; running ones finish.
    pub async fn set_paused(&self, queue: Option<&str>, paused: bool, who: &str) -> Result<()> {
        let mut tx = self.db.begin().await?;
        // A pause of all queues becomes a pause of each, so that one can be resumed alone.
        if queue.is_some() && sql("UPDATE control SET paused = 0 WHERE paused = 1").run(&mut tx).await? == 1 {
            for queue in self.config.queues.keys() {
                sql("INSERT INTO paused_queues VALUES ($1)").bind(queue.as_str()).run(&mut tx).await?;
            }
        }
        let change = match queue {
            Some(queue) if paused => sql("INSERT INTO paused_queues VALUES ($1) ON CONFLICT DO NOTHING").bind(queue),
            Some(queue) => sql("DELETE FROM paused_queues WHERE queue = $1").bind(queue),
            None => {
                sql("UPDATE control SET paused = $1").bind(paused).run(&mut tx).await?;
                sql("DELETE FROM paused_queues")
            }
        };
        change.run(&mut tx).await?;
        let action = [Some(if paused { "pause" } else { "resume" }), queue].into_iter().flatten();
        super::admin::actions::record_on_all(&mut tx, &action.collect::<Vec<_>>().join(" "), who).await?;
        tx.commit().await
    }

    /// Whether this queue has ever had a job.
    pub async fn has_had_jobs(&self, queue: &str) -> Result<bool> {
        sql("SELECT 1 FROM counts WHERE queue = $1 LIMIT 1").bind(queue).exists(&self.db.reader).await
    }

    /// Succeeds when the database takes a durable write.
    pub async fn check(&self) -> Result<()> {
        self.set_fact("checked", &Time::now().to_string()).await
    }
}
