//! As much of XML as a workbook uses: elements, attributes and text. Prefixes such as `x:` are dropped.
//!
//! The reader stands in one element at a time. [`Xml::child`] goes into the next one inside it, and the caller then
//! takes that to its end: with `child` until there is none, with [`Xml::text`] or with [`Xml::skip`].

use memchr::memmem::{self, Finder};
use memchr::{memchr, memrchr};

use super::archive::{CELL_TOO_LONG, CORRUPT, Pieces};
use crate::{Error, limits};

pub struct Xml<'a> {
    pieces: Pieces<'a>,
    piece: Vec<u8>,
    at: usize,
    /// `at` is among the attributes of a start tag.
    in_tag: bool,
}

impl<'a> Xml<'a> {
    pub fn new(pieces: Pieces<'a>) -> Self {
        Self { pieces, piece: Vec::new(), at: 0, in_tag: false }
    }

    /// Goes into the next element of this name, at any depth, far faster than by walking there.
    pub fn find(&mut self, name: &str) -> Result<bool, Error> {
        let finder = Finder::new(name);
        loop {
            let Some(hit) = finder.find(self.rest()).map(|hit| self.at + hit) else {
                if self.next_piece()? {
                    continue;
                }
                return Ok(false);
            };
            if let Some(tag) = memrchr(b'<', &self.piece[self.at..hit]) {
                self.at += tag;
                if self.piece[self.at + 1] != b'/' && self.enter() == name.as_bytes() {
                    return Ok(true);
                }
            }
            self.at = memchr(b'<', &self.piece[hit..]).map_or(self.piece.len(), |tag| hit + tag);
        }
    }

    /// Goes into the next element inside this one and gives its name, or leaves this one if it has no more.
    #[inline(always)]
    pub fn child(&mut self) -> Result<Option<&[u8]>, Error> {
        if self.is_empty_element()? {
            return Ok(None);
        }
        loop {
            match self.rest() {
                [b'<', b'/', ..] => return self.pass_tag().map(|()| None),
                [b'<', b'!' | b'?', ..] => self.pass_remark(&mut Vec::new())?,
                [b'<', ..] => return Ok(Some(self.enter())),
                [] => self.expect_piece()?,
                space => self.at += memchr(b'<', space).unwrap_or(space.len()),
            }
        }
    }

    /// The next attribute's name, and its value as written.
    #[inline(always)]
    pub fn attribute(&mut self) -> Option<(&[u8], &[u8])> {
        let rest = &self.piece[self.at..];
        let open = rest.iter().position(|byte| matches!(byte, b'"' | b'\'' | b'>')).filter(|&at| rest[at] != b'>')?;
        let value = &rest[open + 1..];
        let value = &value[..value.iter().position(|&byte| byte == rest[open])?];
        self.at += open + value.len() + 2;
        Some((without_prefix(rest[..open].trim_ascii().strip_suffix(b"=")?.trim_ascii_end()), value))
    }

    /// The values of these attributes; empty for one that is absent.
    pub fn attributes<const N: usize>(&mut self, names: [&str; N]) -> [String; N] {
        let mut values = names.map(|_| Vec::new());
        while let Some((name, value)) = self.attribute() {
            if let Some(at) = names.iter().position(|wanted| wanted.as_bytes() == name) {
                unescape(value, &mut values[at]);
            }
        }
        values.map(|value| String::from_utf8_lossy(&value).into_owned())
    }

    /// Adds this element's text to `out`, and leaves it.
    #[inline(always)]
    pub fn text(&mut self, out: &mut Vec<u8>) -> Result<(), Error> {
        if self.is_empty_element()? {
            return Ok(());
        }
        while out.len() <= limits::ROW_BYTES {
            match self.rest() {
                [b'<', b'/', ..] => return self.pass_tag(),
                [b'<', b'!' | b'?', ..] => self.pass_remark(out)?,
                [b'<', ..] => return Err(CORRUPT),
                [] => self.expect_piece()?,
                rest => {
                    let text = &rest[..memchr(b'<', rest).unwrap_or(rest.len())];
                    unescape(text, out);
                    self.at += text.len();
                }
            }
        }
        Err(CELL_TOO_LONG)
    }

    /// Leaves this element, whatever it holds.
    pub fn skip(&mut self) -> Result<(), Error> {
        let mut depth = 1usize;
        while depth > 0 {
            depth = if self.child()?.is_some() { depth + 1 } else { depth - 1 };
        }
        Ok(())
    }

