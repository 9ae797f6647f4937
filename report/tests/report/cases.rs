//! Small files with one common fault each, and known answers.

use std::path::Path;

use serde_json::Value;

use crate::*;

#[test]
fn every_case_is_right_with_no_options() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let cases: Vec<Value> = serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    assert_eq!(cases.len(), 16);
    for case in cases {
        let bytes = std::fs::read(folder.join(case["file"].as_str().unwrap())).unwrap();
        if let Some(words) = case["error"].as_str() {
            assert!(refusal(bytes, "{}").contains(words));
            continue;
        }
        let report = report(bytes);
        let json = serde_json::to_value(&report).unwrap();
        for field in ["rows", "group_by", "measure", "date", "first_date", "last_date"] {
            assert_eq!(json[field], case[field], "{field} of {case}");
        }
        let sum = |value: &Value| decimal(value.as_str().unwrap());
        assert_eq!(sum(&json["total"]), sum(&case["total"]), "{case}");
        for (at, want) in case["groups"].as_array().unwrap().iter().enumerate() {
            let got = &json["groups"][at];
            assert_eq!(
                (&got["key"], &got["count"], sum(&got["sum"])),
                (&want["key"], &want["count"], sum(&want["sum"]))
            );
        }
        assert_eq!(report.columns.len(), case["columns"], "{case}");
        assert!(report.warnings.is_empty(), "{case}");
    }
}
