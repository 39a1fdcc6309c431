use bespeak::Result;
use bespeak::retrieval::{Scores, rerank};
use bespeak_providers::RerankModel;
use insta::assert_snapshot;

use crate::support::{Server, compatible};

fn scores(server: &Server, texts: &[&str]) -> Result<Scores> {
    rerank(
        &RerankModel::new(server, compatible(), "judge"),
        "Why?",
        texts,
    )
}

#[test]
fn scores_come_back_in_the_order_of_the_texts() {
    let list = r#"[{"index":1,"relevance_score":0.75,"document":{"text":"b"}},{"relevance_score":-2e0,"index":0}]"#;
    for body in [
        format!(
            r#"{{"model":"judge","usage":{{"prompt_tokens":9,"total_tokens":9}},"results":{list}}}"#
        ),
        format!(r#"{{"object":"list","data":{list},"usage":{{"total_tokens":9}}}}"#),
        format!(
            r#"{{"id":"1","results":{list},"meta":{{"billed_units":{{"search_units":1}},"tokens":{{"input_tokens":9}}}}}}"#
        ),
    ] {
        let mut server = Server::new([body]);
        server.piece = 1;
        let scores = scores(&server, &["a", "b"]).unwrap();
        assert_eq!(
            (scores.values(), scores.usage().input()),
            (&[-2.0, 0.75][..], 9)
        );
        let sent = server.requests.take().remove(0);
        assert_eq!(sent.url, "http://127.0.0.1:9/rerank");
        assert_eq!(
            sent.body,
            r#"{"model":"judge","query":"Why?","documents":["a","b"]}"#
        );
    }
}

#[test]
fn a_long_list_goes_in_several_requests() {
    let body = |count: usize| {
        let items = (0..count).map(|index| format!(r#"{{"index":{index},"score":{count}}}"#));
        let items = items.collect::<Vec<_>>().join(",");
        format!(r#"{{"results":[{items}],"usage":{{"total_tokens":{count}}}}}"#)
    };
    let scores = scores(&Server::new([body(1000), body(2)]), &["a"; 1002]).unwrap();
    assert_eq!(scores.values()[999..], [1000.0, 2.0, 2.0]);
    assert_eq!(scores.usage().total(), 1002);
}

#[test]
fn a_response_that_does_not_score_each_text_once_is_an_error() {
    let errors = [
        r#"{"results":[{"index":0,"relevance_score":1}]}"#,
        r#"{"results":[{"index":0,"relevance_score":1},{"index":0,"relevance_score":1}]}"#,
        r#"{"results":[{"index":0,"relevance_score":1},{"index":2,"relevance_score":1}]}"#,
        r#"{"results":[{"index":0,"relevance_score":1},{"index":1,"relevance_score":null}]}"#,
        r#"{"results":[{"index":0,"relevance_score":1},{"index":1,"relevance_score":1e99}]}"#,
        r#"{"error":{"message":"This server does not support reranking"}}"#,
    ]
    .map(|body| {
        format!(
            "{:?}",
            scores(&Server::new([body]), &["a", "b"]).unwrap_err()
        )
    });
    assert_snapshot!(errors.join("\n"), @r"
    Malformed: a text got no score
    Malformed: a score belongs to no text
    Malformed: a score belongs to no text
    Malformed: a text got no score
    Malformed: the re-ranker gave a score that is not a finite number
    Server: openai-compatible answered 200 with an error: This server does not support reranking
    ");
}
