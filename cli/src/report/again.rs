//! "Run again": a new job on the same files, with other options.

use axum::{extract::Path, http::StatusCode, response::Redirect};
use axum_extra::extract::Form;
use reportq_report::{ALL_SHEETS, Column, ColumnType, ENCODINGS, Options, PeriodUnit, Report, Span, position};
use reportq_shared::job::Job;
use reportq_web::{Error, pages::live::Visit, submit};
use serde::Deserialize;
use serde_json::json;

use super::{KIND, field::Field, job::Refusal, pages::open};

const SUMMARIES: [(&str, &str); 3] = [("sum", "Sum"), ("average", "Average"), ("median", "Median")];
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
const TOTALS: [(&str, &str); 3] =
    [("keep", "Count them all"), ("suspected", "Leave out doubtful ones too"), ("continue", "Read on below the total")];

/// Values that the filter's lists offer, of all columns together.
const VALUES: usize = 600;
/// Fields of the form that are no options: the second half of the measure, and the sheet whose columns it offered.
const COMBINED_WITH: &str = "combined_with";
const SHOWN_SHEET: &str = "shown_sheet";

pub struct Again {
    pub title: Field,
    pub sheet: Option<Field>,
    /// The sheet that the other fields are about, as the option spells it.
    pub shown_sheet: Option<String>,
    pub columns: Vec<Field>,
    pub groups: Vec<Field>,
    /// The filter so far, and each column's values to add to it.
    pub conditions: Vec<String>,
    pub values: Vec<(String, Vec<String>)>,
    pub reading: Vec<Field>,
}

/// What a job asked for.
pub fn options_of(job: &Job) -> Options {
    let params = job.params.as_object().into_iter().flatten();
    let params = params.filter(|(name, _)| !["input", "file_name", "more_files"].contains(&name.as_str()));
    let params: serde_json::Value = params.map(|(name, value)| (name.clone(), value.clone())).collect();
    Options::deserialize(params).unwrap_or_default()
}

impl Again {
    /// `None` where no options could help. Without a report, the real names are known only from the job's error.
    pub fn new(job: &Job, report: Option<&Report>) -> Option<Self> {
        let refusal = job.error_data.as_ref().and_then(|data| Refusal::deserialize(data).ok()).unwrap_or_default();
        if refusal.needs_another_file {
            return None;
        }
        let (asked, worked, nothing) = (options_of(job), report.is_some(), Report::default());
        let used = report.unwrap_or(&nothing);
        let names = |test: fn(&Column) -> bool| {
            let own = report.map(|report| {
                report.columns.iter().filter(|column| test(column)).map(|column| column.name.clone()).collect()
            });
            own.or(refusal.columns.clone())
        };
        let (all, numbers) = (names(|_| true), names(|column| column.kind == ColumnType::Number));
        let dates = names(|column| column.kind == ColumnType::Date);
        let sheets = report.map(|report| report.sheets.clone()).or(refusal.sheets.clone());
        let is_text = sheets.as_ref().is_some_and(Vec::is_empty);

        let is_formula = |measure: &String| {
            let is_known = |name: &str| all.as_ref().is_some_and(|all| position(all, name).is_some());
            measure.match_indices(['*', '-']).any(|(at, _)| is_known(&measure[..at]) && is_known(&measure[at + 1..]))
        };
        let measure = Field::new("measure", "Measure", asked.measure.as_ref(), used.measure.as_ref());
        let mut columns = vec![measure.among(
            numbers.as_deref(),
            Some("Count the rows"),
            worked || asked.measure.iter().any(is_formula),
        )];
        if let Some(numbers) = numbers.as_ref().filter(|numbers| worked && numbers.len() > 1) {
            let with =
                |sign, word| numbers.iter().map(move |name| (format!(" {sign} {name}"), format!("{word} {name}")));
            let field = Field::new(COMBINED_WITH, "Combined with", None, None).unset_is("Nothing");
            columns.push(field.offer(with('*', "times").chain(with('-', "less"))));
        }
        let period = used.comparison.as_ref().map(|comparison| comparison.span().label());
        columns.extend([
            Field::new(
                "summary",
                "Main figure",
                asked.summary.as_ref(),
                report.map(|report| report.summary.name().into()).as_ref(),
            )
            .offer(SUMMARIES),
            Field::new("date", "Date", asked.date.as_ref(), used.date.as_ref()).among(
                dates.as_deref(),
                Some("No trend"),
                worked,
            ),
        ]);
        if used.trend.is_some() || asked.period.is_some() {
            let periods = periods(used).into_iter().map(|span| (span.option(), span.label()));
            columns.push(Field::new("period", "Period", asked.period.as_ref(), period.as_ref()).offer(periods));
        }

        let automatic = used
            .breakdowns
            .iter()
            .map(|breakdown| breakdown.column.clone())
            .reduce(|all, next| format!("{all}, {next}"));
        let group = |at: usize| match (at, asked.group_by.get(at)) {
            (0, first) => Field::new("group_by", "Group by", first, automatic.as_ref().or(used.group_by.as_ref()))
                .among(all.as_deref(), Some("No grouping"), worked),
            (_, next) => Field::new("group_by", "And by", next, None).unset_is("Nothing more").among(
                all.as_deref(),
                None,
                worked,
            ),
        };

        let sheet = (!is_text).then(|| {
            let used_sheet = if used.parts.is_empty() { used.reading.sheet.clone() } else { Some("several".into()) };
            let field = Field::new(
                "sheet",
                "Sheet",
                asked.sheet.as_ref().filter(|sheet| *sheet != ALL_SHEETS),
                used_sheet.as_ref(),
            );
            let mut field = field.among(sheets.as_deref(), None, worked);
            if asked.sheet.as_deref() == Some(ALL_SHEETS) {
                field.value = ALL_SHEETS.into();
            }
            field
                .offer(sheets.iter().filter(|sheets| sheets.len() > 1).map(|_| (ALL_SHEETS, "All that share a header")))
        });
        let mut room = VALUES;
        let values = used.columns.iter().filter(|column| !column.values.is_empty()).filter_map(|column| {
            room = room.checked_sub(column.values.len())?;
            Some((column.name.clone(), column.values.clone()))
        });
        Some(Self {
            title: Field::new("title", "Title", asked.title.as_ref(), None).unset_is("The file's name"),
            shown_sheet: sheet.as_ref().filter(|_| all.is_some()).map(|sheet| sheet.value.clone()),
            sheet,
            columns,
            groups: (0..asked.group_by.len().max(3)).map(group).collect(),
            values: values.collect(),
            reading: reading(&asked, used, all.as_deref(), worked),
            conditions: asked.conditions,
        })
    }
}

