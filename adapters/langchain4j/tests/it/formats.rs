use bespeak::ErrorKind;
use bespeak::memory::Memory;
use bespeak::message::{Media, MediaKind, Message, ProviderState};
use bespeak_langchain4j::{PROVIDER, export, import};
use insta::assert_snapshot;

use crate::{describe, imported};

/// Every field of today's format, in the order that LangChain4j writes them.
const CURRENT: &str = r#"[
{"name":"Ada","contents":[{"text":"Is this \"雨伞\" mine?","type":"TEXT"},
{"image":{"url":"https://example.com/a.png"},"detailLevel":"ULTRA_HIGH","type":"IMAGE"},
{"image":{"base64Data":"AQID","mimeType":"image/png"},"detailLevel":"AUTO","type":"IMAGE"},
{"audio":{"base64Data":"BA==","mimeType":"audio/wav"},"type":"AUDIO"},
{"video":{"url":"https://example.com/a.mp4","mimeType":"video/mp4"},"type":"VIDEO"},
{"pdfFile":{"base64Data":"BQY=","mimeType":"application/pdf"},"type":"PDF"}],
"attributes":{"z":123456789012345678901234567890,"a":[1.10,"x \" y\\"]},"type":"USER"},
{"text":"Looking.","thinking":"Two tools.","toolExecutionRequests":[
{"id":"a","name":"find","arguments":"{\"what\": \"umbrella\"}"},
{"id":"b","name":"photo","arguments":"{}"}],"attributes":{"signature":"c2ln"},"type":"AI"},
{"id":"a","toolName":"find","contents":[{"text":"shelf closed","type":"TEXT"}],
"isError":true,"attributes":{"tries":2},"type":"TOOL_EXECUTION_RESULT"},
{"id":"b","toolName":"photo","contents":[{"text":"","type":"TEXT"}],
"attributes":{},"type":"TOOL_EXECUTION_RESULT"},
{"text":"I cannot tell.","toolExecutionRequests":[],"attributes":{},"type":"AI"}
]"#;

