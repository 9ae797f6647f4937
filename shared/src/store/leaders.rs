//! Leases on roles that one process at a time may hold.

use std::time::Duration;

use super::{Result, Store};
use crate::db::sql;

impl Store {
    /// Takes or extends `role` for `term`, unless another holder has it. A zero term gives it up.
    pub(crate) async fn lead(&self, role: &str, holder: &str, term: Duration) -> Result<bool> {
        let upsert = sql("INSERT INTO leaders (role, holder, until) VALUES ($1, $2, {now} + $3)
                          ON CONFLICT (role) DO UPDATE SET holder = $2, until = {now} + $3
                          WHERE leaders.holder = $2 OR leaders.until <= {now}");
        Ok(upsert.bind(role).bind(holder).bind(term).run(&self.db.unsynced).await? == 1)
    }
}
