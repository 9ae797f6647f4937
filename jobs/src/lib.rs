//! What a worker can run. To add a kind, write one file here and name it in the list below.

mod context;
mod job;
mod progress;
mod registry;
mod testing;
mod threads;

pub use context::{Context, Family, State};
pub use job::{Job, JobError, Schema};
pub use progress::Progress;
pub use registry::Registry;
pub use reportq_core::{
    Time,
    job::Child,
    policy::{Policy, Role},
};

/// Declares each `file::Type` as a module, and registers the type.
macro_rules! kinds {
    ($($file:ident::$kind:ident,)*) => {
        $(mod $file;)*

        pub fn registry() -> Registry {
            let mut kinds = Registry::default();
            $(kinds.add::<$file::$kind>();)*
            kinds
        }
    };
}

kinds! {
    probe::Probe,
}
