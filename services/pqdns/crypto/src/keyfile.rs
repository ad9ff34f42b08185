//! A zone's keys, kept as BIND keeps them: `K<zone>+<algorithm>+<tag>.key` beside `.private`.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use data_encoding::{BASE64, HEXLOWER};
use encoding_rs_io::DecodeReaderBytes;
use pqdns_wire::{Dnskey, Name, parse_name, show_name};
use serde::Serialize;
use tempfile::NamedTempFile;

use crate::family::{Fields, PRIVATE_KEY, field, not_a_pair};
use crate::liboqs::KeyPair;
use crate::{Catalogue, CryptoError, KemKey, Result, SigningKey};

/// The largest key, UOV's, makes a file of under 400 kB.
const MAX_FILE_BYTES: u64 = 4 << 20;
/// What a file name's 255 bytes leave for the zone's name.
const MAX_ZONE_TEXT_BYTES: usize = 255 - "K.+000+00000.private".len();
/// Of a name that is too long for that.
const SHORTENED_ZONE_TEXT_BYTES: usize = 160;
/// Those of BIND and ldns, of Knot and OpenSSL, and of PKCS #8 and #12.
const KEY_EXTENSIONS: [&str; 6] = ["key", "private", "pem", "der", "p8", "p12"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Ksk,
    Zsk,
    Kem,
}

impl Role {
    pub fn flags(self) -> u16 {
        match self {
            Self::Ksk => Dnskey::ZONE | Dnskey::SEP,
            Self::Zsk => Dnskey::ZONE,
            // The SL-DNSSEC paper's value.
            Self::Kem => 258,
        }
    }
}

/// A `.key` file, and the dates that BIND keeps with it.
pub struct PublicFile {
    pub owner: Name,
    pub dnskey: Dnskey,
    /// Of the `.private` file, or if there is none, of the comments in the `.key` file.
    dates: String,
}

impl PublicFile {
    pub fn load(path: &Path) -> Result<Self> {
        let text = read(path)?;
        let (owner, dnskey) = parse_public(&text).map_err(|cause| at(path, cause))?;
        let private_file = path.with_extension("private");
        Ok(Self { owner, dnskey, dates: if private_file.exists() { read(&private_file)? } else { text } })
    }

    /// The date of an event such as `Inactive`, as it is written.
    pub fn date(&self, event: &str) -> Option<&str> {
        let mut lines = self.dates.lines().map(|line| line.trim_start_matches([';', ' ']));
        lines.find_map(|line| line.strip_prefix(event)?.strip_prefix(':')?.split_whitespace().next())
    }
}

/// Whether the file is, or would be taken for, any program's key: by its name or by what it holds.
pub fn is_key_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    if name.starts_with('k') && name.contains(".+") && matches!(extension, "key" | "private") {
        return true;
    }
    if !fs::metadata(path).is_ok_and(|found| found.is_file() && (1..=MAX_FILE_BYTES).contains(&found.len())) {
        return false;
    }
    // One that is binary, or closed to us, is judged by its name.
    let text = read(path).unwrap_or_default();
    let is_zone = || words(&text).iter().any(|word| word.eq_ignore_ascii_case("SOA"));
    text.starts_with("Private-key-format:")
        || text.lines().any(|line| line.starts_with("-----BEGIN ") && line.contains(" KEY"))
        || (KEY_EXTENSIONS.contains(&extension) || parse_public(&text).is_ok()) && !is_zone()
}

pub enum Secret {
    Signing(SigningKey),
    Kem(KemKey),
}

pub struct ZoneKey {
    pub owner: Name,
    pub dnskey: Dnskey,
    pub secret: Secret,
}

impl Secret {
    /// The algorithm's identifier and number, and the public key.
    fn identity(&self) -> (&'static str, u8, &[u8]) {
        match self {
            Self::Signing(key) => (key.algorithm().id, key.algorithm().number, key.public_key()),
            Self::Kem(key) => (key.kem().id, key.kem().number, key.public_key()),
        }
    }
}

