//! Which proxy, if any, a request takes.
//!
//! ureq's own reading of the environment uses one proxy for both schemes, skips one that it cannot
//! parse, and matches no subdomains. This follows curl, and also never proxies this machine.

use std::net::IpAddr;

use bespeak::Result;
use ureq::http::Uri;
use ureq::{Proxy, ProxyProtocol};

use super::dial::Dialer;
use super::request::{authority, has_valid_port, needs_tls};
use crate::config_error;
use crate::environment::first_set;

/// A bad variable fails only the requests that would have used it, so its message is kept.
type Choice<T> = Option<Result<T, String>>;

#[derive(Default)]
pub(crate) struct Proxies {
    http: Choice<Proxy>,
    https: Choice<Proxy>,
    /// The hosts that are reached directly, in the syntax of `NO_PROXY`.
    exempt: String,
}

impl Proxies {
    pub(crate) fn only(url: &str) -> Result<Self> {
        let proxy = parse("the proxy", url)?;
        Ok(Self {
            http: Some(Ok(proxy.clone())),
            https: Some(Ok(proxy)),
            exempt: String::new(),
        })
    }

    pub(super) fn from_env() -> Self {
        let choose = |lower, upper| {
            let found = first_set(&[lower, upper, "all_proxy", "ALL_PROXY"]).transpose()?;
            let proxy = found.and_then(|(name, url)| parse(name, &url));
            Some(proxy.map_err(|error| error.to_string()))
        };
        let listed = first_set(&["no_proxy", "NO_PROXY"]).ok().flatten();
        let listed = listed.map(|(_, list)| list).unwrap_or_default();
        Self {
            http: choose("http_proxy", "HTTP_PROXY"),
            https: choose("https_proxy", "HTTPS_PROXY"),
            exempt: format!("localhost,127.0.0.0/8,0.0.0.0,::1,{listed}"),
        }
    }
}

/// The message quotes no URL, since that may hold a password.
fn parse(name: &str, url: &str) -> Result<Proxy> {
    match Proxy::new(url) {
        Ok(proxy) if proxy.protocol() == ProxyProtocol::Https && !cfg!(feature = "tls") => {
            Err(needs_tls("an https proxy"))
        }
        Ok(proxy) if has_valid_port(proxy.uri()) => Ok(proxy),
        _ => Err(config_error(format_args!(
            "{name} is not a URL such as http://host:3128 or socks5h://host:1080"
        ))),
    }
}

pub(super) struct Routes {
    direct: Dialer,
    http: Choice<Dialer>,
    https: Choice<Dialer>,
    exempt: String,
}

impl Routes {
    pub(super) fn new(proxies: Proxies, dialer: &dyn Fn(Option<Proxy>) -> Dialer) -> Self {
        let through = |choice: Choice<Proxy>| Some(choice?.map(|proxy| dialer(Some(proxy))));
        Self {
            direct: dialer(None),
            http: through(proxies.http),
            https: through(proxies.https),
            exempt: proxies.exempt,
        }
    }

    pub(super) fn dialer(&self, url: &Uri) -> Result<&Dialer> {
        let is_https = url.scheme_str() == Some("https");
        let choice = if is_https { &self.https } else { &self.http };
        match choice {
            Some(choice) if !is_exempt(authority(url), &self.exempt) => {
                choice.as_ref().map_err(config_error)
            }
            _ => Ok(&self.direct),
        }
    }
}

fn is_exempt(authority: &str, list: &str) -> bool {
    let (host, port) = split_port(authority);
    let address = host.parse::<IpAddr>().ok();
    let mut entries = list.split([',', ' ']).filter(|entry| !entry.is_empty());
    entries.any(|entry| {
        let (pattern, only_port) = split_port(entry);
        let matches = match address {
            Some(address) => is_in_network(address, pattern),
            None => is_in_domain(host, pattern),
        };
        entry == "*" || matches && (only_port.is_none() || only_port == port)
    })
}

fn split_port(authority: &str) -> (&str, Option<&str>) {
    let bracketed = authority.strip_prefix('[');
    if let Some((host, rest)) = bracketed.and_then(|rest| rest.split_once(']')) {
        return (host, rest.strip_prefix(':'));
    }
    match authority.split_once(':') {
        Some((host, port)) if !port.contains(':') => (host, Some(port)),
        _ => (authority, None),
    }
}

fn is_in_domain(host: &str, domain: &str) -> bool {
    let mut labels = host.trim_end_matches('.').rsplit('.');
    let mut wanted = domain.trim_start_matches('*').trim_matches('.').rsplit('.');
    wanted.all(|wanted| (labels.next()).is_some_and(|label| label.eq_ignore_ascii_case(wanted)))
}

fn is_in_network(address: IpAddr, network: &str) -> bool {
    let (base, length) = network.split_once('/').unwrap_or((network, "128"));
    let shared_bits = match (address, base.parse()) {
        (address, Ok(base)) if address == base => return true,
        (IpAddr::V4(a), Ok(IpAddr::V4(b))) => (a.to_bits() ^ b.to_bits()).leading_zeros(),
        (IpAddr::V6(a), Ok(IpAddr::V6(b))) => (a.to_bits() ^ b.to_bits()).leading_zeros(),
        _ => return false,
    };
    length.parse().is_ok_and(|length| shared_bits >= length)
}

#[cfg(test)]
mod tests {
    use super::is_exempt;

    #[test]
    fn no_proxy_lists_domains_networks_and_ports() {
        for (authority, list, expected) in [
            ("api.example.com", "example.com", true),
            ("API.example.com:443", "other.test, .example.com", true),
            ("example.com.", "*.example.com", true),
            ("badexample.com", "example.com", false),
            ("example.com", "api.example.com", false),
            ("example.com", ",, .", false),
            ("example.com:8080", "example.com:8080", true),
            ("example.com:8081", "example.com:8080", false),
            ("example.com", "*", true),
            ("192.0.2.77:80", "192.0.2.0/24", true),
            ("192.0.3.77", "192.0.2.0/24", false),
            ("192.0.2.77", "192.0.2.76", false),
            ("192.0.2.77", "2.77", false),
            ("[2001:db8::7]:80", "2001:db8::/32", true),
            ("[2001:db8::7]", "[2001:db8::7]", true),
            ("[2001:db9::7]", "2001:db8::/32", false),
        ] {
            assert_eq!(
                is_exempt(authority, list),
                expected,
                "{authority} in {list}"
            );
        }
    }
}
