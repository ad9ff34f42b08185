//! Splits a zone file into entries, and those into words (RFC 1035, 5.1).

use std::io::BufRead;
use std::ops::Range;

use super::traces::TransferState;
use crate::error::Parsed;

/// The largest record, with every byte written as `\DDD`, takes a quarter of this.
const MAX_ENTRY_BYTES: usize = 1 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const NUL: &str =
    "byte 0 is a control character; if this is UTF-16 without a byte-order mark, save it as UTF-8";
/// Old Windows programs end a text file with it.
const END_OF_FILE_MARK: u8 = 0x1a;

/// One record or directive: a line, or several within parentheses.
#[derive(Default)]
pub(crate) struct Entry {
    text: Vec<u8>,
    /// Each word's place in `text`, and whether it was quoted.
    words: Vec<(Range<usize>, bool)>,
    /// It starts with a blank, and so has no owner name.
    pub indented: bool,
    pub line: u64,
    /// What its lines take of the file.
    pub text_bytes: u64,
}

impl Entry {
    pub fn from_line(line: &[u8]) -> Parsed<Self> {
        let mut entry = Self::default();
        Lexer::new(line).next(&mut entry).map(|_| Self { text_bytes: 0, ..entry })
    }

    pub fn word(&self, index: usize) -> Option<&[u8]> {
        self.words.get(index).map(|(range, _)| &self.text[range.clone()])
    }

    pub fn directive(&self) -> Option<&[u8]> {
        self.word(0).filter(|word| word.starts_with(b"$") && !self.is_quoted(0))
    }

    pub fn is_quoted(&self, index: usize) -> bool {
        self.words.get(index).is_some_and(|&(_, quoted)| quoted)
    }
}

pub(super) struct Lexer<R> {
    source: R,
    text: Vec<u8>,
    after_carriage_return: bool,
    /// The line that the last error is about.
    pub line: u64,
    pub bytes_read: u64,
    pub transfer: TransferState,
}

impl<R: BufRead> Lexer<R> {
    pub fn new(source: R) -> Self {
        let (text, transfer) = Default::default();
        Self { source, text, after_carriage_return: false, line: 0, bytes_read: 0, transfer }
    }

    /// Fills `entry` with at least one word; false at the end of the file.
    pub fn next(&mut self, entry: &mut Entry) -> Parsed<bool> {
        entry.text.clear();
        entry.words.clear();
        let (mut depth, mut start) = (0, self.bytes_read);
        while self.read_line()? {
            if self.after_carriage_return {
                // Takes the LF, which belongs to this line.
                self.buffered()?;
            }
            // Files joined with `cat` have a mark in the middle.
            let text = self.text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&self.text);
            if depth == 0 {
                (entry.line, entry.indented) = (self.line, matches!(text, [b' ' | b'\t', ..]));
            }
            if text.starts_with(b";") {
                self.transfer.read_comment(text);
            }
            split(text, &mut depth, entry)?;
            if depth == 0 && !entry.words.is_empty() {
                entry.text_bytes = self.bytes_read - start;
                self.transfer.read_record();
                return Ok(true);
            }
            if depth == 0 {
                start = self.bytes_read;
            }
            if entry.text.len() + entry.words.len() > MAX_ENTRY_BYTES {
                break;
            }
        }
        if depth == 0 {
            return Ok(false);
        }
        self.line = entry.line;
        Err("this '(' is not closed within 1 MiB or by the end of the file; add ')'".into())
    }

    /// Some of the text that follows; none only at the end of the file.
    pub fn buffered(&mut self) -> Parsed<&[u8]> {
        let failed = |cause: std::io::Error| cause.to_string();
        if std::mem::take(&mut self.after_carriage_return)
            && self.source.fill_buf().map_err(failed)?.starts_with(b"\n")
        {
            self.skip(1, 0);
        }
        self.source.fill_buf().map_err(failed)
    }

    /// Passes over buffered text.
    pub fn skip(&mut self, bytes: usize, lines: u64) {
        self.source.consume(bytes);
        self.bytes_read += bytes as u64;
        self.line += lines;
    }

    /// A line ends at LF, CRLF, CR or the end of the file.
    fn read_line(&mut self) -> Parsed<bool> {
        self.text.clear();
        self.line += 1;
        loop {
            if self.buffered()?.is_empty() {
                return Ok(!self.text.is_empty());
            }
            let buffer = self.source.fill_buf().map_err(|cause| cause.to_string())?;
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            self.text.extend(&buffer[..end.unwrap_or(buffer.len())]);
            self.after_carriage_return = end.is_some_and(|end| buffer[end] == b'\r');
            let used = end.map_or(buffer.len(), |end| end + 1);
            self.skip(used, 0);
            if self.text.len() > MAX_ENTRY_BYTES {
                return Err("the line is longer than 1 MiB; check that this is a zone file".into());
            }
            if end.is_some() {
                return Ok(true);
            }
        }
    }
}

fn split(mut line: &[u8], depth: &mut u32, entry: &mut Entry) -> Parsed<()> {
    while let Some((&first, mut rest)) = line.split_first() {
        match first {
            b';' => break,
            b' ' | b'\t' | b'\x0c' | END_OF_FILE_MARK => {}
            b'(' => *depth += 1,
            b')' => *depth = depth.checked_sub(1).ok_or("this ')' has no '(' before it; remove it")?,
            _ => {
                let quoted = first == b'"';
                let word = if quoted { &rest[..quoted_length(rest)?] } else { &line[..plain_length(line)?] };
                let start = entry.text.len();
                entry.text.extend(word);
                entry.words.push((start..entry.text.len(), quoted));
                rest = &line[word.len() + 2 * usize::from(quoted)..];
            }
        }
        line = rest;
    }
    Ok(())
}

fn quoted_length(text: &[u8]) -> Parsed<usize> {
    let mut at = 0;
    loop {
        match text.get(at).ok_or("the quoted text does not end on this line; add the closing \"")? {
            b'"' => return Ok(at),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

/// How far the text is free of all that needs a closer look. Most of a signed zone is long words of base64.
fn ordinary_length(text: &[u8]) -> usize {
    let is_ordinary = |&byte: &u8| (b'*'..=b'~').contains(&byte) & (byte != b';') & (byte != b'\\');
    // Without an early exit, a block takes a few vector instructions.
    let blocks = text.as_chunks::<16>().0.iter();
    let whole =
        16 * blocks.take_while(|block| block.iter().fold(true, |all, byte| all & is_ordinary(byte))).count();
    whole + text[whole..].iter().take_while(|byte| is_ordinary(byte)).count()
}

fn plain_length(text: &[u8]) -> Parsed<usize> {
    let mut at = ordinary_length(text);
    while let Some(&byte) = text.get(at) {
        match byte {
            b' ' | b'\t' | b'\x0c' | END_OF_FILE_MARK | b';' | b'(' | b')' | b'"' => break,
            b'\\' => at += 2,
            0x21..=0x7e => at += 1,
            // Taken as part of a word, a no-break space or a curly quote would silently give other records.
            0x80.. => {
                let rest = String::from_utf8_lossy(&text[at..]);
                let code = u32::from(rest.chars().next().unwrap_or_default());
                return Err(format!(
                    "U+{code:04X} is not ASCII; use plain spaces and quotes, quote text, and write names as xn-- or \\DDD"
                ));
            }
            0 => return Err(NUL.into()),
            _ => {
                return Err(format!(
                    "byte {byte} is a control character; check that this is a zone file in text form"
                ));
            }
        }
    }
    Ok(at.min(text.len()))
}
