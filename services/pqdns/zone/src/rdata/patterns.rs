//! The small languages within records: NAPTR's rules, and the URI templates of `dohpath`.

use crate::text::decimal;

const MAX_REPEATS: u32 = 255;
const CLASSES: [&str; 12] = [
    "alnum", "alpha", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space", "upper",
    "xdigit",
];

/// RFC 3402, 3.2.
pub(super) fn is_substitution(rule: &[u8]) -> bool {
    let (delimiter, mut parts, mut bytes) = (rule[0], vec![Vec::new()], rule[1..].iter().copied());
    let mut highest_reference = 0;
    while let Some(byte) = bytes.next() {
        let part = parts.len() - 1;
        if byte == delimiter {
            parts.push(Vec::new());
            continue;
        }
        parts[part].push(byte);
        match (byte == b'\\').then(|| bytes.next()) {
            Some(Some(b'0')) if part == 1 => return false,
            Some(Some(digit @ b'1'..=b'9')) if part == 1 => {
                highest_reference = highest_reference.max(digit - b'0')
            }
            Some(escaped) => parts[part].extend(escaped),
            None => {}
        }
    }
    let [pattern, _, flags] = &parts[..] else { return false };
    !matches!(delimiter, b'0'..=b'9' | b'\\' | b'i')
        && !rule.contains(&0)
        && flags.iter().all(|&flag| flag == b'i')
        && groups_in(pattern).is_some_and(|groups| groups >= highest_reference)
}

/// What a repetition would apply to.
enum Last {
    Opening,
    Bar,
    Atom,
    AnchorOrRepetition,
}

/// Of a POSIX extended regular expression. `None` if it is malformed, or leans on what POSIX leaves undefined.
fn groups_in(mut pattern: &[u8]) -> Option<u8> {
    let (mut groups, mut open, mut last) = (0, 0, Last::Opening);
    loop {
        (last, pattern) = match (pattern, last) {
            ([], Last::Atom | Last::AnchorOrRepetition) if open == 0 => return Some(groups),
            ([] | [b'\\'], _) | ([b'|', ..], Last::Opening | Last::Bar) => return None,
            ([b'\\', digit @ b'1'..=b'9', ..], _) if digit - b'0' > groups => return None,
            ([b')', ..], Last::Bar) if open > 0 => return None,
            ([b'*' | b'+' | b'?', rest @ ..], Last::Atom) | ([b'^' | b'$', rest @ ..], _) => {
                (Last::AnchorOrRepetition, rest)
            }
            ([b'{', b'0'..=b'9', ..], Last::Atom) => (Last::AnchorOrRepetition, after_bounds(&pattern[1..])?),
            ([b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..], _) => return None,
            ([b'[', rest @ ..], _) => (Last::Atom, after_bracket(rest.strip_prefix(b"^").unwrap_or(rest))?),
            ([b'|', rest @ ..], _) => (Last::Bar, rest),
            ([b'(', rest @ ..], _) => {
                (groups, open) = (groups + 1, open + 1);
                (Last::Opening, rest)
            }
            ([b')', rest @ ..], _) if open > 0 => {
                open -= 1;
                (Last::Atom, rest)
            }
            ([b'\\', _, rest @ ..] | [_, rest @ ..], _) => (Last::Atom, rest),
        };
    }
}

fn after_bounds(text: &[u8]) -> Option<&[u8]> {
    let end = text.iter().position(|&byte| byte == b'}')?;
    let mut bounds = text[..end].splitn(2, |&byte| byte == b',');
    let low: u32 = decimal(bounds.next()?)?;
    let high = bounds.next().filter(|high| !high.is_empty()).map_or(Some(low), decimal)?;
    (low <= high && high <= MAX_REPEATS).then_some(&text[end + 1..])
}

/// The first member may be `]`. BIND takes no `-` right after a range, even as the last member,
/// and misreads a range that ends in `[`.
fn after_bracket(mut text: &[u8]) -> Option<&[u8]> {
    loop {
        let (start, mut rest) = bracket_member(text)?;
        if let [b'-', after @ ..] = rest
            && !after.starts_with(b"]")
        {
            let end;
            (end, rest) = bracket_member(after)?;
            if start? > end? || rest.starts_with(b"-") || end == Some(b'[') {
                return None;
            }
        }
        if let [b']', after @ ..] = rest {
            return Some(after);
        }
        text = rest;
    }
}

/// Its byte, unless it is a class.
fn bracket_member(text: &[u8]) -> Option<(Option<u8>, &[u8])> {
    let [b'[', kind @ (b':' | b'.' | b'='), rest @ ..] = text else {
        return text.split_first().map(|(&byte, rest)| (Some(byte), rest));
    };
    let end = rest.windows(2).position(|pair| pair == [*kind, b']'])?;
    let byte = match (kind, &rest[..end]) {
        (b':', name) if CLASSES.iter().any(|class| class.as_bytes() == name) => None,
        (b'.', &[byte]) => Some(byte),
        (b'=', [_]) => None,
        _ => return None,
    };
    Some((byte, &rest[end + 2..]))
}

/// A relative URI template (RFC 6570) with the variable `dns` (RFC 9461, 5).
pub(super) fn is_doh_template(value: &[u8]) -> bool {
    let Some(text) = str::from_utf8(value).ok().filter(|text| text.starts_with('/')) else { return false };
    let is_escape =
        |after: &str| after.as_bytes().get(..2).is_some_and(|pair| pair.iter().all(u8::is_ascii_hexdigit));
    let mut names = Vec::new();
    for rest in text.split('{').skip(1) {
        let Some((expression, _)) = rest.split_once('}') else { return false };
        let variables = expression.strip_prefix(['+', '#', '.', '/', ';', '?', '&']).unwrap_or(expression);
        names.extend(variables.split(',').map(variable_name));
    }
    text.split('%').skip(1).all(is_escape) && !names.contains(&None) && names.contains(&Some("dns"))
}

fn variable_name(variable: &str) -> Option<&str> {
    let name = match variable.split_once(':') {
        Some((name, length)) => {
            decimal::<u16>(length.as_bytes())
                .filter(|&number| number < 10_000 && !length.starts_with('0'))?;
            name
        }
        None => variable.strip_suffix('*').unwrap_or(variable),
    };
    let is_name =
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_%".contains(&byte));
    is_name.then_some(name)
}
