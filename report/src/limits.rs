//! The stated limits. Together they keep the report of any text file under 100 MiB.

/// Bytes in a text file.
pub const TEXT_BYTES: u64 = 4_000_000_000;
/// Bytes in a row, and so in a cell.
pub const ROW_BYTES: usize = 4_000_000;
/// Columns in a table.
pub const COLUMNS: usize = 2_000;
/// Files in one report.
pub const FILES: usize = 100;
/// Breakdowns that may be asked for.
pub const BREAKDOWNS: usize = 6;
/// Conditions in a filter.
pub const CONDITIONS: usize = 100;
/// Groups in all breakdowns together.
pub const GROUPS: usize = 200_000;
/// Bytes in the names of all groups together.
pub const GROUP_NAME_BYTES: usize = 8_000_000;
/// Bytes in an XLSX workbook once it is unpacked.
pub const UNPACKED_BYTES: u64 = 2_000_000_000;
/// Times its own size that a workbook may grow to, as XML (if that is over 50 MB) or as the text of its cells.
pub const EXPANSION: u64 = 100;
/// Bytes that a workbook's cells may take as CSV, however small the file is.
pub const CELL_BYTES: u64 = 250_000_000;
/// Sheets in a workbook.
pub const SHEETS: usize = 2_000;
/// Ranges of an XLSX that are merged over several rows.
pub const MERGES: usize = 2_000_000;
/// Bytes in what is held in memory whole: an XLS file, or an XLSX file's shared text or styles.
pub const LOADED_BYTES: u64 = 250_000_000;
