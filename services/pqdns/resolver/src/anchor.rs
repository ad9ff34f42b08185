//! The trust anchor file: the root's DS records, one zone-file line each.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use data_encoding::HEXUPPER_PERMISSIVE;
use encoding_rs_io::DecodeReaderBytes;
use pqdns_crypto::Catalogue;
use pqdns_wire::Ds;

use crate::zone::usable_ds;

const MAX_FILE_BYTES: usize = 64 * 1024;
const FORM: &str = "write it as '. IN DS <key tag> <algorithm> <digest type> <digest>'";

/// Never empty, so the root is never insecure.
#[derive(Debug, Clone)]
pub struct TrustAnchor(pub(crate) Vec<Ds>);

impl TrustAnchor {
    pub fn read(path: &Path, catalogue: &Catalogue) -> Result<Self, String> {
        let mut text = String::new();
        let read = File::open(path).and_then(|file| {
            DecodeReaderBytes::new(file).take(MAX_FILE_BYTES as u64 + 1).read_to_string(&mut text)
        });
        match read {
            Ok(length) if length <= MAX_FILE_BYTES => Self::parse(&text, catalogue),
            Ok(_) => Err(format!(" it is larger than {MAX_FILE_BYTES} bytes")),
            Err(cause) => Err(format!(" {cause}")),
        }
        .map_err(|cause| format!("{}:{cause}", path.display()))
    }

    /// An error is what follows `file:` in a message.
    pub fn parse(text: &str, catalogue: &Catalogue) -> Result<Self, String> {
        let mut all = Vec::new();
        for (index, line) in text.lines().enumerate() {
            let words: Vec<&str> = line.split(';').next().unwrap_or_default().split_whitespace().collect();
            if !words.is_empty() {
                all.push(parse_ds(&words).map_err(|cause| format!("{}: {cause}; {FORM}", index + 1))?);
            }
        }
        match usable_ds(all, catalogue) {
            usable if usable.is_empty() => {
                Err(" it holds no DS record of a known algorithm and digest type".into())
            }
            usable => Ok(Self(usable)),
        }
    }
}

fn parse_ds(words: &[&str]) -> Result<Ds, &'static str> {
    let [".", rest @ ..] = words else { return Err("the owner is not the root") };
    let is_class_or_ttl =
        |word: &&&str| word.eq_ignore_ascii_case("IN") || word.starts_with(char::is_numeric);
    let rest = &rest[rest.iter().take(2).take_while(is_class_or_ttl).count()..];
    let [rtype, tag, algorithm, digest_type, digest @ ..] = rest else { return Err("fields are missing") };
    if !rtype.eq_ignore_ascii_case("DS") {
        return Err("it is not a DS record");
    }
    let digest =
        HEXUPPER_PERMISSIVE.decode(digest.concat().as_bytes()).ok().filter(|digest| !digest.is_empty());
    Ok(Ds {
        key_tag: tag.parse().map_err(|_| "the key tag is not 0 to 65535")?,
        algorithm: algorithm.parse().map_err(|_| "the algorithm is not 0 to 255")?,
        digest_type: digest_type.parse().map_err(|_| "the digest type is not 0 to 255")?,
        digest: digest.ok_or("the digest is not hexadecimal")?.into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<TrustAnchor, String> {
        TrustAnchor::parse(text, &Catalogue::default())
    }

    #[test]
    fn class_ttl_case_and_comments_are_free() {
        let anchor =
            parse("; root\r\n. 3600 IN DS 1 13 2 aB cd\r\n\n.\tin 1h ds 2 18 2 ABCD ; new\n. DS 3 8 4 abcd");
        let read: Vec<_> = anchor.unwrap().0.into_iter().map(|ds| (ds.key_tag, ds.digest.to_vec())).collect();
        assert_eq!(read, [1, 2, 3].map(|tag| (tag, vec![0xab, 0xcd])));
    }

    #[test]
    fn a_mistake_names_its_line_and_cause() {
        for (text, start) in [
            ("\ntest. DS 1 13 2 ab", "2: the owner is not the root"),
            (". DNSKEY 257 3 13 ab", "1: it is not a DS record"),
            (". DS 1 13", "1: fields are missing"),
            (". DS 1 13 2", "1: the digest is not hexadecimal"),
            (". DS 70000 13 2 ab", "1: the key tag"),
            (". DS 1 200 2 ab", " it holds no DS record"),
            ("", " it holds no DS record"),
        ] {
            let error = parse(text).unwrap_err();
            assert!(error.starts_with(start), "{text:?}: {error}");
        }
    }
}
