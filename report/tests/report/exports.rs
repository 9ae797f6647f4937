//! Small files in the shapes of real exports, and the questions that people ask of them, with known answers.
//!
//! In each `expected.json`, `want` holds paths into `report.json` and their values. In a list, a step names an item.
//! `~` means within 0.01, and `!` anything but. `warns` and `quiet` ask for a warning or for none, and `or_warns` and
//! `or_refused` excuse a miss.

use std::path::Path;

use reportq_report::{Download, Input, make_of};
use serde_json::Value;

use crate::*;

#[test]
fn every_export_is_right() {
    assert_eq!(check("exports"), 43);
}

#[test]
fn every_review_is_right() {
    assert_eq!(check("reviews"), 12);
}

fn strings(value: &Value) -> Vec<&str> {
    value.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

/// Returns how many cases the folder has.
fn check(folder: &str) -> usize {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder);
    let cases: Vec<Value> = serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    for case in &cases {
        let names = [vec![case["file"].as_str().unwrap()], strings(&case["also"])].concat();
        let paths: Vec<_> = names.iter().map(|name| folder.join(name)).collect();
        let inputs: Vec<_> = paths.iter().zip(names).map(|(path, name)| Input { path, name }).collect();
        let args = strings(&case["args"]);
        let pairs = args.chunks(2).map(|pair| (pair[0][2..].replace('-', "_"), pair[1].to_string()));
        let Ok(report) = make_of(&inputs, &Options::from_pairs(pairs).unwrap(), &|_| true) else {
            assert!(case["refused"] == true || case["or_refused"] == true, "{case}");
            continue;
        };
        let (json, warns) = (serde_json::to_value(&report).unwrap(), !report.warnings.is_empty());
        let context = format!("{case}\n{}", report.summary());
        assert!(case["refused"] != true && case[if warns { "quiet" } else { "warns" }] != true, "{context}");
        for (path, want) in case["want"].as_object().unwrap() {
            assert!(same(find(&json, path), want) || (warns && case["or_warns"] == true), "{path} of {context}");
        }
        assert!(Download::ALL.into_iter().all(|download| !report.download(download).unwrap().is_empty()), "{context}");
    }
    cases.len()
}

fn find<'a>(json: &'a Value, path: &str) -> &'a Value {
    let step = |value: &'a Value, step: &str| match value.as_array() {
        Some(items) => {
            let is_named = |item: &&Value| {
                ["key", "name", "column"].iter().find_map(|name| item.get(name)).is_some_and(|name| name == step)
            };
            items.iter().find(is_named).unwrap_or(&Value::Null)
        }
        None => &value[step],
    };
    let found = path.split('/').fold(json, step);
    if found.is_object() { &found["sum"] } else { found }
}

fn same(got: &Value, want: &Value) -> bool {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), String::from);
    let (got, want) = (text(got), text(want));
    match (got.parse::<Decimal>(), want.trim_start_matches('~').parse::<Decimal>()) {
        _ if want.starts_with('!') => got != want[1..],
        (Ok(got), Ok(near)) if want.starts_with('~') => (got.to_f64() - near.to_f64()).abs() <= 0.01,
        (Ok(got), Ok(want)) => got == want,
        _ => got == want,
    }
}
