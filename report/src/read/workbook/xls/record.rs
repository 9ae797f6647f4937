//! The records that an XLS is made of: a kind, a length, and fields that may go on in `CONTINUE` records.

use encoding_rs::Encoding;

use crate::Error;

const CONTINUE: u16 = 0x003C;

pub const CUT_SHORT: Error = Error::Damaged("part of it is cut short");

/// How text is stored: in the code page that the workbook names until Excel 95, and as Unicode since.
#[derive(Clone, Copy)]
pub enum Charset {
    CodePage(&'static Encoding),
    Unicode,
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub kind: u16,
    /// The fields that have not been read yet.
    pub fields: &'a [u8],
    /// Everything after this record.
    pub after: &'a [u8],
}

impl<'a> Record<'a> {
    /// The record that `bytes` start with.
    pub fn first(bytes: &'a [u8]) -> Result<Self, Error> {
        let (&[a, b, c, d], rest) = bytes.split_first_chunk().ok_or(CUT_SHORT)?;
        let (fields, after) = rest.split_at_checked(u16::from_le_bytes([c, d]).into()).ok_or(CUT_SHORT)?;
        Ok(Self { kind: u16::from_le_bytes([a, b]), fields, after })
    }

    pub fn next(&self) -> Result<Self, Error> {
        Self::first(self.after)
    }

    /// Whether there is more to read, here or in a continuation, which it then moves on to.
    pub fn has_more(&mut self) -> bool {
        while self.fields.is_empty()
            && let Ok(next @ Self { kind: CONTINUE, .. }) = self.next()
        {
            *self = Self { kind: self.kind, ..next };
        }
        !self.fields.is_empty()
    }

    /// Up to `count` bytes, and at least one.
    fn some_bytes(&mut self, count: usize) -> Result<&'a [u8], Error> {
        if !self.has_more() {
            return Err(CUT_SHORT);
        }
        let bytes;
        (bytes, self.fields) = self.fields.split_at(count.min(self.fields.len()));
        Ok(bytes)
    }

    pub fn bytes<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        self.some_bytes(N)?.try_into().map_err(|_| CUT_SHORT)
    }

    pub fn u8(&mut self) -> Result<u8, Error> {
        self.bytes().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Result<u16, Error> {
        self.bytes().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32, Error> {
        self.bytes().map(u32::from_le_bytes)
    }

    /// Text after its length in one byte.
    pub fn short_text(&mut self, charset: Charset) -> Result<String, Error> {
        let length = self.u8()?;
        self.characters(length.into(), charset)
    }

    /// Text after its length in two bytes.
    pub fn text(&mut self, charset: Charset) -> Result<String, Error> {
        let length = self.u16()?;
        self.characters(length.into(), charset)
    }

    fn characters(&mut self, length: usize, charset: Charset) -> Result<String, Error> {
        const WIDE: u8 = 1;
        const PHONETIC: u8 = 4;
        const RICH: u8 = 8;
        if length == 0 && self.fields.is_empty() {
            return Ok(String::new());
        } else if let Charset::CodePage(encoding) = charset {
            return Ok(encoding.decode_without_bom_handling(self.some_bytes(length)?).0.into_owned());
        }
        let mut flags = self.u8()?;
        let runs = if flags & RICH != 0 { self.u16()? } else { 0 };
        let phonetics = if flags & PHONETIC != 0 { self.u32()? } else { 0 };
        let mut units = Vec::new();
        while units.len() < length {
            // Each continuation says anew whether a character takes one byte or two.
            if self.fields.is_empty() {
                flags = self.u8()?;
            }
            if flags & WIDE == 0 {
                units.extend(self.some_bytes(length - units.len())?.iter().map(|&byte| u16::from(byte)));
            } else {
                let pairs = self.some_bytes(2 * (length - units.len()))?.as_chunks().0;
                units.extend(pairs.iter().map(|&pair| u16::from_le_bytes(pair)));
            }
        }
        let mut unwanted = 4 * usize::from(runs) + phonetics as usize;
        while unwanted > 0 {
            unwanted -= self.some_bytes(unwanted)?.len();
        }
        Ok(String::from_utf16_lossy(&units))
    }
}