    /// Reads to the end of the part, where its checksum shows whether all of it was sound.
    pub fn finish(&mut self) -> Result<(), Error> {
        while self.next_piece()? {}
        Ok(())
    }

    #[inline(always)]
    fn rest(&self) -> &[u8] {
        &self.piece[self.at..]
    }

    /// Reads the name of the start tag that stands here.
    #[inline(always)]
    fn enter(&mut self) -> &[u8] {
        let name = &self.piece[self.at + 1..];
        let length = name.iter().position(|byte| matches!(byte, 0..=b' ' | b'/' | b'>')).unwrap_or(name.len());
        (self.at, self.in_tag) = (self.at + 1 + length, true);
        without_prefix(&name[..length])
    }

    /// Passes what is left of a start tag, and says whether it ended in `/>`.
    #[inline(always)]
    fn is_empty_element(&mut self) -> Result<bool, Error> {
        if !std::mem::take(&mut self.in_tag) {
            return Ok(false);
        }
        while self.attribute().is_some() {}
        self.pass_tag()?;
        Ok(self.piece[..self.at].ends_with(b"/>"))
    }

    #[inline(always)]
    fn pass_tag(&mut self) -> Result<(), Error> {
        let Some(end) = self.rest().iter().position(|&byte| byte == b'>') else { return Err(CORRUPT) };
        self.at += end + 1;
        Ok(())
    }

    /// Passes a comment or a declaration, or adds a CDATA section to `out`. These alone may hold a `<`, so they may
    /// go on in the next piece.
    #[cold]
    fn pass_remark(&mut self, out: &mut Vec<u8>) -> Result<(), Error> {
        let kinds = [("<![CDATA[", "]]>"), ("<!--", "-->")];
        let (open, close) =
            kinds.into_iter().find(|(open, _)| self.rest().starts_with(open.as_bytes())).unwrap_or(("<", ">"));
        self.at += open.len();
        while out.len() <= limits::ROW_BYTES {
            let end = memmem::find(self.rest(), close.as_bytes());
            if close == "]]>" {
                out.extend_from_slice(&self.rest()[..end.unwrap_or(self.rest().len())]);
            }
            if let Some(end) = end {
                self.at += end + close.len();
                return Ok(());
            }
            self.expect_piece()?;
        }
        Err(CELL_TOO_LONG)
    }

    fn next_piece(&mut self) -> Result<bool, Error> {
        let piece = self.pieces.next()?;
        let more = piece.is_some();
        (self.piece, self.at) = (piece.unwrap_or_default(), 0);
        Ok(more)
    }

    #[cold]
    fn expect_piece(&mut self) -> Result<(), Error> {
        if self.next_piece()? { Ok(()) } else { Err(CORRUPT) }
    }
}

#[inline(always)]
fn without_prefix(name: &[u8]) -> &[u8] {
    name.iter().position(|&byte| byte == b':').map_or(name, |colon| &name[colon + 1..])
}

/// Adds `text` to `out`, with `&amp;`, `&#10;` and Excel's own `_x000D_` as the characters that they stand for.
#[inline]
fn unescape(mut text: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = memchr::memchr2(b'&', b'_', text) {
        let (char, length) = escaped(&text[at..]).unwrap_or((text[at].into(), 1));
        out.extend_from_slice(&text[..at]);
        out.extend_from_slice(char.encode_utf8(&mut [0; 4]).as_bytes());
        text = &text[at + length..];
    }
    out.extend_from_slice(text);
}

/// The character that `text` starts by spelling, and the bytes that this takes.
fn escaped(text: &[u8]) -> Option<(char, usize)> {
    let code = |digits, radix| char::from_u32(u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()?);
    if let [b'_', b'x', _, _, _, _, b'_', ..] = text {
        return Some((code(&text[2..6], 16)?, 7));
    }
    let end = text.iter().take(12).position(|&byte| byte == b';')?;
    let char = match &text[..end] {
        b"&amp" => '&',
        b"&lt" => '<',
        b"&gt" => '>',
        b"&quot" => '"',
        b"&apos" => '\'',
        [b'&', b'#', b'x', digits @ ..] => code(digits, 16)?,
        [b'&', b'#', digits @ ..] => code(digits, 10)?,
        _ => return None,
    };
    Some((char, end + 1))
}
