use clap::Parser;

fn main() -> std::process::ExitCode {
    reportq_worker::main(reportq_shared::Settings::parse(), reportq_jobs::registry())
}
