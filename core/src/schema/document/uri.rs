//! As much of RFC 3986 as it takes to tell which part of a document a reference means.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

/// The URI without its fragment, and the fragment.
pub(super) fn split_fragment(uri: &str) -> (&str, &str) {
    uri.split_once('#').unwrap_or((uri, ""))
}

/// What `reference` means in a document whose address is `base`. Neither has a fragment.
pub(super) fn join(base: &str, reference: &str) -> String {
    if reference.is_empty() {
        return base.into();
    }
    if (reference.split('/').next()).is_some_and(|first| first.contains(':')) {
        return reference.into();
    }
    let host_start = base.find("//").map(|at| at + 2);
    let path_start = host_start.map_or(0, |start| {
        base[start..].find('/').map_or(base.len(), |at| start + at)
    });
    let (origin, path) = base.split_at(path_start);
    if let (Some(start), Some(rest)) = (host_start, reference.strip_prefix("//")) {
        return format!("{}{rest}", &base[..start]);
    }
    let mut segments: Vec<_> = path.split('/').collect();
    segments.pop();
    if reference.starts_with('/') {
        segments.clear();
    }
    for segment in reference.split('/') {
        match segment {
            "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    let path = segments.join("/");
    let needs_slash = !origin.is_empty() && !path.starts_with('/');
    format!("{origin}{}{path}", if needs_slash { "/" } else { "" })
}

pub(super) fn percent_decoded(text: &str) -> Option<String> {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next()?);
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    String::from_utf8(bytes).ok()
}