impl ZoneKey {
    pub fn new(owner: Name, flags: u16, secret: Secret) -> Self {
        let (_, algorithm, public_key) = secret.identity();
        let dnskey =
            Dnskey { flags, protocol: Dnskey::PROTOCOL, algorithm, public_key: public_key.to_vec().into() };
        Self { owner, dnskey, secret }
    }

    pub fn role(&self) -> Role {
        match self.secret {
            Secret::Kem(_) => Role::Kem,
            Secret::Signing(_) if self.dnskey.flags & Dnskey::SEP != 0 => Role::Ksk,
            Secret::Signing(_) => Role::Zsk,
        }
    }

    pub fn algorithm_id(&self) -> &'static str {
        self.secret.identity().0
    }

    /// How the names of a zone's key files start.
    pub fn file_prefix(owner: &Name) -> String {
        let escape = |&byte: &u8| match byte.to_ascii_lowercase() {
            plain @ (b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_') => char::from(plain).to_string(),
            other => format!("%{other:02X}"),
        };
        let labels = owner.iter().filter(|label| !label.is_root());
        let labels: Vec<String> = labels.map(|label| label.as_slice().iter().map(escape).collect()).collect();
        let mut zone = labels.join(".");
        if zone.len() > MAX_ZONE_TEXT_BYTES {
            let digest = HEXLOWER.encode(&openssl::sha::sha256(zone.as_bytes())[..16]);
            zone = format!("{}~{digest}", &zone[..SHORTENED_ZONE_TEXT_BYTES]);
        }
        format!("K{zone}.+")
    }

    /// Writes both files, and returns the private one's path. Never replaces another key with the same tag.
    pub fn save(&self, folder: &Path) -> Result<PathBuf> {
        let Dnskey { flags, protocol, algorithm, public_key } = &self.dnskey;
        let stem = format!("{}{algorithm:03}+{:05}", Self::file_prefix(&self.owner), self.dnskey.tag());
        let free = (0..).map(|copy| if copy == 0 { stem.clone() } else { format!("{stem}-{copy}") });
        let mut free = free.map(|stem| folder.join(stem + ".private"));
        let path = free
            .find(|path| !path.exists() && !path.with_extension("key").exists())
            .expect("the names never run out");

        let mut private = format!("Private-key-format: v1.3\nAlgorithm: {algorithm} ({})\n", self.mnemonic());
        let fields = match &self.secret {
            Secret::Signing(key) => key.private.fields()?,
            Secret::Kem(key) => vec![(PRIVATE_KEY, key.pair.secret.clone())],
        };
        private.extend(fields.iter().map(|(name, value)| format!("{name}: {}\n", BASE64.encode(value))));
        // `dnssec-signzone -S` passes over a key without dates. These put it in force at any time.
        private.push_str("Publish: 19700101000000\nActivate: 19700101000000\n");
        let (owner, key) = (show_name(&self.owner), BASE64.encode(public_key));
        let public = format!("{owner} IN DNSKEY {flags} {protocol} {algorithm} {key}\n");
        // Both are on disk before either has its name, so that a full disk leaves no half of a pair.
        let drafts = [(path.with_extension("key"), public, 0o644), (path.clone(), private, 0o600)].map(
            |(path, text, mode)| Ok((draft(folder, &text, mode).map_err(|cause| at(&path, cause))?, path)),
        );
        for (draft, path) in drafts.into_iter().collect::<Result<Vec<_>>>()? {
            draft.persist(&path).map_err(|failure| at(&path, failure.error))?;
        }
        Ok(path)
    }

    fn mnemonic(&self) -> String {
        match self.dnskey.algorithm {
            8 => "RSASHA256".into(),
            13 => "ECDSAP256SHA256".into(),
            14 => "ECDSAP384SHA384".into(),
            _ => self.algorithm_id().replace('-', "").to_uppercase(),
        }
    }

    /// Reads a `.private` file and the `.key` file beside it, and checks that they belong together.
    pub fn load(private_file: &Path, catalogue: &Catalogue) -> Result<Self> {
        let public_file = private_file.with_extension("key");
        let (owner, dnskey) = parse_public(&read(&public_file)?).map_err(|cause| at(&public_file, cause))?;
        let secret = parse_private(&read(private_file)?, &dnskey, catalogue)
            .map_err(|cause| at(private_file, cause))?;
        if secret.identity().2 != dnskey.public_key {
            return Err(at(private_file, not_a_pair()));
        }
        Ok(Self { owner, dnskey, secret })
    }
}

