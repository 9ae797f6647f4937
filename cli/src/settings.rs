//! Every setting. All processes accept all of them, and use the ones that they need.

use std::time::Duration;

use reportq_shared::runtime::settings::duration;

#[derive(Clone, Debug, clap::Parser)]
#[group(skip)]
#[command(version, mut_args = name_the_variable)]
pub struct Settings {
    #[command(flatten)]
    pub shared: reportq_shared::Settings,
    /// How long a finished probe is kept
    #[arg(long, env = "REPORTQ_KEEP_PROBES", default_value = "7d", value_parser = duration, help_heading = "Retention")]
    pub keep_probes: Duration,
    #[command(flatten, next_help_heading = "Web")]
    pub web: reportq_web::Settings,
    #[command(flatten)]
    pub worker: reportq_worker::Settings,
}

/// So that the refusal of a bad value names the setting in both its forms.
fn name_the_variable(flag: clap::Arg) -> clap::Arg {
    match flag.get_env().map(|variable| variable.display().to_string()) {
        Some(variable) => flag.value_name(variable),
        None => flag,
    }
}
