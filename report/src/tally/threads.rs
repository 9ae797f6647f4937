//! Shares a table's batches among a few threads.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError};

use crate::Error;
use crate::read::{Batch, Rows};

/// Reading is one stage, so more threads than this would only wait for it.
const MOST_THREADS: usize = 4;

struct Reader<R> {
    rows: R,
    batches: u64,
    /// Set once there is nothing more to read, for better or worse.
    end: Option<Result<(), Error>>,
}

/// Calls `add` with each batch of about `size` bytes, its number, and the thread's own space. The first error ends
/// the reading. `abandon` is called when a thread panics.
pub fn share<R: Rows, S: Default>(
    rows: R,
    size: usize,
    add: impl Fn(u64, &Batch, &mut S) -> Result<(), Error> + Sync,
    abandon: impl Fn() + Sync,
) -> Result<(), Error> {
    let reader = Mutex::new(Reader { rows, batches: 0, end: None });
    let work = |more_to_read: &dyn Fn()| {
        catch_unwind(AssertUnwindSafe(|| take_batches(&reader, size, &add, more_to_read))).unwrap_or_else(|panic| {
            abandon();
            resume_unwind(panic)
        });
    };
    std::thread::scope(|scope| {
        work(&|| {
            for _ in 1..std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS) {
                // Without the extra thread the pass is only slower.
                let _ = std::thread::Builder::new().name("report".into()).spawn_scoped(scope, || work(&|| ()));
            }
        });
    });
    reader.into_inner().unwrap_or_else(PoisonError::into_inner).end.unwrap_or(Ok(()))
}

/// Takes batches until there are none. `more_to_read` is called if the first is not the only one.
fn take_batches<R: Rows, S: Default>(
    reader: &Mutex<Reader<R>>,
    size: usize,
    add: &impl Fn(u64, &Batch, &mut S) -> Result<(), Error>,
    more_to_read: &dyn Fn(),
) {
    let (mut batch, mut space) = (Batch::default(), S::default());
    while let Some(mut reading) = reader.lock().ok().filter(|reader| reader.end.is_none()) {
        match reading.rows.fill(&mut batch, size) {
            Ok(true) if reading.batches == 0 => more_to_read(),
            Ok(true) => {}
            Ok(false) => reading.end = Some(Ok(())),
            Err(error) => return reading.end = Some(Err(error)),
        }
        let number = reading.batches;
        reading.batches += 1;
        drop(reading);
        if let Err(error) = add(number, &batch, &mut space)
            && let Ok(mut reader) = reader.lock()
        {
            reader.end = Some(Err(error));
        }
    }
}
