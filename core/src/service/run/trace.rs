//! Spans that follow OpenTelemetry's conventions for generative AI.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde_json::{Value, json};
use tracing::field::{Empty, debug, display};
use tracing::span::EnteredSpan;
use tracing::{Span, info_span};

use crate::message::{MessageRef, Part};
use crate::model::{FinishReason, Profile, Request, ResponseRef, Usage};
use crate::{Event, Scope};

const TARGET: &str = "bespeak";

pub(super) struct Tracer<'a> {
    profile: Profile<'a>,
    with_content: bool,
    /// A request or a tool call. It is declared first, so that it is left first.
    step: Option<EnteredSpan>,
    /// The tool calls that have no result yet, by their ids. There are several if they wait or run
    /// side by side.
    tools: Vec<(String, Span)>,
    call: Option<EnteredSpan>,
}

/// The spans of a turn that is between two polls. They are not entered, since the thread does other work.
#[derive(Default)]
pub(super) struct OpenSpans {
    step: Option<Span>,
    call: Option<Span>,
}

impl<'a> Tracer<'a> {
    pub(super) fn new(profile: Profile<'a>, with_content: bool) -> Self {
        Self {
            profile,
            with_content,
            step: None,
            tools: Vec::new(),
            call: None,
        }
    }

    pub(super) fn leave(&mut self) -> OpenSpans {
        OpenSpans {
            step: self.step.take().map(EnteredSpan::exit),
            call: self.call.take().map(EnteredSpan::exit),
        }
    }

    pub(super) fn enter(&mut self, spans: OpenSpans) {
        self.call = spans.call.map(Span::entered);
        self.step = spans.step.map(Span::entered);
    }

    pub(super) fn record(&mut self, event: Event<'_>) {
        match event {
            Event::Started(scope) | Event::Resumed(scope) => {
                self.call = Some(self.call_span(scope).entered())
            }
            Event::Request(request) => self.step = Some(self.request_span(request).entered()),
            Event::Response(response) => self.finish_request(response),
            Event::ToolCall(call) => {
                self.step = None;
                let span = info_span!(
                    target: TARGET,
                    "execute_tool",
                    otel.name = format!("execute_tool {}", call.name()),
                    gen_ai.operation.name = "execute_tool",
                    gen_ai.tool.name = call.name(),
                    gen_ai.tool.call.id = call.id(),
                    gen_ai.tool.call.arguments = self.with_content.then_some(call.arguments()),
                    gen_ai.tool.call.result = Empty,
                    error.type = Empty,
                );
                if !span.is_disabled() {
                    self.tools.push((call.id().into(), span.clone()));
                }
                self.step = Some(span.entered());
            }
            Event::ToolResult(execution) => {
                // In a round that runs in turn, this leaves the span of this very call.
                self.step = None;
                let index = self.tools.iter().position(|(id, _)| id == execution.id());
                if let Some((_, span)) = index.map(|index| self.tools.remove(index)) {
                    span.record(
                        "gen_ai.tool.call.result",
                        self.with_content.then_some(execution.result()),
                    );
                    span.record(
                        "error.type",
                        (!execution.succeeded()).then_some("tool_error"),
                    );
                }
            }
            Event::Finished(usage) | Event::Paused(usage) => {
                (self.step, self.tools) = (None, Vec::new());
                if let Some(span) = self.call.take() {
                    record_usage(&span, usage);
                }
            }
            Event::Failed(error) => {
                for span in [self.step.take(), self.call.take()].into_iter().flatten() {
                    span.record("error.type", debug(error.kind()));
                }
            }
            _ => {}
        }
    }

    fn call_span(&self, scope: Scope<'_>) -> Span {
        info_span!(
            target: TARGET,
            "invoke_agent",
            otel.name = format!("invoke_agent {}", scope.service()).trim_end(),
            gen_ai.operation.name = "invoke_agent",
            gen_ai.provider.name = conventional_name(self.profile.provider()),
            gen_ai.agent.name = scope.service(),
            gen_ai.conversation.id = scope.memory_id(),
            code.function.name = scope.method(),
            gen_ai.usage.input_tokens = Empty,
            gen_ai.usage.output_tokens = Empty,
            gen_ai.usage.cache_read.input_tokens = Empty,
            gen_ai.usage.cache_creation.input_tokens = Empty,
            gen_ai.usage.reasoning.output_tokens = Empty,
            error.type = Empty,
        )
    }

