use core::fmt;

use bespeak::model::{Call, Model, Profile, SchemaSupport};
use bespeak::{Label, Result};

use crate::adapt::Learned;
use crate::chat::Target;
use crate::format::Heeded;
use crate::transport::{PollTransport, Polled, Transport};
use crate::{Capability, Provider};

/// A provider's chat model, reached through a [`Transport`].
///
/// It fits each request to [what the model can do](Capability). If the provider refuses one and says
/// why, it adapts and sends it again. With `std`, it and its clones remember that.
///
/// Over a [`Polled`] transport it never waits.
#[derive(Clone)]
pub struct ChatModel<T> {
    transport: T,
    provider: Provider,
    name: Label,
    learned: Learned,
}

impl<T> ChatModel<T> {
    /// The model that `provider` calls `name`.
    pub fn new(transport: T, provider: Provider, name: impl Into<Label>) -> Self {
        ChatModel {
            transport,
            provider,
            name: name.into(),
            learned: Learned::new(),
        }
    }

    /// Changes the provider's settings, and forgets what was learned under the old ones.
    #[must_use]
    pub fn map_provider(mut self, change: impl FnOnce(Provider) -> Provider) -> Self {
        self.provider = change(self.provider);
        self.learned = Learned::new();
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

    /// Whether the model has a `capability`, as far as is known by now.
    pub fn supports(&self, capability: Capability) -> bool {
        let name = self
            .provider
            .chat_deployment()
            .unwrap_or(self.name.as_str());
        let known = self.provider.capabilities(name, self.learned.recall(name));
        known.has(capability)
    }

    fn target<'a>(&'a self, transport: &'a dyn Transport) -> Target<'a> {
        Target {
            transport,
            provider: &self.provider,
            default_model: self.name.as_str(),
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for ChatModel<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ChatModel")
            .field("transport", &self.transport)
            .field("provider", &self.provider)
            .field("name", &self.name)
            .finish()
    }
}

impl<T: Transport> Model for ChatModel<T> {
    fn chat(&self, call: &mut Call<'_>) -> Result<()> {
        (self.target(&self.transport)).chat(&self.learned, &mut None, call)
    }

    fn profile(&self) -> Profile<'_> {
        profile(&self.provider, self.name.as_str())
    }
}

impl<T: PollTransport> Model for ChatModel<Polled<T>> {
    fn chat(&self, call: &mut Call<'_>) -> Result<()> {
        self.transport.poll(call, |transport, attempts, call| {
            self.target(transport).chat(&self.learned, attempts, call)
        })
    }

    fn profile(&self) -> Profile<'_> {
        profile(&self.provider, self.name.as_str())
    }
}

pub(crate) fn profile<'a>(provider: &Provider, model: &'a str) -> Profile<'a> {
    let preset = provider.preset;
    let is_heeded = match provider.format.0.schemas {
        Heeded::Everywhere => true,
        Heeded::ByVendors => preset.schemas == SchemaSupport::Full,
        Heeded::AtHome => !provider.quirks.is_format_borrowed,
    };
    let schemas = match provider.quirks.enforced_schemas.unwrap_or(is_heeded) {
        true => preset.schemas,
        false => SchemaSupport::None,
    };
    Profile::new(provider.name(), model)
        .with_schema(schemas)
        .with_schema_beside_tools(preset.schema_beside_tools && schemas != SchemaSupport::None)
}
