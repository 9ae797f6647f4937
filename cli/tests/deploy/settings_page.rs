//! The tables in `docs/settings.md` are made from the settings' own definitions.

use std::fmt::Write;

use clap::{Arg, CommandFactory};
use reportq::Settings;

use crate::{in_repository, read};

const PAGE: &str = "docs/settings.md";
const BEGIN: &str = "<!-- Made from the settings' definitions: see docs/contributing.md. -->\n";
const END: &str = "\n<!-- End of what is made. -->";

#[test]
fn the_page_is_in_step_with_the_code() {
    assert!(read(PAGE) == fresh_page(), "{PAGE} is stale: run `cargo test --test deploy write_the_page -- --ignored`");
}

#[test]
#[ignore = "rewrites docs/settings.md"]
fn write_the_page() {
    std::fs::write(in_repository(PAGE), fresh_page()).unwrap();
}

/// A variable that no process reads would be ignored in silence.
#[test]
fn deployments_name_only_real_settings() {
    let (settings, variable) = (Settings::command(), regex::Regex::new(r"REPORTQ_[A-Z_]+").unwrap());
    for file in
        ["Dockerfile", "docker-compose.yml", "docker-compose.postgres.yml", "deploy/main.bicep", "deploy/app.bicep"]
    {
        for name in variable.find_iter(&read(file)).map(|name| name.as_str()) {
            assert!(settings.get_arguments().any(|setting| setting.get_env() == Some(name.as_ref())), "{file}: {name}");
        }
    }
}

fn fresh_page() -> String {
    let (settings, mut tables) = (Settings::command(), String::new());
    let mut settings: Vec<&Arg> = settings.get_arguments().collect();
    // As in `--help`, a heading stands once, where its first setting does.
    let headings: Vec<_> = settings.iter().map(|setting| setting.get_help_heading()).collect();
    settings.sort_by_key(|setting| headings.iter().position(|heading| *heading == setting.get_help_heading()));
    for group in settings.chunk_by(|one, next| one.get_help_heading() == next.get_help_heading()) {
        let heading = group[0].get_help_heading().unwrap();
        write!(tables, "\n## {heading}\n\n| Variable | Flag | Default | Meaning |\n|---|---|---|---|\n").unwrap();
        tables.extend(group.iter().map(|setting| row(setting)));
    }
    let page = read(PAGE);
    let (before, after) = (page.split_once(BEGIN).unwrap().0, page.split_once(END).unwrap().1);
    [before, BEGIN, &tables, END, after].concat()
}

fn row(setting: &Arg) -> String {
    let help = setting.get_help().unwrap().to_string().replace('<', "\\<").replace('|', "\\|");
    let (meaning, default) = match (help.split_once(" [default: "), setting.get_default_values()) {
        (Some((meaning, default)), _) => (meaning, default.trim_end_matches(']').to_owned()),
        (None, []) => (&*help, "unset".into()),
        (None, [default, ..]) => (&*help, format!("`{}`", default.display())),
    };
    let choices: Vec<_> = setting.get_possible_values().iter().map(|value| format!("`{}`", value.get_name())).collect();
    let choices = if choices.is_empty() { String::new() } else { format!(": {}", choices.join(" or ")) };
    let (variable, flag) = (setting.get_env().unwrap().display(), setting.get_long().unwrap());
    format!("| `{variable}` | `--{flag}` | {default} | {meaning}{choices} |\n")
}
