//! `tools/list` and `tools/call`.

use core::fmt::{self, Display};
use core::ops::ControlFlow;

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use bespeak::json::{quote, value};
use bespeak::message::{Media, MediaKind, MediaSource, MessageRef, ToolCall};
use bespeak::schema::Dialect;
use bespeak::tool::{Dispatch, ToolProgress, ToolSpec};
use bespeak::{Error, ErrorKind, Event};

use super::exchange::{Asked, Exchange, write_result};
use super::fault::Fault;
use super::output::Output;
use crate::json::Json;
use crate::protocol::{HINTS, is_token};

/// Where a call's arguments and result are kept.
pub(super) enum Workspace<'a> {
    Fixed(&'a mut [u8]),
    #[cfg(feature = "std")]
    Heap,
}

impl<'a> Exchange<'a> {
    pub(super) fn list_tools(&mut self, asked: Asked<'_>) -> fmt::Result {
        let cursor = asked.params.get("cursor");
        if !cursor.is_null() && !cursor.is("") {
            return self
                .output
                .fault(asked.id, Fault::invalid_params("Unknown cursor", cursor));
        }
        #[cfg(feature = "std")]
        self.report_hidden(|_| true);
        let dispatch = self.dispatch();
        let tools = fmt::from_fn(|f| {
            let mut specs = dispatch.specs().enumerate();
            specs.try_for_each(|(index, spec)| write_listing(f, index == 0, spec))
        });
        self.result(
            asked,
            format_args!(r#""tools":[{tools}]{}"#, asked.caching()),
        )
    }

    pub(super) fn call_tool(&mut self, asked: Asked<'a>) -> fmt::Result {
        let (name, catalog) = (asked.params.get("name"), self.dispatch());
        let Some(spec) = catalog.specs().find(|spec| name.is(spec.name())) else {
            #[cfg(feature = "std")]
            self.report_hidden(|hidden| name.is(hidden));
            return self
                .output
                .fault(asked.id, Fault::invalid_params("Unknown tool", name));
        };
        let arguments = asked.params.get("arguments").raw();
        #[cfg(feature = "std")]
        if let Some(head) = self.request.head.filter(|_| asked.is_stateless)
            && let Some(schema) = schema_as_written(spec)
            && let Err(fault) = head.compare_arguments(schema, arguments)
        {
            return self.output.fault(asked.id, fault);
        }
        let id = asked
            .id
            .chars()
            .map_or(asked.id.raw(), |id| id.as_written());
        let call = ToolCall::new(id, spec.name(), arguments);

        let token = asked.params.get("_meta").get("progressToken");
        let takes_events = self.request.head.is_none_or(|head| head.takes_events);
        let wants_progress = is_token(token) && takes_events && !self.output.is_batch;
        let dispatch = self.dispatch();
        let mut listener = |event: Event<'_>| match event {
            Event::ToolProgress(progress) if wants_progress => {
                let written = write_progress(&mut self.output, token, progress);
                written.map_or(ControlFlow::Break(()), ControlFlow::Continue)
            }
            _ => ControlFlow::Continue(()),
        };
        let mut dispatch = dispatch.with_listener(&mut listener);
        #[cfg(feature = "std")]
        let mut owned = None;
        let outcome = match &mut self.workspace {
            Workspace::Fixed(buffer) => dispatch.call_in(buffer, call),
            #[cfg(feature = "std")]
            Workspace::Heap => dispatch
                .call(call)
                .map(|message| owned.insert(message).view()),
        };

        if let Err(error) = &outcome {
            (self.settings.on_error)(error);
        }
        let content = fmt::from_fn(|f| match &outcome {
            Ok(message) => write_content(f, *message),
            Err(error) => write_text(f, &public_reason(error)),
        });
        let result = outcome
            .as_ref()
            .ok()
            .and_then(|message| message.tool_result());
        let is_error = if result.is_none_or(|result| result.is_error()) {
            "true"
        } else {
            "false"
        };
        let members = format_args!(r#""content":[{content}],"isError":{is_error}"#);
        write_result(&mut self.output, self.settings, asked, members)
    }

    /// Tells the server's owner why a tool is hidden, since the client must not learn that it exists.
    #[cfg(feature = "std")]
    fn report_hidden(&self, is_wanted: impl Fn(&str) -> bool) {
        fn names<'d>(dispatch: &'d Dispatch<'_>) -> std::collections::HashSet<&'d str> {
            dispatch.specs().map(|spec| spec.name()).collect()
        }
        let (as_it_is, with_id) = (self.dispatch(), self.dispatch().with_memory_id("any"));
        let (listed, listed_with_id) = (names(&as_it_is), names(&with_id));
        let all = (0..).map_while(|index| Some(self.tools.spec(index)?.name()));
        for name in all.filter(|name| !listed.contains(name) && is_wanted(name)) {
            let lack = match (listed_with_id.contains(name), self.request.context) {
                (true, _) => "a memory id, and neither the server nor the request has one",
                (false, None) => "a context, and the request has none",
                (false, Some(_)) => "a context of another type than the request's",
            };
            let message = format_args!("the tool `{name}` is left out: it needs {lack}");
            (self.settings.on_error)(&Error::new(ErrorKind::Config, message));
        }
    }

    /// Its lifetime is free to be shorter, so that it can take a listener from the stack.
    fn dispatch<'d>(&self) -> Dispatch<'d>
    where
        'a: 'd,
    {
        let settings = self.settings;
        let mut dispatch = (settings.dispatch)(self.tools).with_limits(settings.limits);
        if let Some(context) = self.request.context {
            dispatch = dispatch.with_context(context);
        }
        let default_id = settings.memory_id.as_ref().map(|id| id.as_str());
        match self.request.memory_id.or(default_id) {
            Some(id) => dispatch.with_memory_id(id),
            None => dispatch,
        }
    }
}

/// A run-time schema is passed on whole, if it says what the protocol demands: that it is an object.
fn schema_as_written(spec: ToolSpec<'_>) -> Option<Json<'_>> {
    let schema = Json::parse(spec.parameters().source()?, usize::MAX)?;
    schema.get("type").is("object").then_some(schema)
}

fn write_listing(f: &mut fmt::Formatter<'_>, is_first: bool, spec: ToolSpec<'_>) -> fmt::Result {
    let comma = if is_first { "" } else { "," };
    let (name, description) = (quote(spec.name()), quote(spec.description()));
    let schema = fmt::from_fn(|f| match schema_as_written(spec) {
        Some(schema) => f.write_str(schema.raw()),
        None => spec.parameters().json_schema(Dialect::new()).fmt(f),
    });
    write!(
        f,
        r#"{comma}{{"name":{name},"description":{description},"inputSchema":{schema}"#
    )?;
    let mut before = r#","annotations":{"#;
    for hint in &HINTS {
        if let Some(value) = (hint.get)(spec.hints()) {
            write!(
                f,
                r#"{before}"{}":{}"#,
                hint.key,
                if value { "true" } else { "false" }
            )?;
            before = ",";
        }
    }
    f.write_str(if before == "," { "}}" } else { "}" })
}

fn write_progress(
    output: &mut Output<'_>,
    token: Json<'_>,
    progress: ToolProgress<'_>,
) -> fmt::Result {
    // JSON has no infinity, and clients refuse a null.
    if !progress.done().is_finite() {
        return Ok(());
    }
    let params = fmt::from_fn(|f| {
        write!(
            f,
            r#""progressToken":{},"progress":{}"#,
            token.raw(),
            value(&progress.done())
        )?;
        if let Some(total) = progress.total().filter(|total| total.is_finite()) {
            write!(f, r#","total":{}"#, value(&total))?;
        }
        match progress.message() {
            "" => Ok(()),
            message => write!(f, r#","message":{}"#, quote(message)),
        }
    });
    output.notification(format_args!(
        r#""method":"notifications/progress","params":{{{params}}}"#
    ))
}

/// What a tool aborts with is not for the model, and so not for the client either. Its model must
/// not conclude that nothing happened, and call again.
fn public_reason(error: &Error) -> impl Display {
    use ErrorKind::{BufferFull, Busy, Cancelled, Limit};
    fmt::from_fn(move |f| {
        match error.kind() {
            BufferFull | Busy | Cancelled | Limit => {
                write!(f, "The tool could not finish: {error}")
            }
            _ => f.write_str("The tool failed inside the server"),
        }?;
        f.write_str(". Its work may have been done.")
    })
}

fn write_content(f: &mut fmt::Formatter<'_>, message: MessageRef<'_>) -> fmt::Result {
    write_text(f, &message.text())?;
    message
        .media()
        .enumerate()
        .try_for_each(|(index, media)| write_media(f, index, media))
}

fn write_text(f: &mut fmt::Formatter<'_>, text: &dyn Display) -> fmt::Result {
    write!(f, r#"{{"type":"text","text":{}}}"#, quote(text))
}

fn write_media(f: &mut fmt::Formatter<'_>, index: usize, media: Media<'_>) -> fmt::Result {
    let mime_type = fmt::from_fn(|f| match media.mime_type() {
        Some(name) => write!(f, r#""mimeType":{},"#, quote(name)),
        None => Ok(()),
    });
    let data = match media.source() {
        MediaSource::Bytes(bytes) => Base64Display::new(bytes, &STANDARD),
        MediaSource::Url(url) => {
            let url = quote(url);
            return write!(
                f,
                r#",{{"type":"resource_link",{mime_type}"uri":{url},"name":{url}}}"#
            );
        }
        _ => return Ok(()),
    };
    match media.kind() {
        MediaKind::Image => write!(f, r#",{{"type":"image",{mime_type}"data":"{data}"}}"#),
        MediaKind::Audio => write!(f, r#",{{"type":"audio",{mime_type}"data":"{data}"}}"#),
        _ => write!(
            f,
            r#",{{"type":"resource","resource":{{{mime_type}"uri":"attachment:{index}","blob":"{data}"}}}}"#
        ),
    }
}
