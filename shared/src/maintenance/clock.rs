//! Notices when the database's clock is set back, so that jobs do not wait out the difference.

use std::time::Duration;

use super::Pace;
use crate::store::Store;

pub async fn run(store: Store) {
    let mut pace = Pace::new("cannot read the database's clock");
    loop {
        let followed = store.follow_clock().await;
        if let Ok(Some(step)) = followed {
            tracing::warn!(?step, "the clock was set back, and leases and delays have moved with it");
        }
        pace.rest(followed.map(|_| Duration::from_secs(2)).map_err(Into::into)).await;
    }
}
