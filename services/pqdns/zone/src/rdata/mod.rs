//! Record data, between presentation form and canonical wire form. Adding a type is one row of `syntax`.

mod check;
mod field;
mod loc;
mod patterns;
mod rare;
mod svcb;
#[cfg(test)]
mod tests;
mod words;

use data_encoding::HEXLOWER;
use pqdns_wire::{Name, Record, Rtype};

pub(crate) use self::field::BASE32;
use self::field::Field;
pub(crate) use self::words::Words;
use crate::error::Parsed;
use crate::name;
use crate::text::{number, numbered, put_display, put_number};

struct Syntax {
    /// Whether we write it in its own form. Only types that every server reads alike are; the rest go out in
    /// the generic form of RFC 3597, which leaves no room to change a signed byte.
    portable: bool,
    fields: &'static [Field],
    /// For error messages.
    usage: &'static str,
}

#[rustfmt::skip]
fn syntax(rtype: Rtype) -> Option<Syntax> {
    use Field::*;
    use Rtype as T;
    const RRSIG: &[Field] = &[Type, Algorithm, U8, U32, Time, Time, U16, Name, Base64];
    const DIGEST_TYPE: Field = Named(&[("SHA1", 1), ("SHA-1", 1), ("SHA256", 2), ("SHA-256", 2), ("GOST", 3), ("SHA384", 4), ("SHA-384", 4)]);
    const PROTOCOL: Field = Named(&[("NONE", 0), ("TLS", 1), ("EMAIL", 2), ("DNSSEC", 3), ("IPSEC", 4), ("ALL", 255)]);
    const SCHEME: Field = Named(&[("NOTIFY", 1)]);
    const RRSIG_USAGE: &str = "TYPE ALGORITHM LABELS TTL EXPIRATION INCEPTION TAG SIGNER BASE64";
    let (portable, fields, usage): (bool, &'static [Field], _) = match rtype {
        T::A => (true, &[Ipv4], "192.0.2.1"),
        T::AAAA => (true, &[Ipv6], "2001:db8::1"),
        T::NS | T::CNAME | T::DNAME | T::PTR => (true, &[Name], "NAME"),
        T::SOA => (true, &[Name, Name, U32, Period, Period, Period, Period], "SERVER MAILBOX SERIAL REFRESH RETRY EXPIRE MINIMUM"),
        T::MX | T::KX | T::AFSDB => (true, &[U16, Name], "NUMBER HOST"),
        T::TXT | T::SPF => (true, &[Texts], "\"TEXT\" \"MORE TEXT\""),
        T::SRV => (true, &[U16, U16, U16, Name], "PRIORITY WEIGHT PORT HOST"),
        T::RP => (true, &[Name, Name], "MAILBOX NAME"),
        T::CAA => (true, &[U8, Tag, LongText], "FLAGS TAG \"VALUE\""),
        T::SSHFP => (true, &[U8, U8, OptionalHex], "ALGORITHM DIGEST-TYPE HEX"),
        T::TLSA => (true, &[U8, U8, U8, Hex], "USAGE SELECTOR MATCHING HEX"),
        T::DS | T::CDS => (true, &[U16, Algorithm, DIGEST_TYPE, Hex], "TAG ALGORITHM DIGEST-TYPE HEX"),
        T::DNSKEY | T::CDNSKEY => (true, &[KeyFlags, PROTOCOL, Algorithm, Base64], "FLAGS 3 ALGORITHM BASE64"),
        T::RRSIG => (true, RRSIG, RRSIG_USAGE),
        T::NSEC => (true, &[CasedName, Bitmap], "NEXT-NAME TYPE..."),
        T::NSEC3 => (true, &[U8, U8, U16, Salt, Base32, Bitmap], "1 FLAGS ITERATIONS SALT NEXT-HASH TYPE..."),
        T::NSEC3PARAM => (true, &[U8, U8, U16, Salt], "1 FLAGS ITERATIONS SALT"),

        T::MD | T::MF | T::MB | T::MG | T::MR => (false, &[Name], "NAME"),
        T::MINFO => (false, &[Name, Name], "MAILBOX MAILBOX"),
        T::HINFO => (false, &[Text, Text], "\"CPU\" \"OS\""),
        T::X25 => (false, &[Text], "ADDRESS"),
        T::ISDN | T::NINFO | T::AVC | T::RESINFO | T::WALLET | T::CLA => (false, &[Texts], "\"TEXT\" \"MORE TEXT\""),
        T::GPOS => (false, &[Text, Text, Text], "LONGITUDE LATITUDE ALTITUDE"),
        T::RT => (false, &[U16, Name], "PREFERENCE HOST"),
        T::PX => (false, &[U16, Name, Name], "PREFERENCE NAME NAME"),
        T::NSAP => (false, &[Own(rare::NSAP)], "0xHEX"),
        T::NSAPPTR => (false, &[CasedName], "NAME"),
        T::WKS => (false, &[Ipv4, Own(rare::SERVICES)], "ADDRESS PROTOCOL PORT..."),
        T::SIG => (false, RRSIG, RRSIG_USAGE),
        T::KEY | T::RKEY => (false, &[KeyFlags, PROTOCOL, Algorithm, OptionalBase64], "FLAGS PROTOCOL ALGORITHM BASE64"),
        T::LOC => (false, &[Own(loc::LOC)], "52 22 23.0 N 4 53 32.0 E ALTITUDE [SIZE [PRECISION [PRECISION]]]"),
        T::NAPTR => (false, &[U16, U16, Text, Text, Text, Name], "ORDER PREFERENCE \"FLAGS\" \"SERVICE\" \"REGEXP\" NAME"),
        T::CERT => (false, &[CertificateType, U16, Algorithm, Base64], "TYPE TAG ALGORITHM BASE64"),
        T::APL => (false, &[Own(rare::PREFIXES)], "1:192.0.2.0/24 !2:2001:db8::/32"),
        T::IPSECKEY => (false, &[U8, Own(rare::IPSEC_KEY)], "PRECEDENCE GATEWAY-TYPE ALGORITHM GATEWAY BASE64"),
        T::AMTRELAY => (false, &[U8, Own(rare::AMT_RELAY)], "PRECEDENCE DISCOVERY RELAY-TYPE RELAY"),
        T::DHCID | T::OPENPGPKEY | T::HHIT | T::BRID => (false, &[Base64], "BASE64"),
        T::SMIMEA => (false, &[U8, U8, U8, Hex], "USAGE SELECTOR MATCHING HEX"),
        T::HIP => (false, &[Own(rare::HIP)], "ALGORITHM HEX BASE64 SERVER..."),
        T::CSYNC => (false, &[U32, U16, Bitmap], "SERIAL FLAGS TYPE..."),
        T::ZONEMD => (false, &[U32, U8, U8, Hex], "SERIAL SCHEME DIGEST-TYPE HEX"),
        T::SVCB | T::HTTPS => (false, &[U16, CasedName, Own(svcb::PARAMETERS)], "PRIORITY NAME KEY=VALUE..."),
        T::NID | T::L64 => (false, &[U16, Locator], "PREFERENCE 2001:0db8:1140:1000"),
        T::L32 => (false, &[U16, Ipv4], "PREFERENCE 192.0.2.0"),
        T::LP => (false, &[U16, CasedName], "PREFERENCE NAME"),
        T::EUI48 => (false, &[Eui(6)], "00-00-5e-00-53-2a"),
        T::EUI64 => (false, &[Eui(8)], "00-00-5e-ef-10-00-00-2a"),
        T::URI => (false, &[U16, U16, LongText], "PRIORITY WEIGHT \"URI\""),
        T::TA | T::DLV => (false, &[U16, Algorithm, DIGEST_TYPE, Hex], "TAG ALGORITHM DIGEST-TYPE HEX"),
        T::DSYNC => (false, &[Type, SCHEME, U16, CasedName], "TYPE NOTIFY PORT HOST"),
        T::EID | T::NIMLOC => (false, &[Hex], "HEX"),
        T::ATMA => (false, &[Own(rare::ATM_ADDRESS)], "+DIGITS, or HEX"),
        T::A6 => (false, &[Own(rare::A6)], "PREFIX-LENGTH ADDRESS NAME"),
        T::NXT => (false, &[Name, Own(rare::OLD_BITMAP)], "NEXT-NAME TYPE..."),
        T::SINK => (false, &[U8, U8, U8, OptionalBase64], "MEANING CODING SUBCODING BASE64"),
        T::TALINK => (false, &[CasedName, CasedName], "NAME NAME"),
        T::DOA => (false, &[U32, U32, U8, Text, Own(rare::OBJECT)], "ENTERPRISE TYPE LOCATION \"MEDIA-TYPE\" BASE64"),
        T::IPN => (false, &[Own(rare::NODE_NUMBER)], "NUMBER"),
        _ => return None,
    };
    Some(Syntax { portable, fields, usage })
}

