//! A wall clock that a test can set, for processes that run under `libfaketime`. Linux only.

use std::{path::PathBuf, process::Command};

use crate::tools;

pub struct Clock {
    library: String,
    home: tempfile::TempDir,
}

impl Clock {
    /// It starts at the true time.
    pub fn new() -> Option<Self> {
        let mut ask = Command::new(tools::program(&["faketime"])?);
        let answer = ask.args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]).output().unwrap();
        let library = String::from_utf8(answer.stdout).unwrap().trim().to_owned();
        let clock = Self { library, home: tempfile::tempdir().unwrap() };
        clock.set_off_by(0);
        Some(clock)
    }

    /// Takes effect at once, also in processes that are running.
    pub fn set_off_by(&self, seconds: i64) {
        let draft = self.home.path().join("draft");
        std::fs::write(&draft, format!("{seconds:+}\n")).unwrap();
        std::fs::rename(draft, self.file()).unwrap();
    }

    /// The environment of a process that reads this clock. Its timers keep their pace.
    pub fn env(&self) -> [(String, String); 5] {
        let variables = [
            ("LD_PRELOAD", &*self.library),
            ("FAKETIME_TIMESTAMP_FILE", &self.file().display().to_string()),
            ("FAKETIME_NO_CACHE", "1"),
            ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
            ("NO_FAKE_STAT", "1"),
        ];
        variables.map(|(name, value)| (name.into(), value.into()))
    }

    fn file(&self) -> PathBuf {
        self.home.path().join("offset")
    }
}
