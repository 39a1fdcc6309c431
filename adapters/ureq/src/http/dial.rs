//! Making a connection with ureq's connectors: the name lookup, the proxy, TCP and TLS.

use std::net::ToSocketAddrs;
use std::sync::Arc;

use ureq::config::{AutoHeaderValue, Config};
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::time::Instant;
use ureq::unversioned::transport::{ConnectProxyConnector, SocksConnector, TcpConnector};
use ureq::unversioned::transport::{ConnectionDetails, Connector, NextTimeout, Transport};
use ureq::{Error, Proxy};

use super::Settings;
use super::interrupt::{self, Socket};

type Connect = dyn Fn(&ConnectionDetails<'_>) -> Result<Box<dyn Transport>, Error> + Send + Sync;

/// Connects by one route: directly, or through one proxy.
#[derive(Clone)]
pub(super) struct Dialer {
    config: Config,
    connect: Arc<Connect>,
}

impl Dialer {
    #[cfg_attr(not(feature = "tls"), expect(unused_variables))]
    pub(super) fn new(settings: &Settings, proxy: Option<Proxy>) -> Self {
        let config = Config::builder()
            .proxy(proxy)
            .user_agent(AutoHeaderValue::None);
        let steps =
            ().chain(SocksConnector::default())
                .chain(ConnectProxyConnector::default())
                .chain(TcpConnector::default());
        #[cfg(feature = "tls")]
        let (config, steps) = (
            config.tls_config(super::tls::config(settings.roots.clone())),
            steps.chain(ureq::unversioned::transport::RustlsConnector::default()),
        );
        Self {
            config: config.build(),
            connect: Arc::new(move |details| {
                let transport = steps.connect(details, None)?;
                Ok(Box::new(transport.ok_or(Error::ConnectionFailed)?))
            }),
        }
    }

    pub(super) fn proxy(&self) -> Option<&Proxy> {
        self.config.proxy()
    }

    /// Connects to the server of `url`. From then on `socket` can shut the connection down.
    pub(super) fn dial(
        &self,
        url: &Uri,
        socket: &Socket,
        timeout: NextTimeout,
    ) -> Result<Box<dyn Transport>, Error> {
        let (dialer, url, registrar) = (self.clone(), url.clone(), socket.clone());
        interrupt::connect(socket, timeout, move || {
            let (resolver, now) = (Lookup, Instant::now());
            let addrs = match dialer.proxy() {
                Some(proxy) if !proxy.resolve_target() => resolver.empty(),
                _ => resolver.resolve(&url, &dialer.config, timeout)?,
            };
            (dialer.connect)(&ConnectionDetails {
                uri: &url,
                addrs,
                config: &dialer.config,
                request_level: false,
                resolver: &resolver,
                now,
                timeout,
                current_time: Arc::new(Instant::now),
                // A tunnel makes its connection to the proxy with this.
                run_connector: Arc::clone(&dialer.connect),
                register_shutdown: Arc::new(move |handle| {
                    registrar.register(handle);
                    Ok(())
                }),
            })
        })
    }
}

/// The system's name lookup. It takes no timeout, since [`interrupt::connect`] stops waiting for it.
#[derive(Debug)]
struct Lookup;

impl Resolver for Lookup {
    fn resolve(&self, url: &Uri, _: &Config, _: NextTimeout) -> Result<ResolvedSocketAddrs, Error> {
        /// As many as ureq has room for.
        const MAX_ADDRESSES: usize = 16;
        let server = url.scheme().zip(url.authority());
        let server = server.and_then(|(scheme, host)| DefaultResolver::host_and_port(scheme, host));
        let found = server.ok_or(Error::HostNotFound)?.to_socket_addrs()?;
        let mut addresses = self.empty();
        for address in found.take(MAX_ADDRESSES) {
            addresses.push(address);
        }
        match addresses.is_empty() {
            true => Err(Error::HostNotFound),
            false => Ok(addresses),
        }
    }
}
