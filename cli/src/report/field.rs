//! A field of the form that runs a report again.

use reportq_report::{NONE, position};

/// A list to pick from, or without `choices` a box to type in.
pub struct Field {
    pub name: &'static str,
    pub label: &'static str,
    /// What the job asked for; empty when it left the choice to the report.
    pub value: String,
    /// What an empty value is called.
    pub automatic: String,
    /// Each one's value and label.
    pub choices: Vec<(String, String)>,
    /// What the job asked for, when the file has no such column or sheet.
    pub wrong: Option<String>,
}

impl Field {
    /// `used` is what the report went by.
    pub fn new(name: &'static str, label: &'static str, asked: Option<&String>, used: Option<&String>) -> Self {
        let automatic =
            used.filter(|_| asked.is_none()).map_or("Automatic".into(), |used| format!("Automatic ({used})"));
        Self { name, label, value: asked.cloned().unwrap_or_default(), automatic, choices: Vec::new(), wrong: None }
    }

    pub fn unset_is(self, words: &str) -> Self {
        Self { automatic: words.into(), ..self }
    }

    /// Offers the file's own `names`, where they are known, and a way to ask for `none`. What the job asked for is
    /// wrong if it is not among them, unless it `worked`: it may be a formula, or a column of another type.
    pub fn among(mut self, names: Option<&[String]>, none: Option<&str>, worked: bool) -> Self {
        let Some(names) = names else { return self };
        self.choices = names.iter().map(|name| (name.clone(), name.clone())).collect();
        self.choices.extend(none.map(|label| (NONE.into(), label.into())));
        let values: Vec<String> = self.choices.iter().map(|choice| choice.0.clone()).collect();
        match position(&values, &self.value) {
            _ if self.value.is_empty() => {}
            Some(at) => self.value.clone_from(&values[at]),
            None if worked => self.choices.push((self.value.clone(), self.value.clone())),
            None => self.wrong = Some(std::mem::take(&mut self.value)),
        }
        self
    }

    /// Offers fixed choices, and what the job asked for.
    pub fn offer(mut self, choices: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        self.choices.extend(choices.into_iter().map(|(value, label)| (value.into(), label.into())));
        if !self.value.is_empty() && !self.choices.iter().any(|choice| choice.0 == self.value) {
            self.choices.push((self.value.clone(), self.value.clone()));
        }
        self
    }
}
