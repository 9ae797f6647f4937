//! "Run again": a new job on the same file, with other options.

use axum::{extract::Path, http::StatusCode, response::Redirect};
use axum_extra::extract::Form;
use reportq_report::{Choices, ColumnType, NONE, Options, Report};
use reportq_shared::job::Job;
use reportq_web::{Error, pages::live::Visit, submit};
use serde_json::{Value, json};

use super::{KIND, pages::open};

const SEPARATORS: [(&str, &str); 6] = [
    ("comma", "Comma"),
    ("semicolon", "Semicolon"),
    ("tab", "Tab"),
    ("pipe", "Pipe"),
    ("space", "Space"),
    ("none", "None: one column"),
];
const DECIMALS: [(&str, &str); 2] = [("point", "Point: 1,234.50"), ("comma", "Comma: 1.234,50")];
const DATE_ORDERS: [(&str, &str); 3] = [("dmy", "Day first"), ("mdy", "Month first"), ("ymd", "Year first")];

pub struct Again {
    /// A label for each other reading, and the fields that ask for it.
    pub readings: Vec<(String, Vec<(String, String)>)>,
    pub columns: Vec<Field>,
    pub reading: Vec<Field>,
}

/// A list to pick from, or without `choices` a box to type in.
pub struct Field {
    pub name: &'static str,
    pub label: &'static str,
    /// What the job asked for; empty when it left the choice to the report.
    pub value: String,
    pub automatic: String,
    /// Each one's value and label.
    pub choices: Vec<(String, String)>,
    /// What the job asked for, when the file has no such column or sheet.
    pub wrong: Option<String>,
}

impl Again {
    /// Without a report, the real names are known only if the job's error lists them.
    pub fn new(job: &Job, report: Option<&Report>) -> Self {
        let listed = job.error.as_deref().and_then(reportq_report::Error::choices_in);
        let columns = |wanted: Option<ColumnType>| match (report, &listed) {
            (Some(report), _) => {
                let fitting = report.columns.iter().filter(|column| wanted.is_none_or(|kind| kind == column.kind));
                Some(fitting.map(|column| column.name.clone()).collect())
            }
            (None, Some(Choices::Columns(names))) => Some(names.clone()),
            _ => None,
        };
        let sheets = match (report, &listed) {
            (Some(report), _) => Some(report.sheets.clone()),
            (None, Some(Choices::Sheets(names))) => Some(names.clone()),
            _ => None,
        };
        let is_text = sheets.as_ref().is_some_and(Vec::is_empty);

        let used = report.map_or(Value::Null, |report| {
            let mut used = json!(report.reading);
            (used["group_by"], used["measure"], used["date"]) =
                (json!(report.group_by), json!(report.measure), json!(report.date));
            used
        });
        let field = |name, label| Field::new(name, label, text(&job.params[name]), text(&used[name]));
        let mut fields = vec![
            field("group_by", "Group by").among(columns(None), Some("No grouping")),
            field("measure", "Measure").among(columns(Some(ColumnType::Number)), Some("Count the rows")),
            field("date", "Date").among(columns(Some(ColumnType::Date)), Some("No trend")),
        ];
        fields.extend((!is_text).then(|| field("sheet", "Sheet").among(sheets, None)));
        if report.is_some() {
            // These names worked, though they may be spelled otherwise or have another type than those listed.
            fields.iter_mut().for_each(|field| field.keep(text(&used[field.name])));
        }
        let others = report.into_iter().flat_map(|report| &report.alternatives);
        Self {
            readings: others.map(|other| (other.label.clone(), pairs(&other.options))).collect(),
            columns: fields,
            reading: vec![
                field("header_line", "Header line"),
                field("separator", "Separator").offer(&SEPARATORS),
                field("encoding", "Encoding"),
                field("decimal", "Decimal mark").offer(&DECIMALS),
                field("date_order", "Date order").offer(&DATE_ORDERS),
            ],
        }
    }
}

impl Field {
    fn new(name: &'static str, label: &'static str, value: String, used: String) -> Self {
        let automatic =
            if value.is_empty() && !used.is_empty() { format!("Automatic ({used})") } else { "Automatic".into() };
        Self { name, label, value, automatic, choices: Vec::new(), wrong: None }
    }

    /// Offers the file's own `names`, where they are known, and a way to ask for `none`.
    fn among(mut self, names: Option<Vec<String>>, none: Option<&str>) -> Self {
        let Some(names) = names else { return self };
        self.choices = names.into_iter().map(|name| (name.clone(), name)).collect();
        self.choices.extend(none.map(|label| (NONE.into(), label.into())));
        let values: Vec<String> = self.choices.iter().map(|choice| choice.0.clone()).collect();
        match reportq_report::position(&values, &self.value) {
            _ if self.value.is_empty() => {}
            Some(at) => self.value.clone_from(&values[at]),
            None => self.wrong = Some(std::mem::take(&mut self.value)),
        }
        self
    }

    fn offer(mut self, choices: &[(&str, &str)]) -> Self {
        self.choices = choices.iter().map(|&(value, label)| (value.into(), label.into())).collect();
        if !self.value.is_empty() && !choices.iter().any(|choice| choice.0 == self.value) {
            self.choices.push((self.value.clone(), self.value.clone()));
        }
        self
    }

    fn keep(&mut self, used: String) {
        if self.wrong.take().is_some() {
            self.choices.push((used.clone(), used.clone()));
            self.value = used;
        }
    }
}

/// An option's value as a form holds it.
fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn pairs(options: &Options) -> Vec<(String, String)> {
    json!(options).as_object().into_iter().flatten().map(|(name, value)| (name.clone(), text(value))).collect()
}

pub async fn submit(visit: Visit, Path(id): Path<String>, Form(options): Form<Options>) -> Result<Redirect, Error> {
    let Visit { app, user, .. } = &visit;
    user.require_submit()?;
    let earlier = user.job(app, &id).await?;
    if earlier.kind != KIND {
        return Err(Error::new(StatusCode::CONFLICT, "This job is not a report."));
    }
    submit::again(app, user, &earlier, json!(options), visit.form_key()).await.map(open)
}
