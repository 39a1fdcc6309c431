//! Finds the family and the version in a model's name, however a gateway has dressed it.

/// The major and the minor number.
pub(super) type Version = (u8, u8);

/// The version of a name that has none, such as `gemini-flash-latest`.
pub(super) const UNNUMBERED: Version = (u8::MAX, 0);

/// What follows `word` in `name`, if it is there with no letter on either side.
pub(super) fn after_word<'a>(name: &'a [u8], word: &str) -> Option<&'a [u8]> {
    let is_start = |at: usize| at == 0 || !name[at - 1].is_ascii_alphanumeric();
    let mut starts = (0..name.len()).filter(|&at| is_start(at));
    starts.find_map(|at| {
        let (found, rest) = name[at..].split_at_checked(word.len())?;
        let is_whole = !rest.first().is_some_and(u8::is_ascii_alphabetic);
        (is_whole && found.eq_ignore_ascii_case(word.as_bytes())).then_some(rest)
    })
}

/// What may stand between a family and its version. After any other word a number is no version, as
/// in the name of a deployment `gpt-desk-7`.
const TIERS: [&str; 6] = ["opus-", "sonnet-", "haiku-", "fable-", "mythos-", "v"];

/// The version that follows a family's name, written as `5.6`, `5-6` or `5`.
pub(super) fn version(text: &[u8]) -> Version {
    let text = text.strip_prefix(b"-").unwrap_or(text);
    let after_tier = TIERS
        .iter()
        .find_map(|tier| text.strip_prefix(tier.as_bytes()));
    let Some((major, rest)) = number(after_tier.unwrap_or(text)) else {
        return UNNUMBERED;
    };
    match (major, rest) {
        // Azure leaves out the point, as in `gpt-35-turbo` and `gpt-41`.
        (30.., _) => (major / 10, major % 10),
        (_, [b'.' | b'-', rest @ ..]) => match number(rest) {
            // A number with a unit is a size, as in `gpt-4-32k`.
            Some((_, [b'a'..=b'z', ..])) | None => (major, 0),
            Some((minor, _)) => (major, minor),
        },
        _ => (major, 0),
    }
}

/// The number that `text` starts with, and the rest. One of over two digits is a date.
fn number(text: &[u8]) -> Option<(u8, &[u8])> {
    let len = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let (digits, rest) = text.split_at(len);
    match *digits {
        [ones] => Some((ones - b'0', rest)),
        [tens, ones] => Some(((tens - b'0') * 10 + (ones - b'0'), rest)),
        _ => None,
    }
}
