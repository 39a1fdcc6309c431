//! The cross-encoder, with real weights.

use bespeak::retrieval::rerank;
use bespeak_local::{LocalEmbedder, LocalReranker};

const QUESTION: &str = "How many people live in Berlin?";
const ANSWER: &str = "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.";
const OTHER: &str = "Berlin is well known for its museums.";

fn reranker() -> LocalReranker {
    LocalReranker::load(LocalReranker::DEFAULT).unwrap()
}

#[test]
#[ignore = "needs a model; run tests/live/run"]
fn scores_are_those_on_the_models_card() {
    let scores = rerank(&reranker(), QUESTION, &[ANSWER, OTHER]).unwrap();
    for (ours, theirs) in scores.values().iter().zip([8.607, -4.320]) {
        assert!((ours - theirs).abs() < 0.01, "{scores:?}");
    }
    assert!((40..80).contains(&scores.usage().input()), "{scores:?}");
}

#[test]
#[ignore = "needs a model; run tests/live/run"]
fn an_answer_beyond_the_first_window_counts_and_any_question_fits() {
    let filler = "The train was late. ".repeat(150);
    let texts = [&format!("{filler}{ANSWER}"), &filler, "", "[SEP] [CLS]"];
    let scores = rerank(&reranker(), QUESTION, &texts).unwrap();
    let (answer, others) = scores.values().split_first().unwrap();
    assert!(
        others.iter().all(|other| other + 2.0 < *answer),
        "{scores:?}"
    );

    for question in ["", &filler] {
        assert!(
            rerank(&reranker(), question, &[OTHER])
                .unwrap()
                .usage()
                .input()
                <= 512
        );
    }
}

#[test]
#[ignore = "needs a model; run tests/live/run"]
fn an_embedder_is_no_reranker() {
    let error = LocalReranker::load(LocalEmbedder::DEFAULT).unwrap_err();
    assert!(error.to_string().ends_with("is it an embedder?"), "{error}");
}