/// The words of a zone file, with their escapes.
fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for line in text.lines() {
        let (mut start, mut characters) = (0, line.char_indices().chain([(line.len(), ';')]));
        while let Some((at, character)) = characters.next() {
            if character == '\\' {
                characters.next();
            } else if matches!(character, ' ' | '\t' | '(' | ')' | ';') {
                words.extend(Some(&line[start..at]).filter(|word| !word.is_empty()));
                start = at + 1;
                if character == ';' {
                    break;
                }
            }
        }
    }
    words
}

fn parse_public(text: &str) -> std::result::Result<(Name, Dnskey), String> {
    let words = words(text);
    let rtype = words.iter().skip(1).position(|word| word.eq_ignore_ascii_case("DNSKEY"));
    let dnskey = rtype.and_then(|index| match &words[index + 2..] {
        [flags, protocol, algorithm, key @ ..] => Some(Dnskey {
            flags: flags.parse().ok()?,
            protocol: protocol.parse().ok()?,
            algorithm: algorithm.parse().ok()?,
            public_key: BASE64.decode(key.concat().as_bytes()).ok()?.into(),
        }),
        _ => None,
    });
    let dnskey = dnskey.ok_or("expected one record: NAME IN DNSKEY FLAGS 3 ALGORITHM BASE64")?;
    Ok((parse_name(words[0])?, dnskey))
}

fn parse_private(text: &str, dnskey: &Dnskey, catalogue: &Catalogue) -> Result<Secret> {
    let fields: Fields = text
        .lines()
        .filter_map(|line| line.split_once(':'))
        .filter_map(|(name, value)| Some((name.trim().into(), BASE64.decode(value.trim().as_bytes()).ok()?)))
        .collect();
    let (number, public) = (dnskey.algorithm, &dnskey.public_key);
    if let Some(kem) = catalogue.kem_by_number(number) {
        let pair = KeyPair { public: public.to_vec(), secret: field(&fields, PRIVATE_KEY)?.to_vec() };
        return KemKey::from_pair(kem, pair).map(Secret::Kem);
    }
    // The RSA rows share a number: take the one nearest in size.
    let rows = catalogue.algorithms().iter().filter(|row| row.number == number);
    let algorithm = rows.min_by_key(|row| row.public_key_bytes().abs_diff(public.len()));
    let algorithm =
        algorithm.ok_or_else(|| CryptoError::Input(format!("cannot sign with algorithm {number}")))?;
    SigningKey::from_fields(*algorithm, &fields, public).map(Secret::Signing)
}

fn at(path: &Path, cause: impl std::fmt::Display) -> CryptoError {
    CryptoError::Input(format!("{}: {cause}", path.display()))
}

fn read(path: &Path) -> Result<String> {
    let mut text = Vec::new();
    let read = fs::File::open(path)
        .and_then(|file| DecodeReaderBytes::new(file).take(MAX_FILE_BYTES + 1).read_to_end(&mut text));
    if read.map_err(|cause| at(path, cause))? as u64 > MAX_FILE_BYTES {
        return Err(at(path, format!("a key file has at most {MAX_FILE_BYTES} bytes")));
    }
    Ok(String::from_utf8_lossy(&text).replace("\r\n", "\n").replace('\r', "\n"))
}

fn draft(folder: &Path, text: &str, mode: u32) -> std::io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(fs::Permissions::from_mode(mode))?;
    file.as_file().sync_all()?;
    Ok(file)
}
