/// What a [`Model`](super::Model) is called, and what it can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Profile<'a> {
    provider: &'a str,
    name: &'a str,
    schema: SchemaSupport,
    schema_with_tools: bool,
}

/// What a model does with the schema of an answer, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum SchemaSupport {
    /// Nothing: the format is asked for in words.
    None,
    /// It constrains decoding, but the model never reads the schema. So it gets the words too.
    Grammar,
    /// The model reads the schema, and is held to it.
    Full,
}

impl<'a> Profile<'a> {
    /// A model that enforces no schema.
    pub const fn new(provider: &'a str, name: &'a str) -> Self {
        Self {
            provider,
            name,
            schema: SchemaSupport::None,
            schema_with_tools: false,
        }
    }

    /// Says what the model does with a schema.
    #[must_use]
    pub const fn with_schema(self, schema: SchemaSupport) -> Self {
        Self { schema, ..self }
    }

    /// Says whether the model can still call tools when a request has a schema.
    #[must_use]
    pub const fn with_schema_beside_tools(self, schema_with_tools: bool) -> Self {
        Self {
            schema_with_tools,
            ..self
        }
    }

    /// Who serves it, such as `openai`.
    pub const fn provider(self) -> &'a str {
        self.provider
    }

    /// The model's name.
    pub const fn name(self) -> &'a str {
        self.name
    }

    /// What the model does with a schema.
    pub const fn schema(self) -> SchemaSupport {
        self.schema
    }

    /// Whether the model can still call tools when a request has a schema.
    pub const fn schema_beside_tools(self) -> bool {
        self.schema_with_tools
    }
}
