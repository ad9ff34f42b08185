//! Turns a file as people save it (gzip, UTF-16, a byte-order mark) into plain bytes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Take};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

const BUFFER_BYTES: usize = 64 << 10;
/// What is buffered can be read on many threads.
const MAX_BUFFER_BYTES: u64 = 4 << 20;
/// Zone files shrink 3 to 30 times; a bomb, about 1,000 times.
const MAX_GZIP_RATIO: u64 = 200;
const GZIP_ALLOWANCE_BYTES: u64 = 16 << 20;

const OTHER_FORMATS: [(&[u8], &str); 6] = [
    (b"PK\x03\x04", "a zip archive; unpack it, or use gzip"),
    (b"\xfd7zXZ", "compressed with xz; unpack it, or use gzip"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, or use gzip"),
    (b"BZh91AY&", "compressed with bzip2; unpack it, or use gzip"),
    (b"\0\0\0\x02", "in BIND's raw format; convert it with named-compilezone -f raw -F text"),
    (b"\xff\xfe\0\0", "in UTF-32; save it as UTF-8"),
];

type Stream = Box<dyn Read>;

pub(super) fn open(path: &Path) -> io::Result<impl BufRead + use<>> {
    let file = File::open(path)?;
    let capacity = BUFFER_BYTES.max(file.metadata()?.len().min(MAX_BUFFER_BYTES) as usize);
    let (mut head, mut rest) = split_head(Box::new(file))?;
    if head.starts_with(b"\x1f\x8b") {
        let packed: Stream = Box::new(Cursor::new(head).chain(rest));
        (head, rest) =
            split_head(Box::new(Gunzip { decoder: MultiGzDecoder::new(packed.take(u64::MAX)), given: 0 }))?;
    }
    if let Some((_, format)) = OTHER_FORMATS.iter().find(|(magic, _)| head.starts_with(magic)) {
        return Err(io::Error::other(format!("it is {format}")));
    }
    // A byte-order mark selects UTF-16. Other bytes pass as they are, so a comment may be in any encoding.
    let mut decoding = DecodeReaderBytesBuilder::new();
    let text = decoding.utf8_passthru(true).strip_bom(true).build(Cursor::new(head).chain(rest));
    Ok(BufReader::with_capacity(capacity, text))
}

fn split_head(mut stream: Stream) -> io::Result<(Vec<u8>, Stream)> {
    let mut head = Vec::new();
    stream.by_ref().take(8).read_to_end(&mut head)?;
    Ok((head, stream))
}

struct Gunzip {
    /// `Take` counts the packed bytes, also those of a pipe.
    decoder: MultiGzDecoder<Take<Stream>>,
    given: u64,
}

impl Read for Gunzip {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let damaged =
            |cause| io::Error::other(format!("the gzip data is damaged ({cause}); fetch the file again"));
        let length = self.decoder.read(out).map_err(damaged)?;
        self.given += length as u64;
        let taken = u64::MAX - self.decoder.get_ref().limit();
        if self.given > GZIP_ALLOWANCE_BYTES + MAX_GZIP_RATIO * taken {
            let cause = format!(
                "the gzip data grows more than {MAX_GZIP_RATIO} times; if it is a zone, unpack it first"
            );
            return Err(io::Error::other(cause));
        }
        Ok(length)
    }
}
