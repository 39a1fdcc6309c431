//! The host and the port of a URL.

use bespeak_providers::transport::Url;

/// `None` if what follows the host is not a port. An IPv6 address loses its brackets.
pub(super) fn host_and_port(url: Url<'_>) -> Option<(&str, u16)> {
    let authority = url.authority();
    let (host, port) = match authority.bytes().rposition(|byte| byte == b':') {
        Some(colon) if !authority.ends_with(']') => {
            let port = authority.get(colon + 1..)?.parse().ok();
            (authority.get(..colon)?, port.filter(|&port| port != 0)?)
        }
        _ => (authority, if url.is_https() { 443 } else { 80 }),
    };
    let ipv6 = host
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'));
    Some((ipv6.unwrap_or(host), port))
}
