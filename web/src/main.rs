use clap::Parser;

fn main() -> std::process::ExitCode {
    reportq_web::main(reportq_shared::Settings::parse(), reportq_jobs::registry())
}
