//! Reads zone files. Where RFC 1035 is silent, it reads them as BIND does.

mod generate;
mod include;
mod lexer;
mod old_keys;
mod pieces;
mod record;
mod source;
mod spool;
mod traces;

use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::builder::TypedValueParser;
use clap::value_parser;
use flate2::CrcReader;
use pqdns_wire::Name;

use self::generate::{Spent, Template};
use self::include::Includes;
pub(crate) use self::lexer::Entry;
use self::lexer::Lexer;
pub(crate) use self::old_keys::{OldKeys, SignedWith};
pub use self::record::OldDnssec;
use self::record::{Records, Scope, parse_ttl};
pub(crate) use self::spool::Spool;
pub use self::traces::OldSigning;
use self::traces::TransferState;
use crate::error::{Parsed, Result, ZoneError};
use crate::parallel::Threads;
use crate::places::{Place, Places};
use crate::rdata::Words;
use crate::sign::Checksum;
use crate::store::Store;
use crate::text::quote;
use crate::{Zone, capacity};

#[derive(Debug, Clone, Default, clap::Args)]
pub struct ReadOptions {
    #[arg(skip)]
    pub old_dnssec: OldDnssec,
    /// A file whose RRsets replace the zone's of the same name and type.
    #[arg(skip)]
    pub graft: Option<PathBuf>,
    /// $INCLUDE reads nothing outside this folder [default: the zone file's]
    #[arg(long, value_name = "DIR")]
    pub include_root: Option<PathBuf>,
    /// Let $INCLUDE read outside that folder too
    #[arg(long)]
    pub include_anywhere: bool,
    /// Refuse a zone that needs more memory [default: what is free]
    #[arg(long = "max-memory-mib", value_name = "N", value_parser = value_parser!(u32).map(|mib| u64::from(mib) << 20))]
    pub max_memory_bytes: Option<u64>,
    /// How many threads work at once [default: one per core]
    #[arg(long, value_name = "N", default_value_t, hide_default_value = true)]
    pub threads: Threads,
}

impl Zone {
    pub fn read(path: &Path, origin: &Name, options: &ReadOptions) -> Result<Self> {
        Self::read_with(path, origin, options, None)
    }

    /// With a spool, RRSIG records are stored as it leaves them.
    pub(crate) fn read_with(
        path: &Path,
        origin: &Name,
        options: &ReadOptions,
        spool: Option<Arc<Spool>>,
    ) -> Result<Self> {
        std::fs::metadata(path).map_err(|cause| ZoneError::in_file(path, cause))?;
        let includes = Includes::new(path, options)?;
        options.threads.install(|| {
            let mut reader = Reader::new(origin, includes, options);
            reader.records.spool = spool;
            if let Some(graft) = &options.graft {
                reader.read_file(graft, reader.first_scope(), 0)?;
                reader.records.end_graft();
            }
            reader.read_file(path, reader.first_scope(), 0)?;
            reader.finish(path, options)
        })?
    }

    /// For text that we made ourselves.
    pub(crate) fn from_text(text: &[u8], origin: &Name) -> Result<Self> {
        let (path, options) = (
            Path::new("the generated zone"),
            ReadOptions { include_anywhere: true, ..ReadOptions::default() },
        );
        let mut reader = Reader::new(origin, Includes::new(path, &options)?, &options);
        reader.read_text(path, text, reader.first_scope(), 0)?;
        reader.finish(path, &options)
    }
}

struct Reader {
    records: Records,
    places: Places,
    includes: Includes,
    generated: Spent,
}

impl Reader {
    fn new(origin: &Name, includes: Includes, options: &ReadOptions) -> Self {
        let max_bytes = options.max_memory_bytes.or_else(capacity::free_memory_bytes).unwrap_or(u64::MAX);
        let store = Store::new(&origin.as_slice().to_ascii_lowercase(), max_bytes);
        Self {
            records: Records::new(store, options.old_dnssec),
            places: Places::default(),
            includes,
            generated: Spent::default(),
        }
    }

    fn first_scope(&self) -> Scope {
        Scope { origin: self.records.apex().into(), owner: Vec::new() }
    }

    fn finish(mut self, path: &Path, options: &ReadOptions) -> Result<Zone> {
        let (store, mut warnings, old_signing, old_keys) = self.records.finish();
        if old_signing.salt_bytes > 0 {
            let (file, bytes) = (path.display(), old_signing.salt_bytes);
            warnings.add(|| {
                format!("{file}: NSEC3 gets no salt (RFC 9276), so each record is {bytes} bytes shorter than the file's")
            });
        }
        (self.places.old_signing, self.places.old_keys) = (old_signing, old_keys);
        Zone::assemble(path, store, self.places, warnings, options.old_dnssec)
    }

