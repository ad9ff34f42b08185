//! The query file: one `name type` a line, as dnsperf reads it. A third column may follow.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use pqdns_timing::{Error, MICROSECOND, Nanos, SECOND};
use pqdns_wire::{QueryOptions, Question, Rtype, parse_name};

const MAX_QUERIES: usize = 10_000_000;
/// Room for the longest name with every byte escaped.
const MAX_LINE_BYTES: u64 = 2048;
const MAX_TIME: Nanos = 86_400 * SECOND;
const MAX_COUNT: u64 = 10_000_000_000;

/// What follows the type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Column {
    None,
    /// When to send it.
    Time,
    /// How often it was asked, and then perhaps how.
    Count,
}

#[derive(Default)]
pub struct Workload {
    pub(crate) questions: Vec<Question>,
    /// From the start, in order. Empty unless the file is timed.
    pub(crate) times: Vec<Nanos>,
    /// Empty unless the file has counts.
    counts: Vec<(u64, Option<QueryOptions>)>,
}

impl Workload {
    pub fn read(path: &Path, column: Column) -> Result<Self, Error> {
        let bad = |problem| Error::BadInput(format!("{}{problem}", path.display()));
        let file = File::open(path).map_err(|error| bad(format!(": {error}")))?;
        Self::parse(BufReader::new(DecodeReaderBytes::new(file)), MAX_QUERIES, column).map_err(bad)
    }

    pub fn counted(&self) -> impl Iterator<Item = (&Question, (u64, Option<QueryOptions>))> {
        self.questions.iter().zip(self.counts.iter().copied().chain(std::iter::repeat((1, None))))
    }

    /// An error continues the file's name.
    fn parse(mut input: impl BufRead, max_queries: usize, column: Column) -> Result<Self, String> {
        let (mut workload, mut line) = (Self::default(), Vec::new());
        for number in 1u64.. {
            let bad = |problem| format!(":{number}: {problem}");
            line.clear();
            match read_line((&mut input).take(MAX_LINE_BYTES + 1), &mut line) {
                Ok(0) => break,
                Ok(length) if length as u64 > MAX_LINE_BYTES => {
                    return Err(bad(format!("the line is longer than {MAX_LINE_BYTES} bytes")));
                }
                Ok(_) => workload.add_line(&String::from_utf8_lossy(&line), column).map_err(bad)?,
                Err(error) => return Err(bad(error.to_string())),
            }
            if workload.questions.len() > max_queries {
                return Err(bad(format!("there are more than {max_queries} queries")));
            }
        }
        if workload.questions.is_empty() {
            return Err(": there are no queries; write one `name type` a line".into());
        }
        Ok(workload)
    }

    fn add_line(&mut self, line: &str, column: Column) -> Result<(), String> {
        let mut words = line.split_ascii_whitespace().take_while(|word| !word.starts_with([';', '#']));
        let Some(name) = words.next() else { return Ok(()) };
        let expected = "expected a name and a type, as in `example.test. A`";
        let rtype = words.next().ok_or(expected)?;
        match column {
            Column::None => {}
            Column::Time => {
                self.times.push(parse_time(words.next(), self.times.last().copied().unwrap_or(0))?)
            }
            Column::Count => {
                let count = parse_count(words.next())?;
                let mut options = words.by_ref().peekable();
                let options = options.peek().is_some().then(|| QueryOptions::parse(options)).transpose()?;
                self.counts.push((count, options));
            }
        }
        if words.next().is_some() {
            return Err(expected.into());
        }
        let unknown = |_| format!("{rtype:?} is not a record type; use a name such as AAAA, or TYPE28");
        let rtype: Rtype =
            rtype.to_ascii_uppercase().replace("NSAP-PTR", "NSAPPTR").parse().map_err(unknown)?;
        self.questions.push(Question::new(parse_name(name)?, rtype));
        Ok(())
    }
}

/// A line ends in LF, CR LF or CR. Gives its length with that end.
fn read_line(mut input: impl BufRead, line: &mut Vec<u8>) -> io::Result<usize> {
    while let Some(&byte) = input.fill_buf()?.first() {
        if line.last().is_some_and(|&last| last == b'\n' || last == b'\r' && byte != b'\n') {
            break;
        }
        line.push(byte);
        input.consume(1);
    }
    Ok(line.len())
}

fn parse_time(word: Option<&str>, earliest: Nanos) -> Result<Nanos, String> {
    let time = word.and_then(|word| word.parse::<Nanos>().ok()?.checked_mul(MICROSECOND));
    time.filter(|time| (earliest..=MAX_TIME).contains(time))
        .ok_or("expected microseconds from the start, in rising order and within a day".into())
}

fn parse_count(word: Option<&str>) -> Result<u64, String> {
    let count = word.and_then(|word| word.parse().ok()).filter(|count| (1..=MAX_COUNT).contains(count));
    count.ok_or_else(|| format!("expected a count from 1 to {MAX_COUNT}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Vec<Question>, String> {
        Workload::parse(text.as_bytes(), 3, Column::None).map(|workload| workload.questions)
    }

    #[test]
    fn a_file_as_people_save_it_reads_like_the_clean_one() {
        let saved = "a.test\ta\r\n\r\n; note\r\n# note\r\n  b.test.  TYPE28 ; note\r. nsap-ptr";
        assert_eq!(parse(saved).unwrap(), parse("a.test. A\nb.test. AAAA\n. TYPE23").unwrap());
    }

    #[test]
    fn times_must_be_there_and_rise() {
        let times =
            |text: &str| Workload::parse(text.as_bytes(), 3, Column::Time).map(|workload| workload.times);
        assert_eq!(times("a A 0\n; note\nb A 7\nc A 7\n"), Ok(vec![0, 7_000, 7_000]));
        for text in ["a A 7\nb A 6\n", "a A 0\nb A\n", "a A 0\nb A 86400000001\n"] {
            assert!(times(text).unwrap_err().starts_with(":2: expected microseconds"));
        }
    }

    #[test]
    fn counts_must_be_there_and_in_range() {
        let counts =
            |text: &str| Workload::parse(text.as_bytes(), 3, Column::Count).map(|workload| workload.counts);
        assert_eq!(counts("a A 1\nb A 10000000000\n"), Ok(vec![(1, None), (MAX_COUNT, None)]));
        for text in ["a A\n", "a A 0\n", "a A 10000000001\n"] {
            assert!(counts(text).unwrap_err().starts_with(":1: expected a count"));
        }
    }

    #[test]
    fn a_mistake_is_refused_with_its_line() {
        for (text, expected) in [
            ("a A\nb\n", ":2: expected a name and a type"),
            ("a IN A\n", ":1: expected a name and a type"),
            ("\na AAA\n", ":2: \"AAA\" is not a record type"),
            ("a..b A\n", ":1: "),
            (&"a".repeat(3000), ":1: the line is longer"),
            (&"a A\n".repeat(4), ":4: there are more than 3 queries"),
            ("; nothing\n", ": there are no queries"),
        ] {
            let error = parse(text).unwrap_err();
            assert!(error.starts_with(expected), "{error}");
        }
    }
}