pub(crate) fn parse_type(word: &[u8]) -> Option<Rtype> {
    let hyphenated = || word.eq_ignore_ascii_case(b"NSAP-PTR").then_some(Rtype::NSAPPTR);
    Rtype::from_mnemonic(word).or_else(|| numbered("TYPE", word).map(Rtype::from_int)).or_else(hyphenated)
}

/// Reads all that is left of `words` into `out`, in canonical form (RFC 4034, 6.2).
pub(crate) fn parse(rtype: Rtype, words: &mut Words, out: &mut Vec<u8>) -> Parsed<()> {
    out.clear();
    let syntax = syntax(rtype);
    let read = match &syntax {
        _ if words.skip_unquoted(br"\#") => parse_generic(rtype, words, out),
        Some(syntax) => syntax.fields.iter().try_for_each(|field| field.parse(words, out)),
        None => Err("this type is read only in the generic form".into()),
    };
    let read = read.and_then(|()| words.finish());
    if out.len() > u16::MAX.into() {
        return Err(format!(
            "the {rtype} record has {} bytes of data, and DNS allows 65,535; split it",
            out.len()
        ));
    }
    read.and_then(|()| syntax.as_ref().map_or(Ok(()), |syntax| check(rtype, syntax, out))).map_err(|cause| {
        format!("{cause}; write it as {rtype} {}", syntax.map_or(r"\# LENGTH HEX", |syntax| syntax.usage))
    })
}

