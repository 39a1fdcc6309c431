//! From a message to its method, in whichever revision the client speaks.
//!
//! Each request shows its own era, so the handshake is answered and then forgotten.

use core::fmt::{self, Display};

use bespeak::Result;
use bespeak::json::quote;
use bespeak::tool::Tools;

use super::fault::{Fault, Revisions};
use super::output::Output;
use super::tools::Workspace;
use super::{Request, Settings, Sink};
use crate::json::Json;
use crate::protocol::{self, CAPABILITIES_KEY, HANDSHAKE, Message, STATELESS, VERSION_KEY};

pub(super) struct Exchange<'a> {
    pub(super) settings: &'a Settings,
    pub(super) tools: &'a dyn Tools,
    pub(super) workspace: Workspace<'a>,
    pub(super) request: Request<'a>,
    pub(super) output: Output<'a>,
}

/// A request whose revision has been checked.
#[derive(Clone, Copy)]
pub(super) struct Asked<'a> {
    pub(super) id: Json<'a>,
    pub(super) params: Json<'a>,
    pub(super) is_stateless: bool,
}

impl Asked<'_> {
    /// What a stateless result ends with if it could be cached. A toolbox may change at any time, and
    /// may depend on the context.
    pub(super) fn caching(self) -> &'static str {
        if self.is_stateless {
            r#","ttlMs":0,"cacheScope":"private""#
        } else {
            ""
        }
    }
}

impl<'a> Exchange<'a> {
    pub(super) fn new(
        settings: &'a Settings,
        tools: &'a dyn Tools,
        workspace: Workspace<'a>,
        request: Request<'a>,
        sink: &'a mut dyn Sink,
    ) -> Self {
        Self {
            settings,
            tools,
            workspace,
            request,
            output: Output::new(sink, request.head.is_some()),
        }
    }

    pub(super) fn run(mut self) -> Result<()> {
        let written = self.answer_body();
        self.output.finish(written)
    }

    fn answer_body(&mut self) -> fmt::Result {
        let Request { head, body, .. } = self.request;
        match head.map(|head| (head.checks.admit)(&head)) {
            Some(Err(fault)) => return self.output.fault(Json::NULL, fault),
            None if body.trim_ascii().is_empty() => return Ok(()),
            _ => {}
        }
        let text = str::from_utf8(body).ok();
        let Some(json) = text.and_then(|text| Json::parse(text, self.settings.max_depth())) else {
            return self.output.fault(Json::NULL, Fault::NOT_JSON);
        };
        self.output.is_batch = json.items().next().is_some();
        match self.output.is_batch {
            true => json
                .items()
                .try_for_each(|message| self.answer_message(message)),
            false => self.answer_message(json),
        }
    }

    fn answer_message(&mut self, json: Json<'a>) -> fmt::Result {
        let request = match Message::of(json) {
            Message::Request(request) => request,
            Message::Invalid { id } => return self.output.fault(id, Fault::NOT_A_REQUEST),
            Message::Notification { .. } | Message::Response { .. } => return Ok(()),
        };
        let protocol::Request { id, method, params } = request;
        let is_stateless = match self.is_stateless(request) {
            Ok(is_stateless) => is_stateless,
            Err(fault) => return self.output.fault(id, fault),
        };
        let asked = Asked {
            id,
            params,
            is_stateless,
        };
        match is_stateless {
            _ if method.is("tools/call") => self.call_tool(asked),
            _ if method.is("tools/list") => self.list_tools(asked),
            true if method.is("server/discover") => self.discover(asked),
            false if method.is("initialize") => self.initialize(asked),
            false if method.is("ping") => self.result(asked, format_args!("")),
            _ => self
                .output
                .fault(id, Fault::unknown_method(method, is_stateless)),
        }
    }

    /// Which era `request` is of, if it keeps that era's rules.
    fn is_stateless(&self, request: protocol::Request<'a>) -> Result<bool, Fault<'a>> {
        let meta = request.params.get("_meta");
        let version = meta.get(VERSION_KEY);
        let is_stateless = match version.is_null() {
            true => request.method.is("server/discover"),
            false => protocol::handshake_revision(version).is_none(),
        };
        if is_stateless && (version.chars().is_none() || !meta.get(CAPABILITIES_KEY).is_object()) {
            return Err(Fault::NO_META);
        }
        if let Some(head) = &self.request.head {
            (head.checks.compare)(head, request, is_stateless.then_some(version))?;
        }
        match is_stateless && !version.is(STATELESS) {
            true => Err(Fault::unsupported_version(version)),
            false => Ok(is_stateless),
        }
    }

    fn discover(&mut self, asked: Asked<'_>) -> fmt::Result {
        let (offer, caching) = (offer(self.settings), asked.caching());
        self.result(
            asked,
            format_args!(r#""supportedVersions":{Revisions},{offer}{caching}"#),
        )
    }

    fn initialize(&mut self, asked: Asked<'_>) -> fmt::Result {
        let version = protocol::handshake_revision(asked.params.get("protocolVersion"));
        let version = version.unwrap_or(HANDSHAKE[0]);
        let (offer, identity) = (offer(self.settings), identity(self.settings));
        self.result(
            asked,
            format_args!(r#""protocolVersion":"{version}",{offer},"serverInfo":{identity}"#),
        )
    }

    pub(super) fn result(&mut self, asked: Asked<'_>, members: fmt::Arguments<'_>) -> fmt::Result {
        write_result(&mut self.output, self.settings, asked, members)
    }
}

pub(super) fn write_result(
    output: &mut Output<'_>,
    settings: &Settings,
    asked: Asked<'_>,
    members: fmt::Arguments<'_>,
) -> fmt::Result {
    if !asked.is_stateless {
        return output.result(asked.id, members);
    }
    let meta = format_args!(
        r#"{{"io.modelcontextprotocol/serverInfo":{}}}"#,
        identity(settings)
    );
    output.result(
        asked.id,
        format_args!(r#""resultType":"complete",{members},"_meta":{meta}"#),
    )
}

fn offer(settings: &Settings) -> impl Display {
    fmt::from_fn(|f| {
        f.write_str(r#""capabilities":{"tools":{}}"#)?;
        match &settings.instructions {
            Some(text) => write!(f, r#","instructions":{}"#, quote(text.as_str())),
            None => Ok(()),
        }
    })
}

fn identity(settings: &Settings) -> impl Display {
    let (name, version) = (
        quote(settings.name.as_str()),
        quote(settings.version.as_str()),
    );
    fmt::from_fn(move |f| write!(f, r#"{{"name":{name},"version":{version}}}"#))
}