#[test]
fn reads_the_current_format() {
    assert_snapshot!(imported(CURRENT), @r#"
    [user Ada] | Is this "雨伞" mine? | <image ultra_high> https://example.com/a.png | <image image/png> 3 bytes | <audio audio/wav> 1 bytes | <video video/mp4> https://example.com/a.mp4 | <pdf application/pdf> 2 bytes | <state langchain4j> {"z":123456789012345678901234567890,"a":[1.10,"x \" y\\"]}
    [assistant] | Looking. | <reasoning> Two tools. | <call find a> {"what": "umbrella"} | <call photo b> {} | <state langchain4j> {"signature":"c2ln"}
    [tool] | <error find a> shelf closed | <state langchain4j> {"tries":2}
    [tool] | <result photo b> 
    [assistant] | I cannot tell.
    "#);
}

#[test]
fn a_round_trip_through_memory_changes_no_byte() {
    let memory = Memory::in_process();
    let import = import(CURRENT).unwrap();
    memory.seed("ada", import.messages()).unwrap();
    let export = export(&memory.all_messages("ada").unwrap()).unwrap();
    assert_eq!(export.json(), CURRENT.replace('\n', ""));
    assert_eq!(export.repairs(), []);
}

#[test]
fn reads_legacy_forms() {
    let json = r#"[
        {"name":"Ada","text":"2 + 2 \u003d ?","type":"USER"},
        {"toolExecutionRequest":{"name":"add","arguments":"{}"},"type":"AI"},
        {"toolName":"add","text":"4","type":"TOOL_EXECUTION_RESULT"},
        {"text":null,"toolExecutionRequests":[{"id":"1","name":"check"}],"type":"AI"},
        {"id":"1","toolName":"check","text":"fine","type":"TOOL_EXECUTION_RESULT"},
        {"text":"4","type":"AI"},
        {"contents":[
            {"textFile":{"base64Data":"bm90ZXM=","mimeType":"text/plain"},"type":"TEXT_FILE"},
            {"textFile":{"url":"https://example.com/a.txt"},"type":"TEXT_FILE"},
            {"textFile":{"base64Data":"/w=="},"type":"TEXT_FILE"},
            {"pdfFile":{"base64Data":"-_8\r\n"},"type":"PDF"},
            {"audio":{"binaryData":"AQI=","mimeType":"audio/wav"},"type":"AUDIO"}
        ],"type":"USER"},
        {"text":"Read.","type":"AI"}
    ]"#;
    assert_snapshot!(imported(json), @r#"
    [user Ada] | 2 + 2 = ?
    [assistant] | <call add lc0000001> {}
    [tool] | <result add lc0000001> 4
    [assistant] | <call check 1> {}
    [tool] | <result check 1> fine
    [assistant] | 4
    [user] | notes |  | https://example.com/a.txt |  | (A text file was attached here.) | <pdf application/pdf> 2 bytes | <audio audio/wav> 2 bytes
    [assistant] | Read.
    NewCallId, message 2: gave the call of "add" the id "lc0000001", as it had none
    MergedContents, message 7: put a text file's content in the text: {"textFile":{"base64Data":"bm90ZXM=","mimeType":"text/plain"},"type":"TEXT_FILE"}
    MergedContents, message 7: put a text file's URL in the text: {"textFile":{"url":"https://example.com/a.txt"},"type":"TEXT_FILE"}
    MergedContents, message 7: put a note in the place of a text file that is not UTF-8: {"textFile":{"base64Data":"/w=="},"type":"TEXT_FILE"}
    MergedContents, message 7: joined 3 texts with blank lines
    "#);
}

#[test]
fn reads_files_as_editors_and_shells_save_them() {
    let pretty = CURRENT
        .replace(r#"":{"#, "\" : {\n\t")
        .replace('\n', "\r\n");
    let marked = format!("\u{FEFF}{pretty}\r\n");
    let little_endian: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big_endian: Vec<_> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let marked_twice = format!("\u{FEFF}{marked}").into_bytes();
    for bytes in [marked.into_bytes(), marked_twice, little_endian, big_endian] {
        assert_eq!(import(bytes).unwrap(), import(CURRENT).unwrap());
    }
}

#[test]
fn reads_one_message_a_line_and_nothing_at_all() {
    let lines = "{\"text\":\"Hi\",\"type\":\"USER\"}\n{\"text\":\"Hello\",\"type\":\"AI\"}\n";
    assert_eq!(imported(lines), "[user] | Hi\n[assistant] | Hello");
    assert_eq!(imported("null"), "");
    assert_eq!(imported("[]"), "");
}

#[test]
fn hands_back_system_and_custom_messages() {
    let json = r#"[
        {"text":"Hi","type":"USER"},
        {"text":"Be brief.","type":"SYSTEM"},
        {"attributes": {"k": "a b"}, "type": "CUSTOM"},
        {"text":"Hello","type":"AI"}
    ]"#;
    assert_eq!(imported(json), "[user] | Hi\n[assistant] | Hello");
    let import = import(json).unwrap();
    assert_eq!(import.system_messages(), ["Be brief."]);
    let custom = r#"{"attributes":{"k":"a b"},"type":"CUSTOM"}"#;
    assert_eq!(import.custom_messages(), [custom]);
}

#[test]
fn says_what_is_wrong_and_where() {
    let inputs: &[&[u8]] = &[
        b" ",
        b"[{\"text\":\"caf\xE9\"}]",
        b"\xFF\xFE[\0]",
        b"[\n{\"text\":\"cut off",
        b"[] []",
        br#""[]""#,
        br#"[{"type":"AI"},7]"#,
        br#"[{"role":"user","content":"Hi"}]"#,
        br#"[{"type":"ROBOT"}]"#,
        br#"[{"type":"AI","text":"a","text":"b"}]"#,
        br#"[{"type":"AI","text":7}]"#,
        br#"[{"type":"AI","text":"\ud83d"}]"#,
        br#"[{"type":"AI","attributes":[]}]"#,
        br#"[{"type":"AI","toolExecutionRequests":[{"id":"1"}]}]"#,
        br#"[{"type":"USER","contents":[]}]"#,
        br#"[{"type":"USER","contents":[{"type":"SMELL"}]}]"#,
        br#"[{"type":"USER","contents":[{"type":"PDF","pdfFile":{}}]}]"#,
        br#"[{"type":"USER","contents":[{"type":"AUDIO","audio":{"base64Data":"!"}}]}]"#,
    ];
    let errors = inputs.iter().map(|json| {
        let error = import(json).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
        error.to_string()
    });
    assert_snapshot!(errors.collect::<Vec<_>>().join("\n"), @r#"
    cannot import LangChain4j's JSON: it is empty; a conversation with no messages is `[]`
    cannot import LangChain4j's JSON: byte 13 is not UTF-8
    cannot import LangChain4j's JSON: its UTF-16 is damaged
    cannot import LangChain4j's JSON: EOF while parsing a string at line 2 column 16
    cannot import LangChain4j's JSON: more follows the array; import each conversation by itself
    cannot import LangChain4j's JSON: it is a string; if that holds the JSON, unquote it first
    cannot import LangChain4j's JSON: message 2: it must be an object with no key repeated
    cannot import LangChain4j's JSON: message 1: `type` is missing
    cannot import LangChain4j's JSON: message 1: "ROBOT" is not a type of message
    cannot import LangChain4j's JSON: message 1: it must be an object with no key repeated
    cannot import LangChain4j's JSON: message 1: `text` must be a string
    cannot import LangChain4j's JSON: message 1: `text` holds a broken surrogate pair or a number out of range
    cannot import LangChain4j's JSON: message 1: `attributes` must be an object
    cannot import LangChain4j's JSON: message 1: a tool call has no `name`
    cannot import LangChain4j's JSON: message 1: a user message needs `contents` or `text`
    cannot import LangChain4j's JSON: message 1: "SMELL" is not a type of content
    cannot import LangChain4j's JSON: message 1: `pdfFile` has neither `url` nor `base64Data`
    cannot import LangChain4j's JSON: message 1: `audio` is not valid base64
    "#);
}

#[test]
fn export_reports_what_has_no_place() {
    let messages = [
        Message::system("Be brief."),
        Message::system(" "),
        Message::user("Draw.").with_state(ProviderState::new(PROVIDER, "[1]")),
        Message::assistant("Here.")
            .with_name("Bot")
            .with_media(Media::url(MediaKind::Image, "a.png"))
            .with_state(ProviderState::new("gemini", "{}")),
    ];
    let export = export(&messages).unwrap();
    assert_snapshot!(export.json(), @r#"[{"text":"Be brief.","type":"SYSTEM"},{"contents":[{"text":"Draw.","type":"TEXT"}],"type":"USER"},{"text":"Here.","toolExecutionRequests":[],"attributes":{},"type":"AI"}]"#);
    let repairs: Vec<_> = export.repairs().iter().map(describe).collect();
    assert_snapshot!(repairs.join("\n"), @r#"
    LeftOut, message 2: left out this system message: {"version":1,"role":"system","parts":[{"type":"text","text":" "}]}
    LeftOut, message 3: left out state of the provider "langchain4j": {"version":1,"role":"user","parts":[{"type":"text","text":"Draw."},{"type":"state","provider":"langchain4j","data":"[1]"}]}
    LeftOut, message 4: left out a name that is not the user's, media, state of the provider "gemini": {"version":1,"role":"assistant","name":"Bot","parts":[{"type":"text","text":"Here."},{"type":"image","url":"a.png"},{"type":"state","provider":"gemini","data":"{}"}]}
    "#);
}
