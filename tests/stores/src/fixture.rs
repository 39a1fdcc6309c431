//! What the version 1 fixtures hold. They are released data: never change them or this file's texts.

use bespeak::memory::Memory;
use bespeak::message::{Detail, Media, MediaKind, Message, ProviderState, ToolCall};

use crate::exchange;

fn conversations() -> [(&'static str, Vec<Message>); 3] {
    let find = ToolCall::new("call_1", "find", r#"{"description": "red umbrella"}"#);
    let ring = ToolCall::new("call_2", "ring", "{not json");
    let photo = Media::bytes(MediaKind::Image, "image/png", b"\x89PNG\0\xff");
    let link = Media::url(MediaKind::Image, "https://example.com/a.jpg");
    let film = Media::url(MediaKind::Video, "https://example.com/a.mp4");
    let every_part = vec![
        Message::user("Hello."),
        Message::assistant("Hello! Have you lost something?"),
        Message::user("This umbrella.")
            .with_name("Ada")
            .with_media(photo.with_detail(Detail::Low))
            .with_media(link.with_detail(Detail::Medium))
            .with_media(link.with_detail(Detail::High))
            .with_media(link.with_detail(Detail::UltraHigh)),
        Message::user("")
            .with_media(Media::bytes(MediaKind::Audio, "audio/wav", b"RIFF"))
            .with_media(Media::bytes(MediaKind::Pdf, "application/pdf", b"%PDF"))
            .with_media(film.with_mime_type("video/mp4")),
        Message::assistant("")
            .with_reasoning("The shelf first.")
            .with_state(ProviderState::new("anthropic", "c2lnbmF0dXJl"))
            .with_tool_call(find)
            .with_tool_call(ring),
        Message::tool_success(find, r#"[{"shelf":4}]"#),
        Message::tool_error(ring, "the arguments are not JSON"),
        Message::assistant("It is on shelf 4."),
    ];
    [
        ("", exchange("An empty id.").into()),
        ("ada", every_part),
        (
            "雨伞\0\u{1}'*🌂",
            exchange("\"a\"\0\u{1}\\\r\n雨伞 🌂").into(),
        ),
    ]
}

/// Stores the contents, to make the fixture of a new format.
pub fn write(memory: &Memory) {
    for (id, messages) in conversations() {
        memory.seed(id, &messages).unwrap();
    }
}

/// Checks that `memory` has exactly the contents, and that its conversations can go on.
pub fn check(memory: &Memory) {
    let ids = conversations().map(|(id, _)| id);
    assert_eq!(memory.conversations(None, 10).unwrap(), ids);
    for (id, mut messages) in conversations() {
        assert_eq!(memory.all_messages(id).unwrap(), messages);
        memory.seed(id, &exchange("Later.")).unwrap();
        messages.extend(exchange("Later."));
        assert_eq!(memory.page(id, None, 10).unwrap().messages(), messages);
    }
}
