//! Every byte that is read is counted here, which gives progress and stopping to all formats alike.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::Error;

pub struct Meter<'a> {
    pub path: &'a Path,
    progress: &'a (dyn Fn(f64) -> bool + Sync),
    pub size: u64,
    read: AtomicU64,
    interruption: Mutex<Option<Error>>,
}

impl<'a> Meter<'a> {
    pub fn new(path: &'a Path, progress: &'a (dyn Fn(f64) -> bool + Sync)) -> Result<Self, Error> {
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(Error::NotATable(if metadata.is_dir() { "a folder" } else { "a pipe or a device" }));
        }
        Ok(Self { path, progress, size: metadata.len(), read: AtomicU64::new(0), interruption: Mutex::new(None) })
    }

    pub fn open(&self) -> io::Result<Metered<'_>> {
        Ok(Metered { file: File::open(self.path)?, meter: self, counts: true })
    }

    /// For a quick look ahead, which can be stopped and is no progress.
    pub fn skim(&self) -> io::Result<Metered<'_>> {
        Ok(Metered { counts: false, ..self.open()? })
    }

    /// A stop or an I/O failure. It outranks whatever a parser made of the read that failed.
    pub fn interruption(&self) -> Option<Error> {
        self.interruption.lock().ok()?.take()
    }

    fn interrupt(&self, cause: Error) -> io::Error {
        if let Ok(mut interruption) = self.interruption.lock() {
            interruption.get_or_insert(cause);
        }
        io::Error::other("reading was interrupted")
    }

    /// One read of the file takes progress to 95%; further reads share the rest, so it never goes back.
    pub fn advance(&self, bytes: usize) -> io::Result<()> {
        let reads =
            (self.read.fetch_add(bytes as u64, Ordering::Relaxed) + bytes as u64) as f64 / self.size.max(1) as f64;
        let done = if reads <= 1.0 { 0.95 * reads } else { 1.0 - 0.05 / reads };
        if (self.progress)(done) { Ok(()) } else { Err(self.interrupt(Error::Stopped)) }
    }
}

pub struct Metered<'a> {
    file: File,
    meter: &'a Meter<'a>,
    counts: bool,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.file.read(buffer) {
            Ok(bytes) => self.meter.advance(if self.counts { bytes } else { 0 }).map(|()| bytes),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => self.read(buffer),
            Err(error) => Err(self.meter.interrupt(error.into())),
        }
    }
}

impl Seek for Metered<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
