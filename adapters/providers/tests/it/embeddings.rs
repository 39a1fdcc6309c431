use bespeak::retrieval::{Embedder, Purpose, embed};
use bespeak::{ErrorKind, Result};
use bespeak_providers::{EmbeddingModel, Provider};
use serde_json::json;

use crate::support::{Server, local};

fn two_texts(provider: Provider, server: &Server) -> Result<Vec<Vec<f32>>> {
    let model = EmbeddingModel::new(server, local(provider), "toy").with_dimensions(2);
    embed(&model, Purpose::Query, &["one", "two"])
}

#[test]
fn each_api_is_spoken() {
    let cases = [
        (
            Provider::openai_responses(),
            r#"{"data":[{"embedding":[3,4],"index":1},{"index":0,"embedding":[0.5,-1e-3]}]}"#,
        ),
        (
            Provider::gemini(),
            r#"{"embeddings":[{"values":[0.5,-0.001]},{"values":[3,4]}]}"#,
        ),
        (Provider::ollama(), r#"{"embeddings":[[0.5,-0.001],[3,4]]}"#),
    ];
    let requests = cases.map(|(provider, body)| {
        let server = Server {
            piece: 3,
            ..Server::new([body])
        };
        assert_eq!(
            two_texts(provider, &server).unwrap(),
            [[0.5, -0.001], [3.0, 4.0]]
        );
        format!("# embeddings\n{}", server.requests.take()[0])
    });
    insta::assert_snapshot!(requests.join("\n\n"));
}

#[test]
fn batches_keep_to_the_limits_and_to_their_order() {
    let sizes = |provider, texts: &[&str], expected: &[usize]| {
        let mut numbers = 0..;
        let server = Server::new(expected.iter().map(|&size| {
            let data = numbers
                .by_ref()
                .take(size)
                .map(|n| json!({ "embedding": [n] }));
            json!({ "data": data.collect::<Vec<_>>() }).to_string()
        }));
        let model = EmbeddingModel::new(&server, local(provider), "toy");
        let vectors = embed(&model, Purpose::Document, texts).unwrap();
        assert!(
            vectors
                .iter()
                .zip(0_u16..)
                .all(|(vector, n)| *vector == [f32::from(n)])
        );
        let requests = server.requests.take();
        let inputs = requests
            .iter()
            .map(|sent| sent.json()["input"].as_array().unwrap().len());
        assert_eq!(inputs.collect::<Vec<_>>(), expected);
    };
    sizes(Provider::dashscope(), &["a"; 25], &[10, 10, 5]);
    sizes(Provider::openai(), &["a"; 2049], &[2048, 1]);
    sizes(Provider::openai(), &[&*"a".repeat(140_000); 3], &[2, 1]);
}

#[test]
fn vectors_that_do_not_match_the_texts_are_errors() {
    let cases = [
        (r#"{"data":[[1,2]]}"#, ErrorKind::Malformed),
        (r#"{"data":[[1,2],[1,2],[1,2]]}"#, ErrorKind::Malformed),
        (
            r#"{"data":[{"index":0,"embedding":[1,2]},{"index":0,"embedding":[1,2]}]}"#,
            ErrorKind::Malformed,
        ),
        (r#"{"data":[[1,2],[1,null]]}"#, ErrorKind::Malformed),
        (r#"{"data":[[1,2],[1,1e99]]}"#, ErrorKind::Malformed),
        (r#"{"data":[[1,2,3],[1,2,3]]}"#, ErrorKind::Unsupported),
        (
            r#"{"error":{"code":"insufficient_quota"}}"#,
            ErrorKind::Quota,
        ),
    ];
    for (body, kind) in cases {
        let error = two_texts(Provider::openai(), &Server::new([body])).unwrap_err();
        assert_eq!(error.kind(), kind, "{body}");
    }
}

#[test]
fn what_cannot_be_embedded_is_not_sent() {
    let server = Server::new([""]);
    let error = two_texts(Provider::anthropic(), &server).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    let model = EmbeddingModel::new(&server, local(Provider::openai()), "toy");
    let error = embed(&model, Purpose::Document, &["a", ""]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "text 1 is empty, and so has no embedding"
    );
    assert!(server.requests.borrow().is_empty());
}

#[test]
fn the_name_changes_with_the_vectors() {
    let model = EmbeddingModel::new(
        Server::new([""]),
        local(Provider::openai_responses()),
        "toy",
    );
    assert_eq!(model.name(), "openai:toy");
    assert_eq!(model.with_dimensions(256).name(), "openai:toy@256");
}
