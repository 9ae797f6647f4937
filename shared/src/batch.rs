//! Lets concurrent callers share one statement and one commit.
//!
//! There is no timer: a lone item is written at once, and whatever arrives meanwhile forms the next batch.

use futures::future::BoxFuture;
use tokio::sync::{mpsc, oneshot};

use crate::db::{DbError, Result};

const MOST: usize = 1024;

type Answer<O> = oneshot::Sender<Result<O>>;

/// Writes a batch atomically and gives one output per item, in order.
type Write<C, I, O> = for<'a> fn(&'a C, &'a [I]) -> BoxFuture<'a, Result<Vec<O>>>;

pub struct Batcher<I, O>(mpsc::UnboundedSender<(I, Answer<O>)>);

impl<I: Send + Sync + 'static, O: Send + 'static> Batcher<I, O> {
    pub fn new<C: Send + Sync + 'static>(context: C, write: Write<C, I, O>) -> Self {
        let (sender, mut waiting) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            while let Some(first) = waiting.recv().await {
                // Tasks that are ready to run get to join in, for as long as more of them do.
                let mut joined = None;
                while joined.replace(waiting.len()) != Some(waiting.len()) && waiting.len() < MOST {
                    tokio::task::yield_now().await;
                }
                let rest = std::iter::from_fn(|| waiting.try_recv().ok());
                let (items, answers): (Vec<I>, Vec<Answer<O>>) = std::iter::once(first).chain(rest).take(MOST).unzip();
                match write(&context, &items).await {
                    Ok(outputs) => answers.into_iter().zip(outputs).for_each(|(to, output)| _ = to.send(Ok(output))),
                    // One bad row must not fail its batch.
                    Err(DbError::Rejected(_)) if items.len() > 1 => {
                        for (item, to) in items.chunks(1).zip(answers) {
                            _ = to.send(write(&context, item).await.map(|mut outputs| outputs.remove(0)));
                        }
                    }
                    Err(error) => answers.into_iter().for_each(|to| _ = to.send(Err(error.clone()))),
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
