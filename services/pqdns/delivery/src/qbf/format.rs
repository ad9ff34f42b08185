//! Fragment names, and how an answer is cut. Both sides cut alike, which is how a requester knows the count.

use bytes::Bytes;
use pqdns_crypto::Catalogue;
use pqdns_wire::{Message, Name, Question, RRSIG_FIXED_BYTES, Record, Rtype, child, split_name};

use crate::packet::fill;

/// All fragments of one answer together: four times the largest answer. Beyond it, they are mostly repetition.
const MAX_TOTAL_BYTES: usize = 256 << 10;
/// What that allows at the smallest size, and the request that finds the end.
pub(super) const MAX_REQUESTS: usize = MAX_TOTAL_BYTES / 512 + 1;
pub(super) const NAME_TOO_LONG: &str = "the name is too long for QBF's prefix";

const DNSKEY_FIXED_BYTES: usize = 4;

/// The question that asks for fragment `number`: `?2?` and so on before the first label.
pub(super) fn fragment_question(question: &Question, number: usize) -> Option<Question> {
    let label = [format!("?{number}?").as_bytes(), question.name.first().as_slice()].concat();
    let name = child(&label, &question.name.parent().unwrap_or_else(Name::root))?;
    Some(Question { name, ..*question })
}

/// The fragment number and the original question.
pub(super) fn read_fragment_question(question: &Question) -> Option<(usize, Question)> {
    let rest = question.name.first().as_slice().strip_prefix(b"?")?;
    let (digits, rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let number =
        str::from_utf8(digits).ok()?.parse().ok().filter(|&number| number >= 2 && digits[0] != b'0')?;
    let (label, parent) = (rest.strip_prefix(b"?")?, question.name.parent()?);
    let name = if label.is_empty() && parent.is_root() { parent } else { child(label, &parent)? };
    Some((number, Question { name, ..*question }))
}

/// Where the signature or key starts in the record's data. `None` for a record that is not split.
pub(super) fn field_start(record: &Record) -> Option<usize> {
    let length = record.rdata.len();
    match record.rtype {
        Rtype::DNSKEY if length >= DNSKEY_FIXED_BYTES => Some(DNSKEY_FIXED_BYTES),
        Rtype::RRSIG if length > RRSIG_FIXED_BYTES => split_name(&record.rdata.slice(RRSIG_FIXED_BYTES..))
            .ok()
            .map(|(_, signature)| length - signature.len()),
        _ => None,
    }
}

/// The signatures and keys, in order.
pub(super) fn fields(message: &Message) -> Vec<Bytes> {
    message.records().filter_map(|record| Some(record.rdata.slice(field_start(record)?..))).collect()
}

/// The message with other signatures and keys, in order. Those left over become empty.
pub(super) fn with_fields(message: &Message, fields: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Message {
    let (mut message, mut fields) = (message.clone(), fields.into_iter());
    for record in message.sections_mut().into_iter().flatten() {
        if let Some(start) = field_start(record) {
            let field = fields.next();
            record.rdata =
                [&record.rdata[..start], field.as_ref().map_or(&[], AsRef::as_ref)].concat().into();
        }
    }
    message
}

/// What every later fragment repeats: the split records with empty fields, and OPT.
pub(super) fn frame(message: &Message) -> Message {
    let mut frame = with_fields(message, [[]; 0]);
    for section in frame.sections_mut() {
        section.retain(|record| record.rtype == Rtype::OPT || field_start(record).is_some());
    }
    frame
}

/// How long a whole signature or key is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Length {
    Exactly(usize),
    /// The algorithm's number does not settle it. This is the largest that seems possible, or 0.
    Likely(usize),
}

impl Length {
    /// `start` is as much of the field as has come.
    pub fn of(rtype: Rtype, number: u8, start: &[u8], catalogue: &Catalogue) -> Self {
        let is_key = rtype == Rtype::DNSKEY;
        if let Some(kem) = catalogue.kem_by_number(number) {
            return Self::Exactly(if is_key { kem.public_key_bytes() } else { kem.hash.output_bytes() });
        }
        let rows = catalogue.algorithms().iter().filter(|row| row.number == number);
        let sizes = rows.map(|row| match row.ladder_sizes() {
            _ if is_key => (row.public_key_bytes(), row.family.has_fixed_key_size()),
            Some(sizes) => (sizes.likely(start), false),
            None => (row.signature_bytes(), row.has_fixed_sizes()),
        });
        match sizes.max().unwrap_or_default() {
            (bytes, true) => Self::Exactly(bytes),
            (bytes, false) => Self::Likely(bytes),
        }
    }

    /// For each signature and key of the message, in order.
    pub fn of_fields(message: &Message, catalogue: &Catalogue) -> Vec<Self> {
        let split =
            message.records().filter_map(|record| Some((record, &record.rdata[field_start(record)?..])));
        let number = |record: &Record| record.rdata[if record.rtype == Rtype::DNSKEY { 3 } else { 2 }];
        split.map(|(record, start)| Self::of(record.rtype, number(record), start, catalogue)).collect()
    }

    pub fn bytes(self) -> usize {
        let (Self::Exactly(bytes) | Self::Likely(bytes)) = self;
        bytes
    }
}

/// Cuts an answer into as few fragments as fit: each is filled before the next begins.
pub(super) fn cut(answer: &Message, limit: usize, compress: bool) -> Result<Vec<Bytes>, &'static str> {
    const UNSPLITTABLE: &str = "the records that QBF cannot split exceed the size limit";
    let question = answer.question.as_ref().ok_or(UNSPLITTABLE)?;
    let mut left = fields(answer);
    let mut shape = with_fields(answer, [[]; 0]);
    shape.header.set_tc(true);
    let (mut fragments, mut total) = (Vec::new(), 0);
    loop {
        let build = |bytes| {
            with_fields(&shape, left.iter().zip(shares(&left, bytes)).map(|(field, share)| &field[..share]))
        };
        let (taken, fragment) =
            fill(limit, compress, left.iter().map(Bytes::len).sum(), build).ok_or(UNSPLITTABLE)?;
        // Old resolvers parse fragment 1, and some reject an empty signature or key.
        let least =
            if fragments.is_empty() { left.iter().filter(|field| !field.is_empty()).count() } else { 0 };
        if taken < least.max(1) {
            return Err(UNSPLITTABLE);
        }
        total += fragment.len();
        if total > MAX_TOTAL_BYTES {
            return Err("QBF's fragments would exceed 256 KiB");
        }
        fragments.push(fragment);
        left = left.iter().zip(shares(&left, taken)).map(|(field, share)| field.slice(share..)).collect();
        if left.iter().all(Bytes::is_empty) {
            return Ok(fragments);
        }
        if fragments.len() == 1 {
            shape = frame(&shape);
        }
        shape.question = Some(fragment_question(question, fragments.len() + 1).ok_or(NAME_TOO_LONG)?);
    }
}

/// Shares `bytes` evenly among the fields; what a short one cannot use goes to the others.
fn shares(fields: &[Bytes], mut bytes: usize) -> Vec<usize> {
    let mut shortest_first: Vec<usize> = (0..fields.len()).collect();
    shortest_first.sort_by_key(|&index| fields[index].len());
    let mut shares = vec![0; fields.len()];
    for (served, index) in shortest_first.into_iter().enumerate() {
        shares[index] = fields[index].len().min(bytes / (fields.len() - served));
        bytes -= shares[index];
    }
    shares
}
