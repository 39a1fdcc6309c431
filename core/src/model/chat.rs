//! One request to a model, with no service around it.

use alloc::vec::Vec;
use core::fmt;

use super::{Call, FinishReason, Layout, Metadata, Model, OwnedMetadata};
use super::{Parameters, RequestOptions, ResponseRef, ToolChoice, Usage};
use crate::message::{Message, Role};
use crate::schema::SchemaRef;
use crate::tool::{Catalog, Cursor, Entry, ToolSpec};
use crate::transcript::record::{VERSION, tag};
use crate::transcript::{Bytes, Marks, Offset, Span, Transcript};
use crate::{Event, Limits, Listener, Result, Scope};

/// The low level: sends exactly these messages, and gives back the reply as it came. Nothing is
/// run, read, checked or stored.
///
/// ```
/// use bespeak::message::{Message, ToolCall};
/// use bespeak::model::{self, Chat};
/// use bespeak::schema::JsonSchema;
/// use bespeak::tool::ToolSpec;
///
/// # let model = model::from_fn(|call| match call.request().messages().count() {
/// #     1 => call.reply().tool_call(ToolCall::new("1", "weather", r#"{"city":"Graz"}"#)),
/// #     _ => call.reply().text("It is sunny."),
/// # });
/// let city = JsonSchema::object().with_field::<String>("city", "");
/// let tools = [ToolSpec::new("weather", "Today's weather", (&city).into())];
/// let mut messages = vec![Message::user("How is it in Graz?")];
///
/// let asked = Chat::new(&messages).with_tools(&tools).send(&model)?.into_message();
/// messages.push(asked.clone());
/// messages.extend(asked.tool_calls().map(|call| Message::tool_success(call, "sunny")));
///
/// let answer = Chat::new(&messages).with_tools(&tools).send(&model)?;
/// assert_eq!(answer.message().text(), "It is sunny.");
/// # Ok::<(), bespeak::Error>(())
/// ```
#[must_use]
pub struct Chat<'a> {
    messages: &'a [Message],
    tools: &'a [ToolSpec<'a>],
    tool_choice: Option<ToolChoice<'a>>,
    schema: Option<SchemaRef<'a>>,
    parameters: Parameters,
    limits: Limits,
    listener: Option<&'a mut dyn Listener>,
}

impl<'a> Chat<'a> {
    /// A request that holds `messages`.
    pub fn new(messages: &'a [Message]) -> Self {
        Self {
            messages,
            tools: &[],
            tool_choice: None,
            schema: None,
            parameters: Parameters::new(),
            limits: Limits::new(),
            listener: None,
        }
    }

    /// Offers tools. [`ToolSpec::matches`] tells which one a call means.
    pub fn with_tools(self, tools: &'a [ToolSpec<'a>]) -> Self {
        Self { tools, ..self }
    }

    /// Says whether a tool must be called.
    pub fn with_tool_choice(mut self, choice: ToolChoice<'a>) -> Self {
        self.tool_choice = Some(choice);
        self
    }

    /// Asks the model to enforce a schema.
    pub fn with_schema(mut self, schema: impl Into<SchemaRef<'a>>) -> Self {
        self.schema = Some(schema.into());
        self
    }

    /// Sets how the model samples.
    pub fn with_parameters(self, parameters: Parameters) -> Self {
        Self { parameters, ..self }
    }

    /// Sets the limits.
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Streams the reply to `listener`.
    pub fn with_stream(mut self, listener: &'a mut dyn Listener) -> Self {
        self.listener = Some(listener);
        self
    }

    /// Sends the request.
    pub fn send(self, model: &dyn Model) -> Result<Response> {
        let mut buffer = Vec::new();
        let bytes = Bytes::Growing(&mut buffer);
        let mut marks = Marks::new(&bytes, self.limits.transcript_bytes());
        let mut transcript = Transcript::new(bytes, &mut marks);
        let layout = write_messages(&mut transcript, self.messages)?;

        let choice = self.tool_choice.or(self.parameters.tool_choice());
        let mut forced = None;
        let options = RequestOptions {
            tools: &self.tools,
            tool_choice: choice.unwrap_or_default().among(&self.tools, &mut forced)?,
            schema: self.schema,
            streamed: self.listener.is_some(),
            media: None,
            sort_text: None,
            scope: &Scope::NONE,
            shortened: None,
        };
        let mut nobody = |_: Event<'_>| ();
        let listener: &mut dyn Listener = match self.listener {
            Some(listener) => listener,
            None => &mut nobody,
        };
        let out = transcript.reborrow();
        let mut call = Call::new(
            out,
            listener,
            &self.limits,
            layout,
            options,
            self.parameters,
        );
        let answered = call.run(model);
        answered.map_err(|error| error.with_usage(call.failed_usage()))?;
        let (reply, summary) = call.answered();
        Ok(ResponseRef::new(reply.bytes(transcript.turn()), summary).into())
    }
}

fn write_messages(transcript: &mut Transcript<'_>, messages: &[Message]) -> Result<Layout> {
    transcript.push(&[VERSION])?;
    let first = transcript.len();
    let mut layout = Layout {
        question: Offset(first),
        ..Layout::default()
    };
    for (index, message) in messages.iter().enumerate() {
        let start = transcript.len();
        let is_system = index == 0 && message.role() == Role::System;
        let tag = if is_system {
            tag::SENT_SYSTEM
        } else {
            message.role().tag()
        };
        let record = transcript.open(tag)?;
        transcript.push(message.encoded_parts())?;
        transcript.close(record);
        if is_system {
            layout.system = Some(transcript.span_since(record.body_start()));
        } else if message.role() == Role::User {
            (layout.examples, layout.question) = (Span::new(first, start), record.offset());
        }
    }
    Ok(layout)
}

impl Catalog for &[ToolSpec<'_>] {
    fn next(&self, cursor: &mut Cursor) -> Option<Entry<'_>> {
        cursor.tool += 1;
        Some(Entry::without_toolbox(*self.get(cursor.tool - 1)?))
    }
}

impl fmt::Debug for Chat<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chat")
            .field("messages", &self.messages)
            .field("tools", &self.tools)
            .finish_non_exhaustive()
    }
}

/// A model's complete reply, owned.
#[derive(Clone, Debug)]
pub struct Response {
    pub(crate) message: Message,
    pub(crate) usage: Usage,
    pub(crate) finish_reason: FinishReason,
    pub(crate) metadata: OwnedMetadata,
}

impl Response {
    /// What the model said.
    pub fn message(&self) -> &Message {
        &self.message
    }

    /// What the model said, to add to a conversation.
    pub fn into_message(self) -> Message {
        self.message
    }

    /// Tokens used.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// Why the model stopped. After `Length` the text and the calls may be cut off.
    pub fn finish_reason(&self) -> FinishReason {
        self.finish_reason
    }

    /// The provider's labels for the reply.
    pub fn metadata(&self) -> Metadata<'_> {
        self.metadata.view()
    }
}

impl From<ResponseRef<'_>> for Response {
    fn from(response: ResponseRef<'_>) -> Self {
        Self {
            message: response.message().into(),
            usage: response.usage(),
            finish_reason: response.finish_reason(),
            metadata: OwnedMetadata::new(response.metadata()),
        }
    }
}
