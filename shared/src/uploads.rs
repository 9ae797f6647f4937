//! Taking back an upload whose submit made no job.

use crate::Services;

impl Services {
    /// A submit that failed may have committed all the same, so the file goes only when no row names it.
    pub async fn withdraw_upload(&self, path: &str) {
        let withdrawn = async {
            if !self.store.names_input(path).await? {
                self.files.remove_upload(path).await?;
            }
            anyhow::Ok(())
        };
        if let Err(error) = withdrawn.await {
            tracing::warn!("an upload stays until it is removed as an orphan: {error}");
        }
    }
}
