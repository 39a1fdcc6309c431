use core::fmt;
use core::panic::RefUnwindSafe;

use crate::text::non_empty;
use crate::transcript::record::{Records, tag};
use crate::transcript::{Full, Transcript};

/// An image, a sound or a document, by URL or as bytes. A service method takes it as a
/// `#[media]` parameter.
///
/// ```
/// use bespeak::message::{Detail, Media, MediaKind};
///
/// let photo = Media::bytes(MediaKind::Image, "image/png", b"\x89PNG").with_detail(Detail::Low);
/// let manual = Media::url(MediaKind::Pdf, "https://example.com/manual.pdf");
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Media<'a> {
    kind: MediaKind,
    detail: Detail,
    mime_type: &'a str,
    source: MediaSource<'a>,
    is_kept: bool,
}

/// What a [`Media`] part holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MediaKind {
    /// A picture.
    Image = 0,
    /// A sound.
    Audio = 1,
    /// A PDF document.
    Pdf = 2,
    /// A film.
    Video = 3,
}

/// How closely the model looks at an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Detail {
    /// As the provider sees fit.
    #[default]
    Auto = 0,
    /// The fewest tokens.
    Low = 1,
    /// Between low and high, where the provider has such a level.
    Medium = 2,
    /// Many tokens.
    High = 3,
    /// More than high, where the provider has such a level.
    UltraHigh = 4,
}

/// Where the content of a [`Media`] part is.
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum MediaSource<'a> {
    /// The provider fetches it.
    Url(&'a str),
    /// It is sent with the request.
    Bytes(&'a [u8]),
}

/// Each with its name in JSON, at the index that is its stored byte.
pub(super) const KINDS: [(MediaKind, &str); 4] = [
    (MediaKind::Image, "image"),
    (MediaKind::Audio, "audio"),
    (MediaKind::Pdf, "pdf"),
    (MediaKind::Video, "video"),
];

pub(super) const DETAILS: [(Detail, &str); 5] = [
    (Detail::Auto, "auto"),
    (Detail::Low, "low"),
    (Detail::Medium, "medium"),
    (Detail::High, "high"),
    (Detail::UltraHigh, "ultra_high"),
];

impl<'a> Media<'a> {
    /// Content that the provider fetches from `url`.
    pub const fn url(kind: MediaKind, url: &'a str) -> Self {
        Self {
            kind,
            detail: Detail::Auto,
            mime_type: "",
            source: MediaSource::Url(url),
            is_kept: true,
        }
    }

    /// Content that is sent with the request, and stored with the conversation.
    pub const fn bytes(kind: MediaKind, mime_type: &'a str, bytes: &'a [u8]) -> Self {
        Self {
            kind,
            detail: Detail::Auto,
            mime_type,
            source: MediaSource::Bytes(bytes),
            is_kept: true,
        }
    }

    /// Sets the detail level of an image.
    #[must_use]
    pub const fn with_detail(self, detail: Detail) -> Self {
        Self { detail, ..self }
    }

    /// Sets the MIME type, which some providers want for a URL too.
    #[must_use]
    pub const fn with_mime_type(self, mime_type: &'a str) -> Self {
        Self { mime_type, ..self }
    }

    /// Keeps a `#[media]` parameter out of history, and so out of the call's buffer: it is sent from where
    /// it is, with each request of this call only. A turn that [pauses](crate::pause) goes on without it.
    ///
    /// If nothing else would be left of the message, its text becomes a word such as `[image]`.
    #[must_use]
    pub const fn without_history(self) -> Self {
        Self {
            is_kept: false,
            ..self
        }
    }

    /// What it holds.
    pub fn kind(self) -> MediaKind {
        self.kind
    }

    /// The detail level.
    pub fn detail(self) -> Detail {
        self.detail
    }

    /// The MIME type, if one was given.
    pub fn mime_type(self) -> Option<&'a str> {
        non_empty(self.mime_type)
    }

    /// Where the content is.
    pub fn source(self) -> MediaSource<'a> {
        self.source
    }

    pub(crate) fn is_kept(self) -> bool {
        self.is_kept
    }

    pub(crate) fn kind_name(self) -> &'static str {
        KINDS.get(self.kind as usize).map_or("", |kind| kind.1)
    }

    pub(super) fn detail_name(self) -> Option<&'static str> {
        let name = DETAILS.get(self.detail as usize)?.1;
        (self.detail != Detail::Auto).then_some(name)
    }

    pub(crate) fn encode(self, out: &mut Transcript<'_>) -> Result<(), Full> {
        let (is_url, content) = match self.source {
            MediaSource::Url(url) => (1, url.as_bytes()),
            MediaSource::Bytes(bytes) => (0, bytes),
        };
        let flags = [self.kind as u8, self.detail as u8, is_url];
        out.fields(tag::MEDIA, &[&flags, self.mime_type.as_bytes(), content])
    }

    pub(crate) fn decode(body: &'a [u8]) -> Option<Self> {
        let mut fields = Records(body);
        let &[kind, detail, is_url] = fields.next_bytes() else {
            return None;
        };
        Some(Self {
            kind: KINDS.get(usize::from(kind))?.0,
            detail: DETAILS.get(usize::from(detail))?.0,
            mime_type: str::from_utf8(fields.next_bytes()).ok()?,
            source: match (is_url, fields.next_bytes()) {
                (0, bytes) => MediaSource::Bytes(bytes),
                (1, url) => MediaSource::Url(str::from_utf8(url).ok()?),
                _ => return None,
            },
            is_kept: true,
        })
    }
}

