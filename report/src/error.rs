//! Why there is no report, in words for the person who sent the file.

use crate::format::count;
use crate::limits;

/// Why there is no report. Only [`Error::Io`] may go away on another try.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("The file could not be read: {0}")]
    Io(#[from] std::io::Error),
    #[error("The report was stopped.")]
    Stopped,
    #[error("{0}")]
    BadOption(String),
    #[error("There is no column called “{name}”. The columns are: “{}”.", columns.join("”, “"))]
    UnknownColumn { name: String, columns: Vec<String> },
    #[error("There is no sheet called “{name}”. The sheets are: “{}”.", sheets.join("”, “"))]
    UnknownSheet { name: String, sheets: Vec<String> },
    #[error("The file is empty.")]
    Empty,
    #[error("The sheet “{0}” is empty.")]
    EmptySheet(String),
    #[error("The file has a header but no data rows.")]
    NoRows,
    #[error("The header cannot be on line {0}: that line is blank, or not near the top of the file.")]
    NoHeaderThere(u64),
    #[error("The file is {0}, not a table. Save or export the data as CSV or XLSX.")]
    NotATable(&'static str),
    #[error(
        "The file is {0}, whatever its name says. If Excel opens it as a table, save it from there as XLSX or CSV."
    )]
    WebPage(&'static str),
    #[error("The file is running text, not a table: its lines have no columns. If it is a table, name its separator.")]
    Prose,
    #[error("The file holds binary data, not a table. If it is UTF-16 text, set the encoding to utf-16.")]
    Binary,
    #[error("The workbook is password-protected. Save a copy without the password.")]
    Password,
    #[error("The workbook is damaged or incomplete: {0}. Download or export it again, or open it and save a copy.")]
    Damaged(&'static str),
    #[error("{name}: {cause}")]
    InFile { name: String, cause: Box<Error> },
    #[error("“{other}” does not have the columns of “{first}” ({difference}), so they are not one table.")]
    OtherColumns { first: String, other: String, difference: String },
    #[error("No row has {0}.")]
    NoMatch(String),
    #[error("No row is dated in {0}. Choose another period.")]
    EmptyPeriod(String),
    #[error("The column “{0}” holds no numbers, so it cannot be summed. Choose another measure.")]
    NoNumbers(String),
    #[error("The column “{0}” holds no dates. Choose another date column.")]
    NoDates(String),
    #[error("The sum of “{0}” overflows: it needs more than the 38 digits of an exact sum.")]
    Overflow(String),
    #[error("The file is larger than the limit of {} GB for text.", limits::TEXT_BYTES / 1_000_000_000)]
    TextTooLarge,
    #[error("The workbook is too large: {part} is over the limit of {} MB unpacked.", count(limit / 1_000_000))]
    WorkbookTooLarge { part: &'static str, limit: u64 },
    #[error("The workbook has more than the limit of {} {things}.", count(*limit as u64))]
    WorkbookHasTooMany { things: &'static str, limit: usize },
    #[error("The workbook unpacks to more than the limit of {} times its size.", limits::EXPANSION)]
    WorkbookExpands,
    #[error(
        "Line {0} is longer than the limit of {mb} MB for a row or a cell. In a text file, look for an open quote.",
        mb = limits::ROW_BYTES / 1_000_000
    )]
    RowTooLong(u64),
    #[error("Line {0} has more than the limit of {limit} columns.", limit = count(limits::COLUMNS as u64))]
    TooManyColumns(u64),
    #[error(
        "The column “{0}” is over the limit of {groups} groups, or {mb} MB of group names. Group by another column.",
        groups = count(limits::GROUPS as u64),
        mb = limits::GROUP_NAME_BYTES / 1_000_000
    )]
    TooManyGroups(String),
    #[error("The report could not be written: {0}")]
    Output(String),
}

impl Error {
    /// Whether other options could give a report of the same file. If not, only another file can.
    pub fn depends_on_options(&self) -> bool {
        match self {
            Self::InFile { cause, .. } => cause.depends_on_options(),
            Self::Empty | Self::NotATable(_) | Self::Password | Self::Damaged(_) | Self::OtherColumns { .. } => false,
            Self::TextTooLarge | Self::WorkbookTooLarge { .. } | Self::WorkbookExpands => false,
            _ => true,
        }
    }
}
