//! Keys and URLs from environment variables.

use std::env::{self, VarError};

use bespeak::Result;

use crate::{Provider, config_error};

/// Sets a provider's key and base URL from its usual variables, where those are set and not empty.
///
/// ```no_run
/// use bespeak_ureq::{Client, Provider, from_env};
///
/// let qwen = from_env(Provider::dashscope())?.with_body_field("enable_thinking", "false");
/// let model = Client::new().model_of(qwen, "qwen-plus")?;
/// # Ok::<(), bespeak::Error>(())
/// ```
pub fn from_env(mut provider: Provider) -> Result<Provider> {
    if let Some((name, mut url)) = first_set(provider.base_url_variables())? {
        match name {
            "OLLAMA_HOST" => url = ollama_url(&url),
            "AWS_REGION" | "AWS_DEFAULT_REGION" => url = bedrock_url(name, &url)?,
            _ => {}
        }
        let alone = Provider::openai_compatible(url.clone());
        if alone.check().is_err() {
            return Err(config_error(format_args!(
                "{name} must be http(s)://host/path, with no user, query or space"
            )));
        }
        provider = provider.with_base_url(url);
    }
    if let Some((_, key)) = first_set(provider.key_variables())? {
        provider = provider.with_key(key);
    }
    Ok(provider)
}

/// The name and the value of the first variable that has one.
pub(crate) fn first_set(names: &[&'static str]) -> Result<Option<(&'static str, String)>> {
    for &name in names {
        match env::var(name) {
            Ok(value) if value.trim().is_empty() => {}
            Ok(value) => return Ok(Some((name, value.trim().to_owned()))),
            Err(VarError::NotPresent) => {}
            Err(VarError::NotUnicode(_)) => {
                return Err(config_error(format_args!("{name} is not valid Unicode")));
            }
        }
    }
    Ok(None)
}

fn bedrock_url(variable: &str, region: &str) -> Result<String> {
    // Anything else could send the key to another host.
    if !region
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    {
        return Err(config_error(format_args!(
            "{variable} must be a region, such as us-east-1"
        )));
    }
    Ok(format!("https://bedrock-runtime.{region}.amazonaws.com"))
}

/// Ollama's variable also tells its server where to listen, so any part of a URL may be missing.
fn ollama_url(host: &str) -> String {
    if host.contains("://") {
        return host.to_owned();
    }
    let (authority, path) = host.split_at(host.find('/').unwrap_or(host.len()));
    let (host, port) = match authority.rsplit_once(':') {
        Some((host, port)) if !port.ends_with(']') => (host, port),
        _ => (authority, "11434"),
    };
    let host = match host {
        "" | "0.0.0.0" => "127.0.0.1",
        "[::]" => "[::1]",
        host => host,
    };
    format!("http://{host}:{port}{path}")
}
