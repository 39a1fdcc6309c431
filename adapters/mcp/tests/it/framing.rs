//! Where the events of a stream begin and end.

use bespeak::ErrorKind;
use bespeak_mcp::Client;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use crate::socket::{Socket, events, response};

const LIMIT: usize = 200;
const LINE_ENDS: [&str; 3] = ["\n", "\r\n", "\r"];
/// The answer to the first request after `server/discover`, in two lines and the blank one.
const ANSWER: &str = "data: {\"jsonrpc\":\"2.0\",\"id\":2,\n\
    data:\"result\":{\"resources\":[{\"uri\":\"a:é\"}]}}\n\n";

/// The URIs that a client finds in `stream`.
fn read(stream: String) -> Result<Vec<String>, ErrorKind> {
    let server = Socket::new(move |seen| {
        let discovered = seen.result(json!({"supportedVersions": ["2026-07-28"]}));
        Some(match seen.method() {
            "server/discover" => response(200, &discovered),
            _ => events(&stream, true),
        })
    });
    let builder = Client::http(&server.url).max_message_bytes(LIMIT);
    let resources = builder.connect().unwrap().resources();
    let resources = resources.map_err(|error| error.kind())?;
    Ok(resources.iter().map(|found| found.uri().into()).collect())
}

#[test]
fn an_event_counts_once_it_is_whole_and_if_it_is_within_the_limit() {
    let padded = |len| {
        let answer = r#"{"jsonrpc":"2.0","id":2,"result":{"resources":[]}}"#;
        format!("data: {answer:len$}\n\n")
    };
    for end in LINE_ENDS {
        let read = |stream: &str| read(stream.replace('\n', end));
        assert_eq!(read(ANSWER), Ok(vec!["a:é".into()]), "{end:?}");
        assert_eq!(read(&ANSWER[..ANSWER.len() - 1]), Err(ErrorKind::Truncated));
        assert_eq!(read(&padded(LIMIT)), Ok(vec![]));
        assert_eq!(read(&padded(LIMIT + 1)), Err(ErrorKind::Limit));
    }
}

fn line() -> impl Strategy<Value = String> {
    let fields = select(&[
        "", ":", "data", "data:", "event: ", "id:", "retry: ", "\u{FEFF}",
    ]);
    let values = prop_oneof![4 => "", 2 => "message|[0-9]{1,25}|[^\r\n]{1,9}", 1 => " {190,210}"];
    (fields, values).prop_map(|(field, value)| format!("{field}{value}\n"))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn no_lines_swallow_the_next_event_however_they_end(lines in prop::collection::vec(line(), 0..8)) {
        let stream = format!("{}\n{ANSWER}", lines.concat());
        let [first, others @ ..] = LINE_ENDS.map(|end| read(stream.replace('\n', end)));
        match &first {
            Ok(uris) => prop_assert_eq!(uris, &["a:é"]),
            Err(kind) => prop_assert!(matches!(kind, ErrorKind::Malformed | ErrorKind::Limit)),
        }
        prop_assert_eq!(others, [first.clone(), first]);
    }
}
