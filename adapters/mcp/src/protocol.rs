//! What both sides know: the revisions, the error codes, and the shape of a JSON-RPC message.

use bespeak::tool::Hints;

use crate::json::Json;

/// The revision without a handshake.
pub(crate) const STATELESS: &str = "2026-07-28";
/// The revisions that open with `initialize`, the newest first.
pub(crate) const HANDSHAKE: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

pub(crate) const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub(crate) const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";

pub(crate) const PARSE_ERROR: i32 = -32700;
pub(crate) const INVALID_REQUEST: i32 = -32600;
pub(crate) const METHOD_NOT_FOUND: i32 = -32601;
pub(crate) const INVALID_PARAMS: i32 = -32602;
pub(crate) const HEADER_MISMATCH: i32 = -32020;
pub(crate) const UNSUPPORTED_VERSION: i32 = -32022;

/// The default limit on one message, in either direction.
#[cfg(feature = "std")]
pub(crate) const MESSAGE_BYTES: usize = 16 << 20;

/// One of a tool's annotations.
pub(crate) struct Hint {
    pub(crate) key: &'static str,
    pub(crate) get: fn(Hints) -> Option<bool>,
    #[cfg(feature = "client")]
    pub(crate) set: fn(Hints, bool) -> Hints,
}

pub(crate) const HINTS: [Hint; 4] = [
    Hint {
        key: "readOnlyHint",
        get: Hints::read_only,
        #[cfg(feature = "client")]
        set: Hints::with_read_only,
    },
    Hint {
        key: "destructiveHint",
        get: Hints::destructive,
        #[cfg(feature = "client")]
        set: Hints::with_destructive,
    },
    Hint {
        key: "idempotentHint",
        get: Hints::idempotent,
        #[cfg(feature = "client")]
        set: Hints::with_idempotent,
    },
    Hint {
        key: "openWorldHint",
        get: Hints::open_world,
        #[cfg(feature = "client")]
        set: Hints::with_open_world,
    },
];

/// The handshake revision that `version` names.
pub(crate) fn handshake_revision(version: Json<'_>) -> Option<&'static str> {
    HANDSHAKE.into_iter().find(|known| version.is(known))
}

#[derive(Clone, Copy)]
pub(crate) enum Message<'a> {
    Request(Request<'a>),
    #[cfg_attr(
        not(feature = "std"),
        expect(dead_code, reason = "nothing can be cancelled")
    )]
    Notification {
        method: Json<'a>,
        params: Json<'a>,
    },
    /// The id is null if the peer could not tell which request it was.
    #[cfg_attr(
        not(feature = "client"),
        expect(dead_code, reason = "a server asks nothing")
    )]
    Response {
        id: Json<'a>,
        outcome: Result<Json<'a>, Json<'a>>,
    },
    /// The id is null unless there is a usable one.
    Invalid {
        id: Json<'a>,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) id: Json<'a>,
    pub(crate) method: Json<'a>,
    pub(crate) params: Json<'a>,
}

impl<'a> Message<'a> {
    pub(crate) fn of(json: Json<'a>) -> Self {
        const KEYS: [&str; 6] = ["jsonrpc", "id", "method", "params", "result", "error"];
        let mut found = [None; KEYS.len()];
        for (name, value) in json.members() {
            let slot = found.iter_mut().zip(KEYS).find(|(_, key)| name.is(key));
            if let Some((slot, _)) = slot {
                slot.get_or_insert(value);
            }
        }
        let [version, sent_id, method, params, result, error] = found;
        let id = sent_id.filter(|&id| is_token(id)).unwrap_or(Json::NULL);
        let params = params.unwrap_or(Json::NULL);
        let response = |outcome| Self::Response { id, outcome };
        match (method, result, error.filter(|error| !error.is_null())) {
            _ if !version.is_some_and(|version| version.is("2.0")) => Self::Invalid { id },
            (Some(method), ..) if method.chars().is_none() => Self::Invalid { id },
            (Some(method), ..) if sent_id.is_none() => Self::Notification { method, params },
            (Some(method), ..) if !id.is_null() => Self::Request(Request { id, method, params }),
            (None, _, Some(error)) => response(Err(error)),
            (None, Some(result), None) => response(Ok(result)),
            _ => Self::Invalid { id },
        }
    }
}

/// Whether `json` can be a request's id or a progress token.
pub(crate) fn is_token(json: Json<'_>) -> bool {
    json.is_number() || json.chars().is_some()
}
