//! Gives SQLite a batch's cells through a function, `batch_cell(n)`. `sqlx` can bind no table, and reading one from JSON
//! is half of SQLite's work on a submit.

use std::{
    ffi::c_int,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use libsqlite3_sys as ffi;
use sqlx::sqlite::LockedSqliteHandle;

use super::{DbError, Result, row::Cell};

/// The cells of the batch that one connection is working on.
#[derive(Default)]
pub struct Batch(Mutex<Vec<Cell>>);

impl Batch {
    pub fn register(connection: &mut LockedSqliteHandle) -> Result<Arc<Self>> {
        let batch = Arc::new(Self::default());
        // SAFETY: the handle is open and locked. SQLite holds a count of the `Arc` until it calls `release`, which it
        // does once: when the connection closes, or now if this fails.
        let code = unsafe {
            ffi::sqlite3_create_function_v2(
                connection.as_raw_handle().as_ptr(),
                c"batch_cell".as_ptr(),
                1,
                ffi::SQLITE_UTF8 | ffi::SQLITE_DIRECTONLY,
                Arc::into_raw(batch.clone()).cast_mut().cast(),
                Some(batch_cell),
                None,
                None,
                Some(release),
            )
        };
        if code == ffi::SQLITE_OK { Ok(batch) } else { Err(DbError::Unavailable(format!("SQLite answered {code}"))) }
    }

    pub fn cells(&self) -> MutexGuard<'_, Vec<Cell>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

unsafe extern "C" fn batch_cell(call: *mut ffi::sqlite3_context, _: c_int, arguments: *mut *mut ffi::sqlite3_value) {
    // SAFETY: SQLite passes the one argument and the `Batch` that `register` named. It copies a transient text at once.
    unsafe {
        let batch = &*ffi::sqlite3_user_data(call).cast::<Batch>();
        match batch.cells().get(ffi::sqlite3_value_int64(*arguments) as usize) {
            None | Some(Cell::Null) => ffi::sqlite3_result_null(call),
            Some(Cell::Int(number)) => ffi::sqlite3_result_int64(call, *number),
            Some(Cell::Text(text)) => {
                let (start, length, encoding) = (text.as_ptr().cast(), text.len() as u64, ffi::SQLITE_UTF8 as u8);
                ffi::sqlite3_result_text64(call, start, length, ffi::SQLITE_TRANSIENT(), encoding);
            }
        }
    }
}

unsafe extern "C" fn release(batch: *mut std::ffi::c_void) {
    // SAFETY: this is the count that `register` gave to SQLite.
    drop(unsafe { Arc::from_raw(batch.cast::<Batch>()) });
}
