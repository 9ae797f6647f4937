//! Table in, report out.
