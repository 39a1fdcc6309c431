//! The tools that the official conformance suite expects of a server. It prints its URL.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use bespeak::message::{Media, MediaKind};
use bespeak::schema::JsonSchema;
use bespeak::tool::{Invocation, Tool};
use bespeak::{Result, cancel};
use bespeak_mcp::server::{Endpoint, Server};

const PIXEL: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";

/// The keywords that the suite looks for in a listing.
const RICH_SCHEMA: &str = r##"{
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "$defs": {"address": {"$anchor": "addressDef", "type": "object", "properties": {"city": {"type": "string"}}}},
    "properties": {"address": {"$ref": "#/$defs/address"}, "phone": {"type": "string"}, "email": {"type": "string"}},
    "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
    "if": {"required": ["address"]},
    "then": {"required": ["phone"]},
    "else": {"required": ["email"]},
    "additionalProperties": false
}"##;

const MARKED_SCHEMA: &str = r#"{
    "type": "object",
    "properties": {"region": {"type": "string", "x-mcp-header": "Region"}},
    "required": ["region"]
}"#;

fn image(call: &mut Invocation<'_>) -> Result<()> {
    let bytes = BASE64_STANDARD
        .decode(PIXEL)
        .expect("the constant is base64");
    call.attach(Media::bytes(MediaKind::Image, "image/png", &bytes))
}

fn document(call: &mut Invocation<'_>) -> Result<()> {
    call.attach(Media::bytes(MediaKind::Pdf, "application/pdf", b"%PDF-1.4"))
}

fn progress(call: &mut Invocation<'_>) -> Result<()> {
    [0.0, 50.0, 100.0].into_iter().try_for_each(|done| {
        call.report(done, Some(100.0), "")?;
        cancel::sleep(Duration::from_millis(50))
    })
}

fn main() -> Result<()> {
    let tool = |name, run: fn(&mut Invocation<'_>) -> Result<()>| {
        Tool::new(name, "A fixture.", JsonSchema::object(), run)
    };
    let tools = vec![
        tool("test_simple_text", |call| call.succeed("Some text.")),
        tool("test_image_content", image),
        tool("test_audio_content", |call| {
            call.attach(Media::bytes(MediaKind::Audio, "audio/wav", b"RIFF"))
        }),
        tool("test_embedded_resource", document),
        tool("test_multiple_content_types", |call| {
            image(call).and_then(|()| document(call))
        }),
        tool("test_error_handling", |call| call.fail("It always fails.")),
        tool("test_tool_with_progress", progress),
        Tool::new(
            "json_schema_2020_12_tool",
            "A fixture.",
            RICH_SCHEMA.parse()?,
            |_| Ok(()),
        ),
        Tool::new("test_headers", "A fixture.", MARKED_SCHEMA.parse()?, |_| {
            Ok(())
        }),
    ];
    let endpoint = Endpoint::bind(0)?;
    println!("listening on {}", endpoint.url());
    endpoint.serve(&Server::new("conformance", "1.0.0", tools))
}