    /// Returns how many bytes of text the file has.
    fn read_file(&mut self, path: &Path, scope: Scope, depth: usize) -> Result<u64> {
        let mut text = CrcReader::new(source::open(path).map_err(|cause| ZoneError::in_file(path, cause))?);
        let bytes = self.read_text(path, &mut text, scope, depth)?;
        // The zone file ends last.
        self.places.checksum = Checksum::new(text.crc(), bytes);
        Ok(bytes)
    }

    fn read_text(&mut self, path: &Path, text: impl BufRead, mut scope: Scope, depth: usize) -> Result<u64> {
        let at = |line: u64, cause: String| ZoneError::Input(format!("{}:{line}: {cause}", path.display()));
        let mut lexer = Lexer::new(text);
        let (file, mut entry) = (self.places.open(path), Entry::default());
        let mut ahead_from = if rayon::current_num_threads() > 1 { 0 } else { u64::MAX };
        while lexer.next(&mut entry).map_err(|cause| at(lexer.line, cause))? {
            let place = self.places.mark(file, entry.line);
            let included = place.and_then(|place| self.read_entry(&entry, &mut scope, place, path, depth));
            if let Some((path, scope)) = included.map_err(|cause| at(entry.line, cause))? {
                let bytes = self.read_file(&path, scope, depth + 1)?;
                self.includes.finished(path, bytes);
            }
            if lexer.bytes_read >= ahead_from {
                let ahead = self.read_ahead(&mut lexer, file, &mut scope);
                ahead_from = ahead.map_err(|cause| at(lexer.line + 1, cause))?;
            }
        }
        if lexer.transfer == TransferState::Failed
            || lexer.transfer == TransferState::Begun && !self.records.end_with_soa()
        {
            let cause = "the zone transfer breaks off before its closing SOA; fetch it again, \
                         or if the zone is whole, remove dig's heading";
            return Err(at(lexer.line - 1, cause.into()));
        }
        self.places.text_bytes += lexer.bytes_read;
        Ok(lexer.bytes_read)
    }

    /// For `$INCLUDE`, returns the file to read next and the scope that it starts with.
    fn read_entry(
        &mut self,
        entry: &Entry,
        scope: &mut Scope,
        place: Place,
        path: &Path,
        depth: usize,
    ) -> Parsed<Option<(PathBuf, Scope)>> {
        let Some(directive) = entry.directive() else {
            return self.records.read(entry, scope, place, &self.places).map(|()| None);
        };
        let mut words = Words::new(entry, &scope.origin);
        words.next();
        let last_name = |words: &mut Words| {
            let mut name = Vec::new();
            words.name(&mut name).and_then(|()| words.finish()).map(|()| name)
        };
        let usage = |form: &'static str| move |cause: String| format!("{cause}; write it as {form}");
        match &directive.to_ascii_uppercase()[..] {
            b"$ORIGIN" => scope.origin = last_name(&mut words).map_err(usage("$ORIGIN example.com."))?,
            b"$TTL" => {
                let word = words.required().and_then(|word| words.finish().map(|()| word));
                self.records.default_ttl = Some(parse_ttl(word.map_err(usage("$TTL 1h"))?)?);
            }
            b"$INCLUDE" => {
                let usage = usage("$INCLUDE FILE [ORIGIN]");
                let file = self.includes.resolve(words.required().map_err(usage)?, path, depth)?;
                let origin = if words.is_empty() {
                    scope.origin.clone()
                } else {
                    last_name(&mut words).map_err(usage)?
                };
                return Ok(Some((file, Scope { origin, owner: scope.owner.clone() })));
            }
            // When BIND dumped a cache. It means nothing in a zone.
            b"$DATE" => {}
            b"$GENERATE" => self.generate(entry, scope, place)?,
            _ => {
                return Err(format!(
                    "{} is no directive; use $ORIGIN, $TTL, $INCLUDE or $GENERATE",
                    quote(directive)
                ));
            }
        }
        Ok(None)
    }

    fn generate(&mut self, entry: &Entry, scope: &Scope, place: Place) -> Parsed<()> {
        let template = Template::parse(entry, &mut self.generated)?;
        // A blank owner on the next line still means the last one written out.
        let mut scope = Scope { origin: scope.origin.clone(), owner: Vec::new() };
        let mut line = Vec::new();
        for counter in template.counters() {
            template.expand(counter, &mut line)?;
            self.records.read(&Entry::from_line(&line)?, &mut scope, place, &self.places)?;
        }
        Ok(())
    }
}
