use bespeak::model::{Call, Model, Profile, SchemaSupport};
use bespeak::{Label, Result};

use crate::Provider;
use crate::draft::Draft;
use crate::failure::Failure;
use crate::json::{Reader, Writer};
use crate::transport::{Exchange, Job, Transport, Url};

/// A provider's chat model, reached through a [`Transport`].
#[derive(Clone, Debug)]
pub struct ChatModel<T> {
    transport: T,
    provider: Provider,
    name: Label,
}

impl<T> ChatModel<T> {
    /// The model that `provider` calls `name`.
    pub fn new(transport: T, provider: Provider, name: impl Into<Label>) -> Self {
        ChatModel {
            transport,
            provider,
            name: name.into(),
        }
    }

    /// Changes the provider's settings.
    #[must_use]
    pub fn map_provider(mut self, change: impl FnOnce(Provider) -> Provider) -> Self {
        self.provider = change(self.provider);
        self
    }

    /// The provider.
    pub fn provider(&self) -> &Provider {
        &self.provider
    }

    /// The transport.
    pub fn transport(&self) -> &T {
        &self.transport
    }
}

impl<T: Transport> Model for ChatModel<T> {
    fn chat(&self, call: &mut Call<'_>) -> Result<()> {
        chat(&self.transport, &self.provider, self.name.as_str(), call)
    }

    fn profile(&self) -> Profile<'_> {
        profile(&self.provider, self.name.as_str())
    }
}

fn chat(
    transport: &dyn Transport,
    provider: &Provider,
    model: &str,
    call: &mut Call<'_>,
) -> Result<()> {
    let mut job = Chat {
        provider,
        model,
        call,
    };
    Exchange::run(transport, provider, &mut job)
}

fn profile<'a>(provider: &Provider, model: &'a str) -> Profile<'a> {
    let preset = provider.preset;
    // Local servers take a schema in the formats that they borrow, and then ignore it.
    let is_heeded = match provider.format.name() {
        "openai-chat" => true,
        "openai-responses" => preset.schemas == SchemaSupport::Full,
        _ => provider.format == preset.format,
    };
    let schemas = match provider.quirks.enforced_schemas.unwrap_or(is_heeded) {
        true => preset.schemas,
        false => SchemaSupport::None,
    };
    Profile::new(provider.name(), model)
        .with_schema(schemas)
        .with_schema_beside_tools(preset.schema_beside_tools && schemas != SchemaSupport::None)
}

struct Chat<'a, 'c> {
    provider: &'a Provider,
    model: &'a str,
    call: &'a mut Call<'c>,
}

impl Chat<'_, '_> {
    fn model(&self) -> &str {
        let chosen = self.call.request().parameters().model();
        chosen.unwrap_or(self.model)
    }
}

impl Job for Chat<'_, '_> {
    fn url(&self) -> Url<'_> {
        (self.provider.format.0.url)(self.provider, self.model(), self.is_streamed())
    }

    fn write(&self, out: &mut Writer<'_>) {
        let draft = Draft {
            request: self.call.request(),
            provider: self.provider,
            model: self.model(),
        };
        (self.provider.format.0.write)(out, &draft);
    }

    fn read(&mut self, json: &mut Reader<'_>, failure: &mut Failure<'_>) {
        (self.provider.format.0.read)(json, self.call, failure);
    }

    fn is_streamed(&self) -> bool {
        self.provider.format.0.can_stream && self.call.request().is_streamed()
    }

    fn has_delivered(&self) -> bool {
        self.call.has_delivered()
    }
}