impl fmt::Display for Media<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{}", self.kind_name())?;
        for word in [self.mime_type(), self.detail_name()].into_iter().flatten() {
            write!(f, " {word}")?;
        }
        match self.source {
            MediaSource::Url(url) => write!(f, "> {url}"),
            MediaSource::Bytes(bytes) => write!(f, "> {} bytes", bytes.len()),
        }
    }
}

// It shows what the model is sent, which is the same whether or not history keeps it.
impl<'a> fmt::Debug for Media<'a> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Media")
            .field("kind", &self.kind)
            .field("detail", &self.detail)
            .field("mime_type", &self.mime_type)
            .field("source", &self.source)
            .finish()
    }
}

impl fmt::Debug for MediaSource<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Url(url) => f.debug_tuple("Url").field(url).finish(),
            Self::Bytes(bytes) => write!(f, "Bytes({} bytes)", bytes.len()),
        }
    }
}

/// What a `#[media]` parameter can be: a [`Media`], or an option, slice, array or vector of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a `#[media]` parameter",
    note = "use `bespeak::message::Media`, or an option or slice of it"
)]
pub trait Attachments: sealed::AsMedia {}

impl<T: sealed::AsMedia + ?Sized> Attachments for T {}

/// The media of a call, where its caller has it.
#[derive(Clone, Copy, Default)]
pub(crate) struct CallMedia<'a> {
    /// Those of `#[media]` parameters.
    pub(crate) declared: &'a [&'a dyn Attachments],
    /// Those of `Prompt::with_media`.
    pub(crate) attached: Option<&'a dyn Attachments>,
}

impl<'a> CallMedia<'a> {
    pub(crate) fn iter(&'a self) -> impl Iterator<Item = Media<'a>> + Clone {
        let lists = self.declared.iter().chain(&self.attached);
        lists.flat_map(|list| list.as_media()).copied()
    }
}

mod sealed {
    use super::{Media, RefUnwindSafe};

    pub trait AsMedia: Sync + RefUnwindSafe {
        fn as_media(&self) -> &[Media<'_>];
    }

    impl AsMedia for Media<'_> {
        fn as_media(&self) -> &[Media<'_>] {
            core::slice::from_ref(self)
        }
    }

    impl<T: AsMedia> AsMedia for Option<T> {
        fn as_media(&self) -> &[Media<'_>] {
            self.as_ref().map_or(&[], T::as_media)
        }
    }

    impl AsMedia for [Media<'_>] {
        fn as_media(&self) -> &[Media<'_>] {
            self
        }
    }

    impl<const N: usize> AsMedia for [Media<'_>; N] {
        fn as_media(&self) -> &[Media<'_>] {
            self
        }
    }

    #[cfg(feature = "alloc")]
    impl AsMedia for alloc::vec::Vec<Media<'_>> {
        fn as_media(&self) -> &[Media<'_>] {
            self
        }
    }

    impl<T: AsMedia + ?Sized> AsMedia for &T {
        fn as_media(&self) -> &[Media<'_>] {
            (**self).as_media()
        }
    }
}
