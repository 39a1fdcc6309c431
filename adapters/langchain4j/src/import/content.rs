//! The contents of a user message or a tool result: any run of texts and media.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use bespeak::json::quote;
use bespeak::message::{Detail, Media, MediaKind, Message};

use super::json::{Fields, Read, compact};
use crate::RepairKind;
use crate::names::{DETAILS, MEDIA};
use crate::repair::Log;

/// Contents in the shape of a bespeak message: one text, then media.
#[derive(Default)]
pub(super) struct Contents {
    pub(super) text: String,
    media: Vec<(MediaKind, Detail, File)>,
}

struct File {
    mime_type: String,
    source: Source,
}

enum Source {
    Url(String),
    Bytes(Vec<u8>),
}

impl Contents {
    /// Takes `contents`, and the `text` that came before it. `None` if there is neither.
    pub(super) fn read(message: &mut Fields<'_>, log: &mut Log<'_>) -> Read<Option<Self>> {
        let mut texts = Vec::from_iter(message.text("text")?);
        let mut media = Vec::new();
        let mut is_reordered = false;
        for json in message.list("contents")? {
            let mut content = Fields::of(json, "a content")?;
            let texts_before = texts.len();
            match content.required_text("type")?.as_str() {
                "TEXT" => texts.push(content.required_text("text")?),
                "TEXT_FILE" => {
                    let (text, what) = text_file(File::read(&mut content, "textFile", log)?);
                    log.removal(RepairKind::MergedContents, what, compact(json));
                    texts.push(text);
                }
                other => media.push(read_media(other, &mut content, log)?),
            }
            is_reordered |= texts.len() > texts_before && !media.is_empty();
            content.finish(log);
        }
        if texts.len() > 1 {
            let what = format!("joined {} texts with blank lines", texts.len());
            log.note(RepairKind::MergedContents, what);
        }
        if is_reordered {
            log.note(RepairKind::MergedContents, "put the text before the media");
        }
        let is_present = !texts.is_empty() || !media.is_empty();
        let text = texts.join("\n\n");
        Ok(is_present.then_some(Self { text, media }))
    }

    pub(super) fn has_media(&self) -> bool {
        !self.media.is_empty()
    }

    pub(super) fn attach_media(&self, mut message: Message) -> Message {
        for (kind, detail, file) in &self.media {
            let media = match &file.source {
                Source::Url(url) => Media::url(*kind, url).with_mime_type(&file.mime_type),
                Source::Bytes(bytes) => Media::bytes(*kind, &file.mime_type, bytes),
            };
            message = message.with_media(media.with_detail(*detail));
        }
        message
    }
}

fn read_media(
    tag: &str,
    content: &mut Fields<'_>,
    log: &mut Log<'_>,
) -> Read<(MediaKind, Detail, File)> {
    let Some(&(kind, _, field)) = MEDIA.iter().find(|media| media.1 == tag) else {
        return Err(format!("{tag:?} is not a type of content"));
    };
    let mut file = File::read(content, field, log)?;
    // Before 1.0 a PDF had no MIME type, and providers want one with its bytes.
    if kind == MediaKind::Pdf && file.mime_type.is_empty() && !matches!(file.source, Source::Url(_))
    {
        file.mime_type = "application/pdf".into();
    }
    let detail = match kind {
        MediaKind::Image => read_detail(content)?,
        _ => Detail::Auto,
    };
    Ok((kind, detail, file))
}

fn read_detail(content: &mut Fields<'_>) -> Read<Detail> {
    let Some(level) = content.text("detailLevel")? else {
        return Ok(Detail::Auto);
    };
    let detail = DETAILS.iter().find(|detail| detail.1 == level);
    let detail = detail.ok_or_else(|| format!("{level:?} is not a `detailLevel`"))?;
    Ok(detail.0)
}

/// The text that stands for a text file, and what to say about that.
fn text_file(file: File) -> (String, &'static str) {
    match file.source {
        Source::Url(url) => (url, "put a text file's URL in the text"),
        Source::Bytes(bytes) => match String::from_utf8(bytes) {
            Ok(text) => (text, "put a text file's content in the text"),
            Err(_) => (
                "(A text file was attached here.)".into(),
                "put a note in the place of a text file that is not UTF-8",
            ),
        },
    }
}

impl File {
    fn read(content: &mut Fields<'_>, field: &str, log: &mut Log<'_>) -> Read<Self> {
        let name = format!("`{field}`");
        let json = content.raw(field).ok_or(format!("{name} is missing"))?;
        let mut fields = Fields::of(json, &name)?;
        let data = match fields.text("base64Data")? {
            None => fields.text("binaryData")?,
            data => data,
        };
        let source = match (data, fields.text("url")?) {
            (None, None) => return Err(format!("{name} has neither `url` nor `base64Data`")),
            (None, Some(url)) => Source::Url(url),
            (Some(data), url) => {
                // The bytes win, since a URL may have expired.
                if let Some(url) = url {
                    let what = "left out the URL of media that also has its bytes";
                    log.removal(RepairKind::LeftOut, what, quote(url).to_string());
                }
                Source::Bytes(base64(data).ok_or(format!("{name} is not valid base64"))?)
            }
        };
        let mime_type = fields.text("mimeType")?.unwrap_or_default();
        fields.finish(log);
        Ok(Self { mime_type, source })
    }
}

/// Reads what any of Java's three encoders writes: plain, URL-safe, or MIME with its line breaks.
fn base64(mut data: String) -> Option<Vec<u8>> {
    data.retain(|c| !c.is_ascii_whitespace());
    let data = data
        .trim_end_matches('=')
        .replace('-', "+")
        .replace('_', "/");
    BASE64_STANDARD_NO_PAD.decode(data).ok()
}
