//! Limits, progress and stopping.

use std::sync::Mutex;

use reportq_report::{limits, make};

use crate::*;

#[test]
fn columns_are_limited() {
    let table = |columns| format!("{}\n{}\n", vec!["a"; columns].join(","), vec!["1"; columns].join(","));
    assert_eq!(report(table(limits::COLUMNS)).columns.len(), limits::COLUMNS);
    assert!(refusal(table(limits::COLUMNS + 1), "{}").contains("limit of 2,000 columns"));
}

#[test]
fn rows_are_limited() {
    let table = |bytes| format!("Note,Amount\na,1\n{},2\nb,4\n", "x".repeat(bytes));
    assert_eq!(report(table(limits::ROW_BYTES - 2)).total.as_deref(), Some("7"));
    assert!(refusal(table(limits::ROW_BYTES), "{}").contains("Line 3 is longer than the limit of 4 MB"));
}

#[test]
fn groups_are_limited_only_when_asked_for() {
    let table = (0..=limits::GROUPS).fold("Name,Amount\n".to_string(), |table, n| table + &format!("name {n},1\n"));
    assert!(refusal(&table, r#"{"group_by": "Name"}"#).contains("limit of 200,000 groups"));
    assert_eq!(report(&table).group_by, None);
    let long_names: String = (0..9).map(|n| format!("{n}{},1\n", "x".repeat(1_000_000))).collect();
    assert_eq!(report(format!("Name,Amount\n{}{long_names}", "a,1\nb,1\n".repeat(500))).group_by, None);
}

#[test]
#[cfg(unix)] // where an empty file of any length takes no space
fn text_is_limited() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(limits::TEXT_BYTES + 1).unwrap();
    assert!(matches!(make(file.path(), "", &Options::default(), &|_| true), Err(Error::TextTooLarge)));
}

#[test]
fn a_workbook_is_refused_by_the_size_that_it_declares() {
    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet().write(0, 0, 1).unwrap();
    let mut bytes = book.save_to_buffer().unwrap();
    // The unpacked size stands 22 bytes before a part's name in the archive's directory.
    let name = b"xl/worksheets/sheet1.xml";
    let at = bytes.windows(name.len()).rposition(|window| window == name).unwrap() - 22;
    for (size, words) in [(3_000_000_000u32, "limit of 2,000 MB unpacked"), (600_000_000, "limit of 100 times")] {
        bytes[at..at + 4].copy_from_slice(&size.to_le_bytes());
        assert!(refusal(&bytes, "{}").contains(words));
    }
}

#[test]
fn progress_rises_with_the_bytes_and_a_stop_takes_effect_in_mid_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("Item,Amount\n{}", format!("{},1\n", "x".repeat(200)).repeat(30_000))).unwrap();
    let run = |stop_at: f64| {
        let seen = Mutex::new(Vec::new());
        let progress = |done| {
            seen.lock().unwrap().push(done);
            done < stop_at
        };
        (make(file.path(), "", &Options::default(), &progress), seen.into_inner().unwrap())
    };
    let (whole, seen) = run(2.0);
    assert_eq!((whole.unwrap().rows, seen.last()), (30_000, Some(&1.0)));
    assert!(seen.windows(2).all(|pair| (0.0..0.1).contains(&(pair[1] - pair[0]))), "{seen:?}");
    let (stopped, seen) = run(0.3);
    assert!(matches!(stopped, Err(Error::Stopped)) && seen.iter().all(|&done| done < 0.4), "{seen:?}");
}

#[test]
fn only_a_real_failure_to_read_is_an_io_error() {
    assert!(matches!(make("no/such/file.csv".as_ref(), "", &Options::default(), &|_| true), Err(Error::Io(_))));
}
