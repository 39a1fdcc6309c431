//! Reading a connection string, without ever repeating what may be its password.

use std::error::Error as _;

use bespeak::{Error, ErrorKind, Result};
use tokio_postgres::Config;
use tokio_postgres::config::Host;

/// Also gives the search path, if that is all that the URL's `options` set. PgBouncer refuses
/// `options`, so it is then left out of the settings, to be set in each transaction instead.
pub(crate) fn parse(url: &str) -> Result<(Config, Option<String>)> {
    let config = parse_whole(url)?;
    let search_path = config.get_options().and_then(search_path_in);
    let (Some(search_path), Some((address, query))) = (search_path, url.rsplit_once('?')) else {
        return Ok((config, None));
    };
    let others = query.split('&').filter(|it| !it.starts_with("options="));
    let url = format!("{address}?{}", others.collect::<Vec<_>>().join("&"));
    Ok((parse_whole(&url)?, Some(search_path.into())))
}

fn search_path_in(options: &str) -> Option<&str> {
    let setting = options.strip_prefix("-c").or(options.strip_prefix("--"))?;
    let path = setting.trim().strip_prefix("search_path=")?;
    // A space starts another option, and a backslash escapes one.
    (!path.contains([' ', '\\'])).then_some(path)
}

fn parse_whole(url: &str) -> Result<Config> {
    // The driver would take the rest of such a password for the host.
    if url.contains("://") && url.matches('@').count() > 1 {
        return Err(invalid("write an `@` in the user or the password as `%40`"));
    }
    // Certificates are always verified, which the driver has no word for.
    let url = url
        .replace("sslmode=verify-full", "sslmode=require")
        .replace("sslmode=verify-ca", "sslmode=require");
    let config: Config = url.parse().map_err(|error| invalid(&explain(&error)))?;
    if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
        return Err(invalid("it names no host"));
    }
    Ok(config)
}

fn explain(error: &tokio_postgres::Error) -> String {
    let cause = error.source().map(ToString::to_string).unwrap_or_default();
    match cause.strip_prefix("unknown option ") {
        Some("`sslrootcert`") => "give `sslrootcert` to `PoolBuilder::root_certificates`".into(),
        Some("`sslcert`" | "`sslkey`") => {
            "give `sslcert` and `sslkey` to `PoolBuilder::client_certificate`".into()
        }
        Some(_) => "it has an unknown option".into(),
        None if cause.starts_with("invalid value for option") => cause,
        None => "it should look like postgres://user:password@host:5432/database".into(),
    }
}

fn invalid(problem: &str) -> Error {
    let message = format_args!("the PostgreSQL URL is not valid: {problem}");
    Error::new(ErrorKind::Config, message)
}

/// What errors call the server.
pub(crate) fn server_name(config: &Config) -> String {
    let host = match (config.get_hosts(), config.get_hostaddrs()) {
        ([Host::Tcp(name), ..], _) => name.clone(),
        (_, [address, ..]) => address.to_string(),
        _ => "a local socket".into(),
    };
    let port = config.get_ports().first().unwrap_or(&5432);
    format!("PostgreSQL at {host}:{port}")
}
