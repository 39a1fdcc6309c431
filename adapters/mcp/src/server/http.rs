//! What Streamable HTTP asks of a request's head.

use core::net::IpAddr;

use super::fault::Fault;
use super::output::EVENTS;
use crate::header;
use crate::json::Json;
use crate::protocol::{HANDSHAKE, HEADER_MISMATCH, INVALID_REQUEST, Request, STATELESS};

const FORBIDDEN: Fault<'_> = Fault::new(403, INVALID_REQUEST, "This Origin is not allowed");
const ONLY_POST: Fault<'_> = Fault::new(405, INVALID_REQUEST, "Only POST is served");

#[derive(Clone, Copy)]
pub(super) struct Head<'a> {
    method: &'a str,
    headers: &'a [(&'a str, &'a [u8])],
    pub(super) origins: &'a [&'a str],
    pub(super) takes_events: bool,
    pub(super) checks: &'static Checks,
}

/// Reached only through a head, so that a firmware which serves lines does not link them.
pub(super) struct Checks {
    pub(super) admit: fn(&Head<'_>) -> Result<(), Fault<'static>>,
    pub(super) compare: Compare,
}

/// The last parameter is the version of a stateless request.
type Compare = fn(&Head<'_>, Request<'_>, Option<Json<'_>>) -> Result<(), Fault<'static>>;

impl<'a> Head<'a> {
    pub(super) fn new(method: &'a str, headers: &'a [(&'a str, &'a [u8])]) -> Self {
        let mut head = Self {
            method,
            headers,
            origins: &[],
            takes_events: false,
            checks: &Checks { admit, compare },
        };
        let mut accepted = head
            .all("accept")
            .flat_map(|value| value.split(|byte| b",;".contains(byte)));
        head.takes_events =
            accepted.any(|name| name.trim_ascii().eq_ignore_ascii_case(EVENTS.as_bytes()));
        head
    }

    /// A repeated header has no value, since a proxy may have gone by the other one.
    pub(super) fn only(self, name: &str) -> Option<&'a [u8]> {
        let mut values = self.all(name);
        values.next().filter(|_| values.next().is_none())
    }

    /// Checks the arguments that a run-time `schema` wants repeated in headers.
    #[cfg(feature = "std")]
    pub(super) fn compare_arguments(
        self,
        schema: Json<'_>,
        arguments: &str,
    ) -> Result<(), Fault<'static>> {
        // Clients leave out a tool whose marks are not valid, and send no headers for it.
        let Ok(mirror) = crate::mirror::Mirror::of(schema) else {
            return Ok(());
        };
        let agree = mirror.headers(arguments).all(|(name, value)| {
            let name = format!("mcp-param-{name}");
            let is_value =
                |sent, value| header::matches(sent, bespeak_syntax::json::Chars::bare(value));
            match &value {
                Some(value) => self.only(&name).is_some_and(|sent| is_value(sent, value)),
                None => self.all(&name).next().is_none(),
            }
        });
        let message = "An Mcp-Param header is missing, or differs from the body";
        agree
            .then_some(())
            .ok_or(Fault::new(400, HEADER_MISMATCH, message))
    }

    fn all(self, name: &str) -> impl Iterator<Item = &'a [u8]> {
        let named = self
            .headers
            .iter()
            .filter(move |header| header.0.eq_ignore_ascii_case(name));
        named.map(|header| header.1.trim_ascii())
    }

    fn allows(&self, origin: &[u8]) -> bool {
        let is_same =
            |allowed: &&str| origin.eq_ignore_ascii_case(allowed.trim_end_matches('/').as_bytes());
        self.origins.iter().any(is_same) || is_loopback(origin) == Some(true)
    }
}

fn admit(head: &Head<'_>) -> Result<(), Fault<'static>> {
    match head.all("origin").all(|origin| head.allows(origin)) {
        false => Err(FORBIDDEN),
        true if head.method != "POST" => Err(ONLY_POST),
        true => Ok(()),
    }
}

fn compare(
    head: &Head<'_>,
    request: Request<'_>,
    version: Option<Json<'_>>,
) -> Result<(), Fault<'static>> {
    let mismatch = |message| Err(Fault::new(400, HEADER_MISMATCH, message));
    let stated = head.only("mcp-protocol-version");
    let Some(version) = version else {
        return match stated {
            _ if request.method.is("initialize") => Ok(()),
            Some(stated) if stated == STATELESS.as_bytes() => Err(Fault::NO_META),
            Some(stated) if !HANDSHAKE.iter().any(|known| known.as_bytes() == stated) => {
                Err(Fault::new(
                    400,
                    INVALID_REQUEST,
                    "The MCP-Protocol-Version is not supported",
                ))
            }
            _ => Ok(()),
        };
    };
    let is_literally = |header: Option<&[u8]>, value: Json<'_>| {
        header
            .and_then(|header| str::from_utf8(header).ok())
            .is_some_and(|header| value.is(header))
    };
    if !is_literally(stated, version) {
        return mismatch("The MCP-Protocol-Version header is missing, or differs from the body");
    }
    if !is_literally(head.only("mcp-method"), request.method) {
        return mismatch("The Mcp-Method header is missing, or differs from the body");
    }
    let name = request
        .params
        .get("name")
        .chars()
        .filter(|_| request.method.is("tools/call"));
    match name.is_none_or(|name| {
        head.only("mcp-name")
            .is_some_and(|value| header::matches(value, name))
    }) {
        true => Ok(()),
        false => mismatch("The Mcp-Name header is missing, or differs from the body"),
    }
}

/// A page from elsewhere can reach a loopback port through its visitor's browser, but cannot hide its
/// origin.
fn is_loopback(origin: &[u8]) -> Option<bool> {
    let origin = str::from_utf8(origin).ok()?;
    let authority = origin
        .strip_prefix("http://")
        .or(origin.strip_prefix("https://"))?;
    let host = match authority.rsplit_once(':') {
        Some((host, port)) if port.parse::<u16>().is_ok() => host,
        _ => authority,
    };
    let address = host
        .trim_start_matches('[')
        .trim_end_matches(']')
        .parse::<IpAddr>();
    Some(
        host.eq_ignore_ascii_case("localhost")
            || address.is_ok_and(|address| address.is_loopback()),
    )
}
