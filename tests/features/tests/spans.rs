//! The spans of the `tracing` feature.
//!
//! It is a program of its own, because tracing remembers a span that another test made with no subscriber.

use std::fmt::{Debug, Write};
use std::sync::{Arc, Mutex};

use bespeak::model::{self, Call, Model, Profile, Usage};
use bespeak::poll::PollBuffer;
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::{Error, ErrorKind, Heap, Result, service, tool};
use insta::assert_snapshot;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

#[service]
trait Agent {
    #[parameters(max_tokens = 9)]
    fn ask(&self, message: &str) -> Result<String>;
}

#[tool]
fn echo(text: &str) -> &str {
    text
}

/// Writes each span on a line, indented by its depth.
#[derive(Default)]
struct Outline {
    lines: Mutex<Vec<String>>,
    depth: Mutex<usize>,
}

impl Subscriber for Outline {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let mut lines = self.lines.lock().unwrap();
        lines.push("  ".repeat(*self.depth.lock().unwrap()) + span.metadata().name());
        let id = Id::from_u64(lines.len() as u64);
        drop(lines);
        self.record(&id, &Record::new(span.values()));
        id
    }

    fn record(&self, span: &Id, values: &Record<'_>) {
        let line = &mut self.lines.lock().unwrap()[span.into_u64() as usize - 1];
        values.record(&mut |field: &Field, value: &dyn Debug| {
            write!(line, " {field}={value:?}").unwrap()
        });
    }

    fn enter(&self, _: &Id) {
        *self.depth.lock().unwrap() += 1;
    }

    fn exit(&self, _: &Id) {
        *self.depth.lock().unwrap() -= 1;
    }

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, _: &Event<'_>) {}
}

fn trace(with_content: bool) -> String {
    let model = ScriptedModel::new([
        ScriptedReply::call("echo", "{text: secret}").with_usage(Usage::new(5, 1)),
        ScriptedReply::text("secret").with_usage(Usage::new(7, 2)),
        ScriptedReply::error(ErrorKind::RateLimit, "secret"),
    ]);
    let builder = AgentService::builder(model).tools(EchoTool);
    let agent = if with_content {
        builder.trace_content()
    } else {
        builder
    }
    .build()
    .unwrap();
    let outline = Arc::new(Outline::default());
    tracing::subscriber::with_default(Arc::clone(&outline), || {
        agent.ask("secret").unwrap();
        agent.ask("secret").unwrap_err();
    });
    outline.lines.lock().unwrap().join("\n")
}

#[test]
fn spans_follow_the_conventions_and_hold_content_only_on_request() {
    assert_snapshot!(trace(false));
    assert!(!trace(false).contains("secret"));
    let with_content = trace(true);
    for field in [
        "input.messages",
        "output.messages",
        "tool.call.arguments",
        "tool.call.result",
    ] {
        assert!(
            with_content.contains(&format!("gen_ai.{field}=")),
            "{with_content}"
        );
    }
}

#[test]
fn providers_and_token_counts_have_their_conventional_names() {
    struct Azure;

    impl Model for Azure {
        fn chat(&self, call: &mut Call<'_>) -> Result<()> {
            let usage = Usage::new(9, 5).with_cached(4).with_cache_written(3);
            call.reply().usage(usage.with_reasoning(2));
            Ok(())
        }

        fn profile(&self) -> Profile<'_> {
            Profile::new("azure", "desk")
        }
    }

    let (agent, outline) = (
        AgentService::builder(Azure).build().unwrap(),
        Arc::new(Outline::default()),
    );
    tracing::subscriber::with_default(Arc::clone(&outline), || agent.ask("Hi").unwrap());
    for line in outline.lines.lock().unwrap().iter() {
        for field in [
            r#"provider.name="azure.ai.openai""#,
            "usage.cache_read.input_tokens=4",
            "usage.cache_creation.input_tokens=3",
            "usage.reasoning.output_tokens=2",
        ] {
            assert!(line.contains(&format!("gen_ai.{field}")), "{line}");
        }
    }
    assert_eq!(outline.lines.lock().unwrap().len(), 2);
}

#[test]
fn a_polled_call_has_the_same_spans_and_is_in_none_between_polls() {
    let replies = || [ScriptedReply::call("echo", "{text: hi}"), "Hi.".into()];
    let (blocking, polled) = (Arc::new(Outline::default()), Arc::new(Outline::default()));
    tracing::subscriber::with_default(Arc::clone(&blocking), || {
        let scripted = ScriptedModel::new(replies());
        let builder = AgentService::builder(model::from_fn(|call| scripted.chat(call)));
        builder.tools(EchoTool).build_inline()?.ask("Hi")
    })
    .unwrap();

    let (scripted, buffer) = (ScriptedModel::new(replies()), PollBuffer::<Heap>::new());
    let late = model::from_fn(|call| match call.has_waited() {
        true => scripted.chat(call),
        false => Err(Error::new(ErrorKind::Pending, "not yet")),
    });
    let builder = AgentService::builder(late).tools(EchoTool);
    let agent = builder.buffer(&buffer).build_inline().unwrap();
    tracing::subscriber::with_default(Arc::clone(&polled), || {
        let mut call = buffer.start(|| agent.ask("Hi")).unwrap();
        while call.poll().is_pending() {
            assert_eq!(*polled.depth.lock().unwrap(), 0);
        }
    });
    let [blocking, polled] = [blocking, polled].map(|spans| spans.lines.lock().unwrap().clone());
    assert_eq!(polled.len(), 4);
    assert_eq!(polled, blocking);
}
