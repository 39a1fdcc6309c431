use core::fmt::{self, Display};

use crate::provider::{Provider, secret_in};

/// A request header. Its name and value are safe to put on the wire as they are.
#[derive(Clone, Copy)]
pub struct Header<'a> {
    name: &'a str,
    scheme: &'static str,
    value: &'a str,
    secret: Option<&'a str>,
}

impl<'a> Header<'a> {
    pub(crate) fn plain(name: &'a str, value: &'a str) -> Self {
        Header {
            name,
            scheme: "",
            value,
            secret: None,
        }
    }

    /// The provider's key, in the header that it was told to use or else in `usual`.
    pub(crate) fn key(provider: &'a Provider, usual: &'static str) -> Self {
        let name = match provider.key_header.as_str() {
            "" => usual,
            chosen => chosen,
        };
        let is_bearer = name.eq_ignore_ascii_case("authorization");
        Header {
            name,
            scheme: if is_bearer { "Bearer " } else { "" },
            value: provider.key(),
            secret: Some(provider.key()),
        }
    }

    pub(crate) fn none() -> Self {
        Self::plain("", "")
    }

    /// The header at `index`, of the format's and then the user's. One that is not sent is
    /// `Some(None)`.
    pub(super) fn at(provider: &'a Provider, index: usize) -> Option<Option<Self>> {
        let [key, version] = (provider.format.0.headers)(provider);
        let own = [
            Self::plain("content-type", "application/json"),
            key,
            version,
        ];
        let (header, position) = match own.get(index) {
            Some(header) if header.value.is_empty() => return Some(None),
            Some(header) => (*header, None),
            None => {
                let position = index - own.len();
                let (name, value) = provider.headers.at(position)?;
                let secret = secret_in(name, value);
                (
                    Header {
                        secret,
                        ..Self::plain(name, value)
                    },
                    Some(position),
                )
            }
        };
        let winner = provider.headers.find(header.name).map(|found| found.0);
        Some((winner == position).then_some(header))
    }

    /// The name.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The value.
    pub fn value(&self) -> impl Display + use<'a> {
        let (scheme, value) = (self.scheme, self.value);
        fmt::from_fn(move |f| {
            f.write_str(scheme)?;
            f.write_str(value)
        })
    }

    /// The bare key, if this header carries one. Keep it out of logs and recordings.
    pub fn secret(&self) -> Option<&'a str> {
        self.secret
    }
}

impl fmt::Debug for Header<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Header")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