    fn request_span(&self, request: Request<'_>) -> Span {
        let parameters = request.parameters();
        let model = parameters.model().unwrap_or(self.profile.name());
        let messages = || display(request.messages().map(message_json).collect::<Value>());
        info_span!(
            target: TARGET,
            "chat",
            otel.name = format!("chat {model}"),
            otel.kind = "client",
            gen_ai.operation.name = "chat",
            gen_ai.provider.name = conventional_name(self.profile.provider()),
            gen_ai.request.model = model,
            gen_ai.request.temperature = parameters.temperature(),
            gen_ai.request.top_p = parameters.top_p(),
            gen_ai.request.max_tokens = parameters.max_tokens(),
            gen_ai.request.seed = parameters.seed(),
            gen_ai.input.messages = self.with_content.then(messages),
            gen_ai.output.messages = Empty,
            gen_ai.response.id = Empty,
            gen_ai.response.model = Empty,
            gen_ai.response.finish_reasons = Empty,
            gen_ai.usage.input_tokens = Empty,
            gen_ai.usage.output_tokens = Empty,
            gen_ai.usage.cache_read.input_tokens = Empty,
            gen_ai.usage.cache_creation.input_tokens = Empty,
            gen_ai.usage.reasoning.output_tokens = Empty,
            error.type = Empty,
        )
    }

    fn finish_request(&mut self, response: ResponseRef<'_>) {
        let Some(span) = self.step.take().filter(|span| !span.is_disabled()) else {
            return;
        };
        let reason = match response.finish_reason() {
            FinishReason::Stop => "stop",
            FinishReason::ToolCalls => "tool_call",
            FinishReason::Length => "length",
            FinishReason::ContentFilter => "content_filter",
            FinishReason::Refusal => "refusal",
            FinishReason::Other => "other",
        };
        span.record("gen_ai.response.finish_reasons", display(json!([reason])));
        span.record("gen_ai.response.id", response.metadata().id());
        span.record("gen_ai.response.model", response.metadata().model());
        record_usage(&span, response.usage());
        if self.with_content {
            let mut message = message_json(response.message());
            message["finish_reason"] = reason.into();
            span.record("gen_ai.output.messages", display(json!([message])));
        }
    }
}

fn record_usage(span: &Span, usage: Usage) {
    span.record("gen_ai.usage.input_tokens", usage.input());
    span.record("gen_ai.usage.output_tokens", usage.output());
    for (field, tokens) in [
        ("gen_ai.usage.cache_read.input_tokens", usage.cached()),
        (
            "gen_ai.usage.cache_creation.input_tokens",
            usage.cache_written(),
        ),
        ("gen_ai.usage.reasoning.output_tokens", usage.reasoning()),
    ] {
        // Zero also stands for a count that the provider does not report.
        span.record(field, (tokens > 0).then_some(tokens));
    }
}

/// The name that the conventions have for a provider, by which dashboards group and price its spans.
fn conventional_name(provider: &str) -> &str {
    match provider {
        "openai-responses" => "openai",
        "azure" => "azure.ai.openai",
        "gemini" => "gcp.gemini",
        "vertex" => "gcp.vertex_ai",
        "bedrock" => "aws.bedrock",
        "mistral" => "mistral_ai",
        other => other,
    }
}

fn message_json(message: MessageRef<'_>) -> Value {
    let parts = message.parts().filter_map(|part| match part {
        Part::Text(text) => Some(json!({ "type": "text", "content": text })),
        Part::Reasoning(text) => Some(json!({ "type": "reasoning", "content": text })),
        Part::Media(media) => Some(json!({ "type": "media", "content": media.to_string() })),
        Part::ToolCall(call) => Some(json!({
            "type": "tool_call", "id": call.id(), "name": call.name(), "arguments": call.arguments(),
        })),
        Part::ToolResult(result) => Some(json!({
            "type": "tool_call_response", "id": result.id(), "response": result.text(),
        })),
        Part::State(_) => None,
    });
    json!({ "role": message.role().as_str(), "parts": parts.collect::<Vec<_>>() })
}
