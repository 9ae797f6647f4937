//! What a process may log during a run. Any other warning, such as one of a deadlock, fails it.

use reportq_testkit::Process;

const EXPECTED: &[&str] = &[
    "will be tried again",
    "poisoned",
    "the database is unavailable",
    "the queue is unavailable",
    "the file store is unavailable",
    // From a process that starts while Azurite does not answer.
    "is unreachable",
];

pub fn check(process: &Process, messages_were_cleared: bool) {
    let is_expected = |line: &str| {
        EXPECTED.iter().any(|words| line.contains(words))
            || (messages_were_cleared && line.contains("messages have vanished"))
    };
    for line in process.log().lines() {
        let is_trouble = [" WARN ", " ERROR ", "panicked"].iter().any(|word| line.contains(word));
        assert!(!is_trouble || is_expected(line), "process {} logged: {line}", process.id());
    }
}
