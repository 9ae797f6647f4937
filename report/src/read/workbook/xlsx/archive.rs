//! The ZIP archive of an XLSX: its parts, each inflated on a thread of its own while the last piece is parsed.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;
use zip::{CompressionMethod, ZipArchive};

use crate::read::Meter;
use crate::{Error, limits};

/// Small enough to stay in a core's cache, and large enough that handing it over costs nothing.
const PIECE_BYTES: u64 = 1 << 18;

pub const CORRUPT: Error = Error::Damaged("part of it cannot be read");
pub const CELL_TOO_LONG: Error = Error::WorkbookTooLarge { part: "one cell", limit: limits::ROW_BYTES as u64 };

pub struct Archive<'a> {
    meter: &'a Meter<'a>,
    /// By name in lower case, since programs disagree on it.
    parts: HashMap<String, Part>,
}

#[derive(Clone, Copy)]
pub struct Part {
    /// Where its bytes start in the file.
    pub start: u64,
    pub size: u64,
    packed_size: u64,
    deflated: bool,
    checksum: u32,
}

impl<'a> Archive<'a> {
    pub fn open(meter: &'a Meter) -> Result<Self, Error> {
        let archive = ZipArchive::new(BufReader::new(meter.skim()?));
        let mut archive = archive.map_err(|_| Error::Damaged("its end is missing, as after a broken download"))?;
        let mut parts = HashMap::new();
        for index in 0..archive.len() {
            let entry = archive.by_index_raw(index).map_err(|_| CORRUPT)?;
            let part = Part {
                start: entry.data_start().ok_or(CORRUPT)?,
                size: entry.size(),
                packed_size: entry.compressed_size().min(meter.size),
                deflated: entry.compression() != CompressionMethod::Stored,
                checksum: entry.crc32(),
            };
            parts.insert(key(&String::from_utf8_lossy(entry.name_raw())), part);
        }
        Ok(Self { meter, parts })
    }

    pub fn part(&self, name: &str) -> Option<Part> {
        self.parts.get(&key(name)).copied()
    }

    /// Refuses, before anything is unpacked, an archive that would be too large.
    pub fn check_size(&self) -> Result<(), Error> {
        let size = self.parts.values().fold(0u64, |size, part| size.saturating_add(part.size));
        if size > limits::UNPACKED_BYTES {
            Err(Error::WorkbookTooLarge { part: "its content", limit: limits::UNPACKED_BYTES })
        } else if size > (self.meter.size * limits::EXPANSION).max(50_000_000) {
            Err(Error::WorkbookExpands)
        } else {
            Ok(())
        }
    }

    /// Starts to inflate a part. The thread ends with the part, or when the pieces are dropped.
    pub fn read(&self, part: Part) -> Result<Pieces<'a>, Error> {
        let mut file = File::open(self.meter.path)?;
        file.seek(SeekFrom::Start(part.start))?;
        let (sender, receiver) = sync_channel(4);
        std::thread::Builder::new().name("inflate".into()).spawn(move || {
            if let Err(error) = inflate(file, part, &sender) {
                let _ = sender.send(Err(error));
            }
        })?;
        Ok(Pieces { receiver, meter: self.meter, progress_per_byte: part.packed_size as f64 / part.size.max(1) as f64 })
    }

    /// For a look ahead, which can be stopped and is no progress.
    pub fn skim(&self, part: Part) -> Result<Pieces<'a>, Error> {
        Ok(Pieces { progress_per_byte: 0.0, ..self.read(part)? })
    }
}

fn key(name: &str) -> String {
    name.replace('\\', "/").trim_start_matches('/').to_lowercase()
}

/// A part's XML in pieces. Each ends just before a `<`, so no tag and no text is ever cut in two.
pub struct Pieces<'a> {
    receiver: Receiver<Result<Vec<u8>, Error>>,
    meter: &'a Meter<'a>,
    progress_per_byte: f64,
}

impl Pieces<'_> {
    pub fn next(&mut self) -> Result<Option<Vec<u8>>, Error> {
        let Ok(piece) = self.receiver.recv() else { return Ok(None) };
        let piece = piece?;
        self.meter.advance((piece.len() as f64 * self.progress_per_byte) as usize)?;
        Ok(Some(piece))
    }
}

fn inflate(file: File, part: Part, pieces: &SyncSender<Result<Vec<u8>, Error>>) -> Result<(), Error> {
    let packed = BufReader::with_capacity(1 << 16, file.take(part.packed_size));
    let unpacked: Box<dyn Read> = if part.deflated { Box::new(DeflateDecoder::new(packed)) } else { Box::new(packed) };
    // The limits went by the size that the archive declares, so no more than that is read.
    let mut checked = CrcReader::new(unpacked.take(part.size));
    let mut xml = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(&mut checked);
    let mut piece = Vec::new();
    loop {
        let carried = piece.len();
        piece.resize(carried + PIECE_BYTES as usize, 0);
        let read = read_fully(&mut xml, &mut piece[carried..])?;
        piece.truncate(carried + read);
        if read < PIECE_BYTES as usize {
            break;
        } else if let Some(last_tag) = memchr::memrchr(b'<', &piece[carried..]) {
            let rest = piece.split_off(carried + last_tag);
            if pieces.send(Ok(std::mem::replace(&mut piece, rest))).is_err() {
                return Ok(());
            }
        } else if piece.len() > 2 * limits::ROW_BYTES {
            return Err(CELL_TOO_LONG);
        }
    }
    if checked.crc().sum() != part.checksum {
        return Err(CORRUPT);
    }
    let _ = pieces.send(Ok(piece));
    Ok(())
}

/// Fills the buffer unless the input ends. Only an error from the system may go away on another try.
fn read_fully(input: &mut impl Read, buffer: &mut [u8]) -> Result<usize, Error> {
    let blame = |error: io::Error| if error.raw_os_error().is_some() { Error::Io(error) } else { CORRUPT };
    let mut filled = 0;
    while filled < buffer.len()
        && let read @ 1.. = input.read(&mut buffer[filled..]).map_err(blame)?
    {
        filled += read;
    }
    Ok(filled)
}
