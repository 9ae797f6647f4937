fn main() -> std::process::ExitCode {
    reportq::standard().run_web()
}
