//! The documents and data that a server offers.

use std::prelude::rust_2024::*;

use bespeak::json::quote;
use bespeak::{ErrorKind, Result};

use super::link::Question;
use super::{Client, content};
use crate::json::Json;

impl Client {
    /// The resources that the server lists.
    pub fn resources(&self) -> Result<Vec<Resource>> {
        self.list("resources/list", "resources", |json| {
            Resource::of(json, "uri").or_else(|| self.leave_out("resource", "uri"))
        })
    }

    /// The families of resources that the server has. The URI of each is a template, such as
    /// `file:///{path}`.
    pub fn resource_templates(&self) -> Result<Vec<Resource>> {
        let read = |json: Json<'_>| {
            Resource::of(json, "uriTemplate").or_else(|| self.leave_out("resource", "uriTemplate"))
        };
        self.list("resources/templates/list", "resourceTemplates", read)
    }

    /// What is at `uri`. A folder may have several contents.
    pub fn read(&self, uri: &str) -> Result<Vec<ResourceContents>> {
        let params = format!(r#""uri":{}"#, quote(uri));
        let result = self.fetch(Question::new("resources/read", &params).about(uri))?;
        let list = Some(result.view().get("contents")).filter(|list| list.is_array());
        let contents = list.and_then(|list| {
            list.items()
                .map(|json| ResourceContents::of(json, uri))
                .collect()
        });
        contents.ok_or_else(|| {
            let what = "answered `resources/read` with neither text nor base64";
            self.settings().error(ErrorKind::Malformed, what)
        })
    }
}

/// Something that can be [read](Client::read).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    uri: String,
    name: Option<String>,
    description: Option<String>,
    mime_type: Option<String>,
}

impl Resource {
    fn of(json: Json<'_>, uri_key: &str) -> Option<Self> {
        Some(Self {
            uri: json.get(uri_key).string()?,
            name: json.get("name").string(),
            description: json.get("description").string(),
            mime_type: json.get("mimeType").string(),
        })
    }

    /// Where it is, in the server's own terms.
    pub fn uri(&self) -> &str {
        &self.uri
    }

    /// Its name, or else its URI.
    pub fn name(&self) -> &str {
        self.name.as_ref().unwrap_or(&self.uri)
    }

    /// What it is.
    pub fn description(&self) -> Option<&str> {
        self.description.as_deref()
    }

    /// The MIME type, if the server knows it.
    pub fn mime_type(&self) -> Option<&str> {
        self.mime_type.as_deref()
    }
}

/// What a resource holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResourceContents {
    uri: String,
    mime_type: Option<String>,
    data: Data,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Data {
    Text(String),
    Bytes(Vec<u8>),
}

impl ResourceContents {
    fn of(json: Json<'_>, asked_uri: &str) -> Option<Self> {
        let text = json.get("text").string().map(Data::Text);
        Some(Self {
            uri: json.get("uri").string().unwrap_or_else(|| asked_uri.into()),
            mime_type: json.get("mimeType").string(),
            data: text.or_else(|| content::decode(json.get("blob")).map(Data::Bytes))?,
        })
    }

    /// Where this part is.
    pub fn uri(&self) -> &str {
        &self.uri
    }

    /// The MIME type, if the server knows it.
    pub fn mime_type(&self) -> Option<&str> {
        self.mime_type.as_deref()
    }

    /// The text, if the server sent it as text.
    pub fn text(&self) -> Option<&str> {
        match &self.data {
            Data::Text(text) => Some(text),
            Data::Bytes(_) => None,
        }
    }

    /// The bytes, which for a text are its UTF-8.
    pub fn bytes(&self) -> &[u8] {
        match &self.data {
            Data::Text(text) => text.as_bytes(),
            Data::Bytes(bytes) => bytes,
        }
    }
}
