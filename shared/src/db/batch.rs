//! Lets concurrent callers share one statement and one commit.
//!
//! A lone item is written at once, and whatever arrives meanwhile forms the next batch.

use std::time::Duration;

use futures::future::BoxFuture;
use tokio::{
    sync::{mpsc, oneshot},
    time::timeout,
};

use super::{DbError, Result};

/// A larger batch saves no more time, and takes memory.
pub const LARGEST_BATCH: usize = 512;

/// A batch of this size pays for its commit, and ends a pause.
const LARGE: usize = 256;

type Answer<O> = oneshot::Sender<Result<O>>;

/// Writes a batch atomically and gives one output per item, in order.
type Write<C, I, O> = for<'a> fn(&'a C, &'a [I]) -> BoxFuture<'a, Result<Vec<O>>>;

pub struct Batcher<I, O>(mpsc::UnboundedSender<(I, Answer<O>)>);

impl<I: Send + Sync + 'static, O: Send + 'static> Batcher<I, O> {
    pub fn new<C: Send + Sync + 'static>(context: C, write: Write<C, I, O>) -> Self {
        Self::with_pause(Duration::ZERO, context, write)
    }

    /// Rests for `pause` after each write, so that a steady stream makes fewer, fuller batches.
    pub fn with_pause<C: Send + Sync + 'static>(pause: Duration, context: C, write: Write<C, I, O>) -> Self {
        let (sender, mut waiting) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            let mut batch = Vec::new();
            while gather(&mut waiting, &mut batch).await {
                let (items, answers): (Vec<I>, Vec<Answer<O>>) = batch.drain(..).unzip();
                for (answer, output) in answers.into_iter().zip(write_all(&context, write, &items).await) {
                    _ = answer.send(output);
                }
                if !pause.is_zero() {
                    let fill = async { while batch.len() < LARGE && waiting.recv_many(&mut batch, LARGE).await > 0 {} };
                    _ = timeout(pause, fill).await;
                }
            }
        });
        Self(sender)
    }

    /// Returns once the item's batch has committed. Dropping the future does not withdraw the item.
    pub async fn write(&self, item: I) -> Result<O> {
        let (answer, answered) = oneshot::channel();
        _ = self.0.send((item, answer));
        answered.await.unwrap_or_else(|_| Err(DbError::Unavailable("the process is stopping".into())))
    }
}

/// Waits for one item. Tasks that are ready to run then get to join in, for as long as more of them do.
///
/// False when there will be no more.
async fn gather<T>(waiting: &mut mpsc::UnboundedReceiver<T>, batch: &mut Vec<T>) -> bool {
    if batch.is_empty() && waiting.recv_many(batch, 1).await == 0 {
        return false;
    }
    loop {
        tokio::task::yield_now().await;
        let before = batch.len();
        batch.extend(std::iter::from_fn(|| waiting.try_recv().ok()).take(LARGEST_BATCH - before));
        if batch.len() == before {
            return true;
        }
    }
}

async fn write_all<C, I, O>(context: &C, write: Write<C, I, O>, items: &[I]) -> Vec<Result<O>> {
    match write(context, items).await {
        Ok(outputs) => outputs.into_iter().map(Ok).collect(),
        // One bad row must not fail its batch, and rows that are written one by one cannot deadlock.
        Err(error @ (DbError::Rejected(_) | DbError::Conflict(_))) if items.len() > 1 => {
            tracing::warn!("a batch is written row by row: {error}");
            let mut outputs = Vec::new();
            for item in items.chunks(1) {
                outputs.push(write(context, item).await.map(|mut output| output.remove(0)));
            }
            outputs
        }
        Err(error) => items.iter().map(|_| Err(error.clone())).collect(),
    }
}

#[cfg(test)]
mod tests {
    use futures::{FutureExt, future::join_all};

    use super::*;

    /// Answers each item with the size of its batch, and rejects any batch that holds a 13.
    fn sizes() -> Batcher<u8, usize> {
        Batcher::new((), |_, items| {
            let rejected = Err(DbError::Rejected("13".into()));
            async move { if items.contains(&13) { rejected } else { Ok(vec![items.len(); items.len()]) } }.boxed()
        })
    }

    #[tokio::test]
    async fn concurrent_items_share_a_write() {
        let batcher = sizes();
        let answers = join_all([1, 2, 3].map(|item| batcher.write(item))).await;
        assert_eq!(answers.into_iter().flatten().collect::<Vec<_>>(), [3, 3, 3]);
    }

    #[tokio::test]
    async fn one_bad_row_does_not_fail_its_batch() {
        let batcher = sizes();
        let answers = join_all([1, 13, 3].map(|item| batcher.write(item))).await;
        assert_eq!(answers.iter().map(Result::is_ok).collect::<Vec<_>>(), [true, false, true]);
    }
}
