//! Finding outside programs, and installing the packages that tests use.

use std::{
    env,
    io::Write,
    path::{Path, PathBuf},
    process::Command,
};

/// Says that a test is skipped for want of `what`. Under `CI=true` that is a failure.
pub fn skip<T>(what: &str) -> Option<T> {
    assert!(env::var("CI").as_deref() != Ok("true"), "{what} is missing");
    // Written past the test harness, which would hide it.
    _ = writeln!(std::io::stderr(), "SKIPPED {}: {what} is missing", std::thread::current().name().unwrap_or("a test"));
    None
}

/// The first of `names` that is on the `PATH`.
pub fn program(names: &[&str]) -> Option<PathBuf> {
    names.iter().find_map(|name| which::which(name).ok()).or_else(|| skip(names[0]))
}

/// Installs an npm package, such as `azurite@3.35.0`, once, and returns its `node_modules`.
pub fn npm(package: &str) -> Option<PathBuf> {
    let npm = program(&["npm"])?;
    let folder = install(package, |folder| {
        let mut command = Command::new(npm);
        command.args(["install", "--silent", "--ignore-scripts", "--prefix"]).arg(folder).arg(package);
        command
    });
    Some(folder?.join("node_modules"))
}

/// Installs a Python package, such as `ruff==0.14.0`, once, and returns a `python` that can import it.
pub fn python_with(package: &str) -> Option<Command> {
    let python = program(&["python3", "python"])?;
    let folder = install(package, |folder| {
        let mut command = Command::new(&python);
        command.args(["-m", "pip", "install", "--quiet", "--upgrade", "--target"]).arg(folder).arg(package);
        command
    });
    let mut command = Command::new(python);
    command.env("PYTHONPATH", folder?);
    Some(command)
}

/// The folder that holds the workspace's binaries.
pub fn binaries() -> PathBuf {
    let program = env::current_exe().unwrap();
    let folder = program.parent().unwrap();
    if folder.ends_with("deps") || folder.ends_with("examples") {
        folder.parent().unwrap().into()
    } else {
        folder.into()
    }
}

fn install(package: &str, command: impl FnOnce(&Path) -> Command) -> Option<PathBuf> {
    let folder = binaries().with_file_name("tools").join(package.replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
    std::fs::create_dir_all(&folder).unwrap();
    let lock = std::fs::File::create(folder.join("lock")).unwrap();
    lock.lock().unwrap();
    if !folder.join("installed").exists() {
        let output = command(&folder).output().unwrap();
        if !output.status.success() {
            return skip(&format!(
                "{package}, whose install failed ({}),",
                String::from_utf8_lossy(&output.stderr).trim()
            ));
        }
        std::fs::write(folder.join("installed"), "").unwrap();
    }
    Some(folder)
}
