use bespeak::memory::Memory;
use bespeak::model::{FinishReason, Usage};
use bespeak::retrieval::{self, Candidates, PassageRef, Query, Reranker, Retriever};
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::{ErrorKind, Outcome, Result, service};
use bespeak_knowledge::retrievers::{Fusion, Reranking, Rewriting, Routing};
use bespeak_knowledge::{Filter, Knowledge};
use insta::assert_snapshot;

use crate::{by_vectors, note};

struct Company(&'static str);

#[service]
trait Support {
    fn ask(
        &self,
        #[memory_id] chat: &str,
        question: &str,
        #[context] company: &Company,
    ) -> Result<Outcome<String>>;

    fn ask_as_nobody(&self, question: &str) -> Result<String>;
}

/// Prefers longer texts, at a token for each.
struct ByLength;

impl Reranker for ByLength {
    fn rerank(&self, candidates: &mut Candidates<'_>) -> Result<()> {
        for text in candidates.texts() {
            candidates.push(text.len() as f32);
            candidates.add_usage(Usage::new(1, 0));
        }
        Ok(())
    }
}

fn knowledge() -> Knowledge {
    let builder = by_vectors().filter(|call| Ok(Filter::tenant(call.context::<Company>()?.0)));
    let knowledge = builder.min_score(0.5).build().unwrap();
    for (tenant, id, text) in [
        ("acme", "a", "An umbrella: 30 days."),
        ("acme", "b", "A wet umbrella: 31 days."),
        ("acme", "c", "A wallet: a year."),
        ("globex", "a", "Globex keeps an umbrella for ever and ever."),
    ] {
        knowledge.add(&note(id, text).with_tenant(tenant)).unwrap();
    }
    knowledge
}

fn always(text: &'static str, input: u64) -> ScriptedModel {
    ScriptedModel::from_fn(move |_| ScriptedReply::text(text).with_usage(Usage::new(input, 0)))
}

fn support(retriever: impl Retriever + Send + Sync + 'static) -> SupportService {
    let builder = SupportService::builder(always("At the desk.\nUpstairs.", 1000));
    let builder = builder.memory(Memory::in_process()).retriever(retriever);
    builder.build().unwrap()
}

fn sources(answer: Result<Outcome<String>>) -> Vec<String> {
    let answer = answer.unwrap();
    answer.sources().iter().map(|s| s.text().into()).collect()
}

fn fixed(texts: &'static [&'static str]) -> impl Retriever + Send + Sync {
    retrieval::from_fn(move |search| {
        let mut passages = texts.iter().map(|text| PassageRef::new(text));
        passages.try_for_each(|passage| search.push(passage).map(drop))
    })
}

fn found(retriever: &dyn Retriever) -> String {
    let passages = Query::new("?").run(retriever).unwrap();
    passages.iter().map(|passage| passage.text()).collect()
}

#[test]
fn through_all_of_them_tenants_stay_apart_and_usage_adds_up() -> Result<()> {
    let (rewriter, router) = (
        always("How long is an umbrella kept?", 100),
        always("1", 10),
    );
    let both = Fusion::new(knowledge()).with_retriever(knowledge());
    let routed = Routing::new(router.clone()).with_route("Lost things", both);
    let support = support(Rewriting::new(
        rewriter.clone(),
        Reranking::new(ByLength, routed),
    ));

    let first = support.ask("1", "Where is my wallet?", &Company("acme"))?;
    assert_eq!(first.usage().input(), 1011);
    let second = support.ask("1", "And how long?", &Company("acme"))?;
    assert_eq!(second.usage().input(), 1112);
    assert_eq!(
        sources(Ok(second)),
        ["A wet umbrella: 31 days.", "An umbrella: 30 days."]
    );

    let requests = [rewriter.last_request(), router.last_request()];
    let system = requests[1].messages()[0].text();
    assert_snapshot!([requests[0].last_text(), system, requests[1].last_text()].join("\n=====\n"), @r"
    Conversation:
    User: Where is my wallet?
    Assistant: At the desk. Upstairs.

    Follow-up: And how long?
    =====
    Choose the sources that could help to answer the user's last message.

    1. Lost things

    Reply with their numbers only, between commas, or with 0 if none could.
    =====
    User: Where is my wallet?
    Assistant: At the desk. Upstairs.
    User: How long is an umbrella kept?
    ");

    let theirs = sources(support.ask("2", "An umbrella?", &Company("globex")));
    assert_eq!(theirs, ["Globex keeps an umbrella for ever and ever."]);
    assert_eq!(rewriter.requests().len(), 1);
    let error = support.ask_as_nobody("An umbrella?").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config);
    Ok(())
}

#[test]
fn an_unusable_rewriting_falls_back_to_the_users_words_and_a_failed_one_fails() {
    let rewriter = ScriptedModel::new([
        ScriptedReply::text(" \n"),
        ScriptedReply::text("An umbrella or").with_finish_reason(FinishReason::Length),
        ScriptedReply::error(ErrorKind::RateLimit, "slow down"),
    ]);
    let support =
        support(Rewriting::new(rewriter.clone(), knowledge()).with_instruction("Rewrite."));
    let ask = || support.ask("1", "My wallet?", &Company("acme"));
    for _ in 0..3 {
        assert_eq!(sources(ask()), ["A wallet: a year."]);
    }
    assert_eq!(ask().unwrap_err().kind(), ErrorKind::RateLimit);
    assert_eq!(rewriter.last_request().messages().len(), 2);
}

#[test]
fn fusion_prefers_what_several_find_and_counts_each_once() {
    let fusion =
        Fusion::new(fixed(&["a", "b", "c", "c", "c"])).with_retriever(fixed(&["d", "b", "e"]));
    assert_eq!(found(&fusion), "badc");
    assert_eq!(found(&fusion.with_max_passages(9)), "badce");
}

#[test]
fn routing_follows_a_plain_choice_and_else_asks_all() {
    for (reply, wanted) in [
        ("2", "b"),
        ("**1** and 3.", "ac"),
        ("[3, 1]", "ac"),
        ("0", ""),
        ("4", "abc"),
        ("Not 2", "abc"),
        ("...", "abc"),
    ] {
        let routing = Routing::new(always(reply, 0))
            .with_route("A", fixed(&["a"]))
            .with_route("B", fixed(&["b"]))
            .with_route("C", fixed(&["c"]));
        assert_eq!(found(&routing), wanted, "{reply}");
    }
}

#[test]
fn reranking_keeps_the_best_above_the_minimum() {
    let reranking = || Reranking::new(ByLength, fixed(&["a", "bbb", "cc", "ddd"]));
    assert_eq!(found(&reranking().with_max_passages(3)), "bbbdddcc");
    assert_eq!(found(&reranking().with_min_score(3.0)), "bbbddd");
    assert_eq!(found(&Reranking::new(ByLength, fixed(&[]))), "");
}
