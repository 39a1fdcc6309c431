use bespeak::message::{Detail, Media, MediaKind, MediaSource};
use bespeak_syntax::OrBug;

use crate::json::Writer;

/// A media part, as formats need to see it.
pub(crate) struct Content<'a> {
    pub(crate) kind: MediaKind,
    pub(crate) detail: Detail,
    /// Empty if it is not known.
    pub(crate) mime_type: &'a str,
    source: Source<'a>,
}

enum Source<'a> {
    Link(&'a str),
    Bytes(&'a [u8]),
    /// The content of a `data:` URL, which only OpenAI's formats take as a URL.
    Base64(&'a str),
}

impl<'a> Content<'a> {
    pub(crate) fn of(media: Media<'a>, out: &mut Writer<'_>) -> Option<Self> {
        let content = Self::typed(media);
        if content.is_none() {
            out.unsupported("media without a MIME type");
        }
        content
    }

    /// Nothing, if these are bytes of no known type.
    pub(super) fn typed(media: Media<'a>) -> Option<Self> {
        let mut mime_type = match (media.mime_type(), media.kind()) {
            (None, MediaKind::Pdf) => "application/pdf",
            (given, _) => given.unwrap_or_default(),
        };
        let source = match media.source() {
            MediaSource::Url(url) => match data_url(url) {
                Some((own_type, text)) => {
                    mime_type = own_type;
                    Source::Base64(text)
                }
                None => Source::Link(url),
            },
            MediaSource::Bytes(bytes) if !mime_type.is_empty() => Source::Bytes(bytes),
            _ => return None,
        };
        Some(Content {
            kind: media.kind(),
            detail: media.detail(),
            mime_type,
            source,
        })
    }

    pub(crate) fn link(&self) -> Option<&'a str> {
        match self.source {
            Source::Link(url) => Some(url),
            _ => None,
        }
    }

    /// The detail level in both OpenAI formats, which have none between low and high.
    pub(crate) fn openai_detail(&self) -> &'static str {
        match self.detail {
            Detail::Low => "low",
            Detail::Medium | Detail::High => "high",
            Detail::UltraHigh => "original",
            _ => "auto",
        }
    }

    pub(crate) fn refuse(&self, out: &mut Writer<'_>) {
        let kind = kind_in_words(self.kind);
        match self.source {
            Source::Link(_) => out.refuse(&format_args!("{kind} by URL")),
            _ => out.refuse(&format_args!("{kind} as {}", self.mime_type)),
        }
    }

    /// Writes the link, or else a `data:` URL.
    pub(crate) fn write_url(&self, out: &mut Writer<'_>) {
        out.raw("\"");
        if self.link().is_none() {
            out.put("data:");
            out.escaped(self.mime_type);
            out.put(";base64,");
        }
        self.finish(out);
    }

    /// Writes the base64 of content that is no link.
    pub(crate) fn write_data(&self, out: &mut Writer<'_>) {
        out.raw("\"");
        self.finish(out);
    }

    fn finish(&self, out: &mut Writer<'_>) {
        match self.source {
            Source::Link(text) | Source::Base64(text) => out.escaped(text),
            Source::Bytes(bytes) => base64(bytes, out),
        }
        out.put("\"");
    }
}

pub(super) fn kind_in_words(kind: MediaKind) -> &'static str {
    match kind {
        MediaKind::Image => "an image",
        MediaKind::Audio => "audio",
        MediaKind::Pdf => "a PDF",
        _ => "video",
    }
}

fn data_url(url: &str) -> Option<(&str, &str)> {
    let rest = url.strip_prefix("data:")?;
    let (head, text) = rest.split_at_checked(rest.bytes().position(|byte| byte == b',')? + 1)?;
    Some((head.strip_suffix(";base64,")?, text))
}

/// Every firmware links this, and it is a tenth of the size of the `base64` crate's encoder.
fn base64(bytes: &[u8], out: &mut Writer<'_>) {
    const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const GROUPS: usize = if cfg!(feature = "std") { 256 } else { 8 };
    for run in bytes.chunks(GROUPS * 3) {
        let mut text = [[b'='; 4]; GROUPS];
        for (group, digits) in run.chunks(3).zip(&mut text) {
            let byte = |at: usize| usize::from(group.get(at).copied().unwrap_or(0));
            let bits = byte(0) << 16 | byte(1) << 8 | byte(2);
            for (at, digit) in digits.iter_mut().enumerate().take(group.len() + 1) {
                *digit = DIGITS[bits >> (18 - 6 * at) & 63];
            }
        }
        let text = text.get(..run.len().div_ceil(3)).or_bug();
        out.put_bytes(text.as_flattened());
    }
}