/// The latest months of a report, then its quarters and its years.
fn periods(report: &Report) -> Vec<Span> {
    let Some(trend) = &report.trend else { return Vec::new() };
    let starts = || trend.periods.iter().filter(|period| period.figures.count > 0).map(|period| period.start);
    let Some((first, last)) = starts().next().zip(starts().next_back()) else { return Vec::new() };
    let first = first.max(report.first_date.unwrap_or(first));
    let compared = report.comparison.as_ref();
    let (finest, last) = (
        compared.map_or(trend.unit, |compared| compared.unit),
        compared.map_or(last, |compared| compared.period.max(last)),
    );
    let spans = |unit: PeriodUnit| {
        let back = std::iter::successors(Some(unit.around(last)), |span| Some(span.previous()));
        back.take_while(move |span| span.next().start > first)
            .take(36)
            .filter(move |span| span.has_year() || unit < PeriodUnit::Year)
    };
    [PeriodUnit::Month, PeriodUnit::Quarter, PeriodUnit::Year]
        .into_iter()
        .filter(|&unit| unit >= finest)
        .flat_map(spans)
        .collect()
}

fn reading(asked: &Options, used: &Report, columns: Option<&[String]>, worked: bool) -> Vec<Field> {
    let (line, used_line) =
        (asked.header_line.map(|line| line.to_string()), worked.then(|| used.reading.header_line.to_string()));
    let mut fields = vec![Field::new("header_line", "Header line", line.as_ref(), used_line.as_ref())];
    if used.sheets.is_empty() {
        fields.extend([
            Field::new("separator", "Separator", asked.separator.as_ref(), used.reading.separator.as_ref())
                .offer(SEPARATORS),
            Field::new("encoding", "Encoding", asked.encoding.as_ref(), used.reading.encoding.as_ref())
                .offer(ENCODINGS),
        ]);
    }
    let once_per = Field::new("once_per", "Count once for each", asked.once_per.as_ref(), None).unset_is("Row");
    fields.extend([
        Field::new("decimal", "Decimal mark", asked.decimal.as_ref(), used.reading.decimal.as_ref()).offer(DECIMALS),
        Field::new("date_order", "Date order", asked.date_order.as_ref(), used.reading.date_order.as_ref())
            .offer(DATE_ORDERS),
        Field::new("totals", "Total rows", asked.totals.as_ref(), None).unset_is("Leave them out").offer(TOTALS),
        once_per.among(columns, None, worked),
        Field::new("currencies", "Currencies", asked.currencies.as_ref(), None)
            .unset_is("Keep them apart")
            .offer([("add", "Add them")]),
        Field::new("blanks", "Blank labels", asked.blanks.as_ref(), None).offer([("keep", "Leave them blank")]),
    ]);
    fields
}

/// The options that a form asks for.
fn read_form(mut fields: Vec<(String, String)>) -> Result<Options, String> {
    let mut take = |name: &str| fields.extract_if(.., |field| field.0 == name).last().map(|field| field.1);
    let (combined_with, shown_sheet) = (take(COMBINED_WITH).filter(|half| !half.is_empty()), take(SHOWN_SHEET));
    let mut options = Options::from_pairs(fields)?;
    if let Some(half) = combined_with {
        options.measure =
            Some(options.measure.ok_or("pick the measure that the other column is combined with")? + &half);
    }
    // The columns that were offered are not those of another sheet.
    let sheet = options.sheet.clone();
    Ok(match shown_sheet {
        Some(shown) if shown != sheet.as_deref().unwrap_or_default() => Options { sheet, ..options.for_sheet("") },
        _ => options,
    })
}

pub async fn submit(
    visit: Visit,
    Path(id): Path<String>,
    Form(fields): Form<Vec<(String, String)>>,
) -> Result<Redirect, Error> {
    let Visit { app, user, .. } = &visit;
    user.require_submit()?;
    let earlier = user.job(app, &id).await?;
    if earlier.kind != KIND {
        return Err(Error::new(StatusCode::CONFLICT, "This job is not a report."));
    }
    let options = read_form(fields)
        .map_err(|why| Error::invalid(format!("The report cannot be made that way: {why}. Go back to change it.")))?;
    submit::again(app, user, &earlier, json!(options), visit.form_key()).await.map(open)
}
