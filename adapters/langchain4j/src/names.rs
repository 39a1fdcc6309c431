//! LangChain4j's words, shared by both directions.

use bespeak::message::{Detail, MediaKind};

/// Each kind of media with its `type`, and the field that holds it.
pub(crate) const MEDIA: [(MediaKind, &str, &str); 4] = [
    (MediaKind::Image, "IMAGE", "image"),
    (MediaKind::Audio, "AUDIO", "audio"),
    (MediaKind::Video, "VIDEO", "video"),
    (MediaKind::Pdf, "PDF", "pdfFile"),
];

pub(crate) const DETAILS: [(Detail, &str); 5] = [
    (Detail::Auto, "AUTO"),
    (Detail::Low, "LOW"),
    (Detail::Medium, "MEDIUM"),
    (Detail::High, "HIGH"),
    (Detail::UltraHigh, "ULTRA_HIGH"),
];
