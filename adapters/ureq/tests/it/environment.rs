use bespeak::guard::{Moderator, Review};
use bespeak::retrieval::{Embedder, Purpose, embed};
use bespeak::{ErrorKind, Result};
use bespeak_ureq::{ChatModel, Provider, from_env};
use insta::assert_snapshot;

use crate::server::*;
use crate::{ask, with_variables};

#[test]
fn each_constructor_reads_its_own_variables() {
    let server = Server::new([fail(401, &[], "", "No.")]);
    let (host, url) = (server.address.to_string(), server.url());
    let origin = format!("http://{host}");
    let variables = [
        ("OPENAI_BASE_URL", &*url),
        ("OPENAI_API_KEY", " of-openai\n"),
        ("ANTHROPIC_BASE_URL", &origin),
        ("ANTHROPIC_API_KEY", "of-anthropic"),
        ("GOOGLE_GEMINI_BASE_URL", &origin),
        ("GEMINI_API_KEY", ""),
        ("GOOGLE_API_KEY", "of-google"),
        ("OLLAMA_HOST", &host),
        ("GROQ_BASE_URL", &origin),
        ("GROQ_API_KEY", "of-groq"),
    ];
    with_variables(&variables, || {
        let url = std::env::var("OPENAI_BASE_URL").unwrap();
        let chat = |model: Result<ChatModel>| ask(&model.unwrap(), "?").unwrap_err();
        let vectors = |model: &dyn Embedder| embed(model, Purpose::Query, &["?"]).unwrap_err();
        let moderator = bespeak_ureq::openai_moderation().unwrap();
        let errors = [
            chat(bespeak_ureq::openai("m")),
            chat(bespeak_ureq::openai_responses("m")),
            chat(bespeak_ureq::openai_compatible(&url, "m")),
            chat(bespeak_ureq::anthropic("m")),
            chat(bespeak_ureq::gemini("m")),
            chat(bespeak_ureq::ollama("m")),
            chat(bespeak_ureq::model("groq:m")),
            chat(bespeak_ureq::model("ollama:llama3.2:3b")),
            vectors(&bespeak_ureq::openai_embedder("e").unwrap()),
            vectors(&bespeak_ureq::openai_compatible_embedder(&url, "e").unwrap()),
            vectors(&bespeak_ureq::gemini_embedder("e").unwrap()),
            vectors(&bespeak_ureq::ollama_embedder("e").unwrap()),
            vectors(&bespeak_ureq::embedder("openai:e").unwrap()),
            moderator.moderate(&mut Review::new(&["?"])).unwrap_err(),
        ];
        assert_eq!(errors.map(|error| error.kind()), [ErrorKind::Auth; 14]);
    });

    let lines = server.requests().into_iter().map(|request| {
        let path = request.head.split(' ').nth(1).unwrap();
        let key = request.head.lines().find(|line| line.contains("of-"));
        let model = &request.body["model"];
        format!("{path} | {model} | {}\n", key.unwrap_or("no key"))
    });
    assert_snapshot!(lines.collect::<String>(), @r#"
    /v1/chat/completions | "m" | authorization: Bearer of-openai
    /v1/responses | "m" | authorization: Bearer of-openai
    /v1/chat/completions | "m" | no key
    /v1/messages | "m" | x-api-key: of-anthropic
    /v1beta/models/m:generateContent | null | x-goog-api-key: of-google
    /api/chat | "m" | no key
    /openai/v1/chat/completions | "m" | authorization: Bearer of-groq
    /api/chat | "llama3.2:3b" | no key
    /v1/embeddings | "e" | authorization: Bearer of-openai
    /v1/embeddings | "e" | no key
    /v1beta/models/e:batchEmbedContents | null | x-goog-api-key: of-google
    /api/embed | "e" | no key
    /v1/embeddings | "e" | authorization: Bearer of-openai
    /v1/moderations | "omni-moderation-latest" | authorization: Bearer of-openai
    "#);
}

#[test]
fn with_nothing_set_it_says_what_to_set() {
    with_variables(
        &[("OPENAI_API_KEY", ""), ("GROQ_BASE_URL", "127.0.0.1")],
        || {
            let errors = [
                bespeak_ureq::openai("m").err(),
                bespeak_ureq::openai_moderation().err(),
                bespeak_ureq::gemini_embedder("m").err(),
                bespeak_ureq::model("azure:m").err(),
                bespeak_ureq::model("groq:m").err(),
            ];
            assert_eq!(
                errors.map(|error| error.unwrap().to_string()),
                [
                    "openai needs a key: set OPENAI_API_KEY",
                    "openai needs a key: set OPENAI_API_KEY",
                    "gemini needs a key: set GEMINI_API_KEY or GOOGLE_API_KEY",
                    "azure needs a URL: set AZURE_OPENAI_ENDPOINT",
                    "GROQ_BASE_URL must be http(s)://host/path, with no user, query or space",
                ]
            );
        },
    );
}

#[test]
fn ollamas_host_may_lack_any_part() {
    for (host, url) in [
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":9000", "http://127.0.0.1:9000"),
        ("localhost/ollama", "http://localhost:11434/ollama"),
        ("[::]", "http://[::1]:11434"),
        ("[::1]:9000", "http://[::1]:9000"),
        ("https://localhost", "https://localhost"),
    ] {
        with_variables(&[("OLLAMA_HOST", host), ("EXPECTED", url)], || {
            let provider = from_env(Provider::ollama()).unwrap();
            assert_eq!(provider.base_url(), std::env::var("EXPECTED").unwrap());
        });
    }
}
