//! The kinds that SQL may submit.

use crate::{
    db::sql,
    store::{Result, Store},
};

impl Store {
    /// None is ever withdrawn, since webs of two releases may run side by side.
    pub async fn offer_kinds(&self, kinds: &[&str]) -> Result<()> {
        for kind in kinds {
            sql("INSERT INTO kinds VALUES ($1) ON CONFLICT DO NOTHING").bind(*kind).run(&self.db.writer).await?;
        }
        Ok(())
    }
}