fn parse_generic(rtype: Rtype, words: &mut Words, out: &mut Vec<u8>) -> Parsed<()> {
    let length: u16 = number(words.required()?)?;
    field::decode_hex(&words.join(), out)?;
    if out.len() != usize::from(length) {
        return Err(format!("the length says {length} bytes, and the data has {}", out.len()));
    }
    *out = Record::new(Name::root(), rtype, 0, out.clone()).canonical_rdata().into();
    Ok(())
}

/// Refuses what a name server would refuse to load. Whatever passes can be taken apart unchecked.
fn check(rtype: Rtype, syntax: &Syntax, rdata: &[u8]) -> Parsed<()> {
    let rest = syntax.fields.iter().try_fold(rdata, |rest, field| rest.get(field.width(rest)?..));
    if !rest.is_some_and(<[u8]>::is_empty) {
        return Err("the data is incomplete or malformed".into());
    }
    check::check_meaning(rtype, rdata)
}

/// Lowers names that signatures cover in their own case. NSD and BIND lower some of them regardless, which
/// would break the signature; in lower case, all agree. `rdata` is well formed.
pub(crate) fn lower_cased_names(rtype: Rtype, rdata: &mut [u8]) {
    let start = match (rtype, &*rdata) {
        (Rtype::NSAPPTR, _) => 0,
        (Rtype::AMTRELAY, [_, kind, ..]) if kind & 0x7f == rare::NAMED_GATEWAY => 2,
        (Rtype::SVCB | Rtype::HTTPS | Rtype::LP, _) => 2,
        (Rtype::DSYNC, _) => 5,
        (Rtype::A6, [bits, ..]) => 17 - usize::from(bits / 8),
        (Rtype::IPSECKEY, [_, rare::NAMED_GATEWAY, ..]) => 3,
        _ => return,
    };
    let length = name::length(&rdata[start..]).unwrap_or(0);
    rdata[start..start + length].make_ascii_lowercase();
}

pub(crate) fn put_type(rtype: Rtype, out: &mut Vec<u8>) {
    match rtype.to_mnemonic() {
        Some(mnemonic) if syntax(rtype).is_some_and(|syntax| syntax.portable) => out.extend(mnemonic),
        _ => put_display(format_args!("TYPE{}", rtype.to_int()), out),
    }
}

/// Appends one line of a zone file. `rdata` is well formed.
pub(crate) fn put_record(owner: &[u8], ttl: u32, rtype: Rtype, rdata: &[u8], out: &mut Vec<u8>) {
    name::put(owner, out);
    out.push(b'\t');
    put_number(ttl, out);
    out.extend(b"\tIN\t");
    put_type(rtype, out);
    out.push(b'\t');
    // Several readers hold a CAA value to the 255 bytes of an ordinary string, and need a fingerprint in SSHFP.
    let is_unusual = rtype == Rtype::CAA && rdata.len() > 255 || rtype == Rtype::SSHFP && rdata.len() == 2;
    match syntax(rtype).filter(|syntax| syntax.portable && !is_unusual) {
        Some(syntax) => {
            let mut rest = rdata;
            for (index, field) in syntax.fields.iter().enumerate() {
                let value;
                (value, rest) = rest.split_at(field.width(rest).expect("data is checked as it is read"));
                if index > 0 && !matches!(field, Field::Bitmap) {
                    out.push(b' ');
                }
                field.put(value, out);
            }
        }
        None if rdata.is_empty() => out.extend(br"\# 0"),
        None => {
            put_display(format_args!(r"\# {} ", rdata.len()), out);
            field::encode(&HEXLOWER, rdata, out);
        }
    }
    out.push(b'\n');
}
