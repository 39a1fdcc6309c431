use bespeak::memory::Memory;
use bespeak::retrieval::{self, PassageRef, Query, Retriever, Search};
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::tool::RetrieverTool;
use bespeak::{Limits, Outcome, Result, service};
use insta::assert_snapshot;

use crate::support::{failure, lines, say, stored};

struct Tenant(&'static str);

struct Library;

impl Retriever for Library {
    fn retrieve(&self, search: &mut Search<'_>) -> Result<()> {
        let Tenant(tenant) = search.scope().context()?;
        let (id, earlier) = (search.scope().memory_id(), search.history().count());
        let seen = format!("{tenant} {id:?} {earlier} {}", search.question());
        for passage in [
            PassageRef::new(&seen).with_source("a.md").with_score(0.5),
            PassageRef::new(&"x".repeat(40_000)),
            PassageRef::new("{{userMessage}}"),
        ] {
            search.push(passage)?;
        }
        Ok(())
    }
}

#[service]
trait Librarian {
    fn ask(
        &self,
        #[memory_id] id: &str,
        #[context] tenant: &Tenant,
        question: &str,
    ) -> Result<Outcome<bool>>;
    fn anonymous(&self, question: &str) -> Result<String>;
    #[no_retrieval]
    fn by_heart(&self, #[context] tenant: &Tenant, question: &str) -> Result<String>;
}

#[test]
fn passages_are_injected_reported_and_not_stored() {
    let (model, memory) = (ScriptedModel::from_fn(|_| "true"), Memory::in_process());
    let librarian = LibrarianService::builder(model.clone())
        .memory(memory.clone())
        .retriever(Library)
        .build()
        .unwrap();
    librarian.ask("a", &Tenant("acme"), "One?").unwrap();
    let outcome = librarian
        .ask("a", &Tenant("acme"), "Two {{contents}}?")
        .unwrap();
    assert_snapshot!(model.last_request().last_text(), @r#"
    Two {{contents}}?

    Answer using the following information:
    acme Some("a") 2 Two {{contents}}?

    {{userMessage}}
    You must answer strictly in the following format: one of [true, false]
    "#);
    let sources: Vec<_> = outcome
        .sources()
        .iter()
        .map(|source| (source.source(), source.score()))
        .collect();
    assert_eq!(sources, [(Some("a.md"), Some(0.5)), (None, None)]);
    assert_snapshot!(stored(&memory, "a"), @r"
    [user] One?
    [assistant] true
    [user] Two {{contents}}?
    [assistant] true
    ");

    librarian.by_heart(&Tenant("acme"), "Three?").unwrap();
    assert_eq!(model.last_request().last_text(), "Three?");
    assert_snapshot!(failure(librarian.anonymous("Four?")), @"Config: anonymous must be given a context of type `it::retrieval::Tenant`");
}

#[test]
fn retrievers_share_a_budget_and_the_template_can_be_replaced() {
    let fixed = |text: &'static str| {
        retrieval::from_fn(move |search| {
            search
                .push(PassageRef::new(text).with_source(text))
                .map(drop)
        })
    };
    let model = ScriptedModel::new([""]);
    let librarian = LibrarianService::builder(model.clone())
        .memory(Memory::in_process())
        .retriever(fixed("first"))
        .retriever(fixed("second"))
        .retriever(fixed("3rd"))
        .limits(Limits::new().with_passage_bytes(8))
        .injection("{{sources}}\nQ: {{userMessage}}");
    librarian.build().unwrap().anonymous("Why?").unwrap();
    assert_eq!(
        model.last_request().last_text(),
        "[first]\nfirst\n\n[3rd]\n3rd\nQ: Why?"
    );
}

#[test]
fn a_retriever_can_be_a_tool_or_be_asked_directly() {
    let model = ScriptedModel::new([
        ScriptedReply::call("search", r#"{"query": "a \"b\""}"#),
        say(""),
    ]);
    let builder = LibrarianService::builder(model.clone()).memory(Memory::in_process());
    let librarian = builder
        .tools(RetrieverTool::new("search", "Finds.", Library))
        .build()
        .unwrap();
    librarian.by_heart(&Tenant("acme"), "Why?").unwrap();
    assert_snapshot!(lines(model.last_request().messages()), @r#"
    [user] Why?
    [assistant] <call search call_1_1> {"query": "a \"b\""}
    [tool] <result search call_1_1> [a.md] acme None 0 a "b"  {{userMessage}}
    "#);

    assert_eq!(
        Query::new("Why?")
            .with_context(&Tenant("acme"))
            .run(&Library)
            .unwrap()
            .len(),
        3
    );
}

#[test]
fn a_retriever_tool_keeps_to_the_services_limit() {
    let found = |limit| {
        let call = ScriptedReply::call("search", r#"{"query": "?"}"#);
        let model = ScriptedModel::new([call, "Done.".into()]);
        let librarian = LibrarianService::builder(model.clone())
            .memory(Memory::in_process())
            .tools(RetrieverTool::new("search", "Finds.", Library))
            .limits(bespeak::Limits::new().with_passage_bytes(limit));
        librarian
            .build()
            .unwrap()
            .by_heart(&Tenant("acme"), "Why?")
            .unwrap();
        model.last_request().last_text().to_owned()
    };
    assert_eq!(found(1), "Nothing was found.");
    assert!(found(50_000).len() > 40_000);
}
