//! Schemas that are known only at run time.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

use bespeak_syntax::OrBug;
use serde::{Deserialize, Deserializer, de};

use super::code::Code;
use super::document::{Document, Json};
#[cfg(feature = "std")]
use super::rendered::Rendered;
use super::view::Link;
use super::{Describe, Dialect, Kind, Presence, Rules, SchemaRef, Validation, parse, validate};
use crate::error::error;
use crate::{Error, Result};

/// A JSON Schema that is known only at run time. It serves as a return type, or as a tool's
/// parameters, exactly as a derived schema does.
///
/// Any JSON Schema from draft 4 on will do. The provider is sent what it can take of it, and the rest
/// goes into descriptions. A value is held to all of it, but for what [`unchecked`](Self::unchecked)
/// lists. A reference to another document is never fetched.
///
/// ```
/// use bespeak::schema::JsonSchema;
///
/// let parsed: JsonSchema = r#"{
///     "type": "object",
///     "properties": { "city": { "type": "string", "description": "Where to look" } },
///     "required": ["city"]
/// }"#.parse()?;
/// let built = JsonSchema::object().with_field::<String>("city", "Where to look");
/// assert_eq!(parsed.to_string(), built.to_string());
/// # Ok::<(), bespeak::Error>(())
/// ```
#[derive(Clone)]
pub struct JsonSchema {
    /// The root is the first.
    pub(super) nodes: Vec<Node>,
    /// The node that is the root when the schema is a tool's parameters.
    pub(super) parameters: usize,
    /// Whether a condition decides which keys an object has. The strict form would demand them all.
    pub(super) has_conditions: bool,
    /// `None` for a schema that was built, whose nodes say it all.
    pub(super) validation: Option<Validation>,
    #[cfg(feature = "std")]
    pub(super) rendered: Rendered,
}

#[derive(Clone)]
pub(super) struct Node {
    pub(super) kind: Kind,
    /// Set on the root and on whatever a `$ref` points to.
    pub(super) name: String,
    pub(super) description: String,
    pub(super) members: Vec<Member>,
    pub(super) min: String,
    pub(super) max: String,
    /// All rules but the two above, which must be owned.
    pub(super) other_rules: Rules<'static>,
    /// The derived schema that this node stands for.
    pub(super) derived: Option<&'static super::Schema>,
    /// Reached from here, so that only programs with run-time schemas link the code of every kind.
    pub(super) code: fn(Kind) -> Code,
}

#[derive(Clone)]
pub(super) struct Member {
    pub(super) name: String,
    pub(super) presence: Presence,
    pub(super) node: usize,
}

impl Node {
    pub(super) fn new(kind: Kind) -> Self {
        Self {
            kind,
            name: String::new(),
            description: String::new(),
            members: Vec::new(),
            min: String::new(),
            max: String::new(),
            other_rules: Rules::NONE,
            derived: None,
            code: Code::of,
        }
    }

    pub(super) fn rules(&self) -> Rules<'_> {
        match (&*self.min, &*self.max) {
            ("", "") => self.other_rules,
            (min, max) => self.other_rules.min(min).max(max),
        }
    }

    pub(super) fn tighten_range(&mut self, added: &Rules<'_>) {
        let mut all = self.rules();
        all.tighten(added);
        let excluded = (all.min_excluded, all.max_excluded);
        (self.min, self.max) = (all.min.into(), all.max.into());
        (self.other_rules.min_excluded, self.other_rules.max_excluded) = excluded;
    }

    pub(super) fn add(&mut self, name: &str, presence: Presence, node: usize) {
        self.members.push(Member {
            name: name.into(),
            presence,
            node,
        });
    }
}

impl JsonSchema {
    /// An object with no fields yet.
    pub fn object() -> Self {
        Self::from_nodes(alloc::vec![Node::new(Kind::Object { closed: false })])
    }

    /// The keywords that a value is not held to, as JSON Pointers into the schema: references to other
    /// documents, unknown formats, patterns with lookaround and the like. Whoever gets the value must
    /// check these, if they matter.
    ///
    /// ```
    /// use bespeak::schema::JsonSchema;
    ///
    /// let schema: JsonSchema = r#"{
    ///     "properties": { "to": { "type": "string", "format": "email", "maxLength": 80 } }
    /// }"#.parse()?;
    /// assert_eq!(schema.unchecked(), ["#/properties/to/format"]);
    /// # Ok::<(), bespeak::Error>(())
    /// ```
    pub fn unchecked(&self) -> Vec<String> {
        let validation = self.validation.as_ref();
        validation.map_or(Vec::new(), |validation| {
            validate::unchecked(&validation.document)
        })
    }

    /// Adds a field of type `T` to an [`object`](Self::object). It is required unless `T` is an
    /// `Option`.
    ///
    /// # Panics
    ///
    /// If the schema is not that of an object.
    #[must_use]
    pub fn with_field<T: Describe>(self, name: &str, description: &str) -> Self {
        let node = Node {
            derived: Some(T::SCHEMA),
            ..Node::new(Kind::Wrapper)
        };
        self.with_node(name, description, node)
    }

    /// Adds a required field that is one of `values` to an [`object`](Self::object).
    ///
    /// # Panics
    ///
    /// If the schema is not that of an object.
    #[must_use]
    pub fn with_choice(
        self,
        name: &str,
        description: &str,
        values: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        let mut node = Node::new(Kind::Choice);
        for value in values {
            node.add(value.as_ref(), Presence::Natural, 0);
        }
        self.with_node(name, description, node)
    }

    pub(super) fn from_nodes(nodes: Vec<Node>) -> Self {
        Self {
            nodes,
            parameters: 0,
            has_conditions: false,
            validation: None,
            #[cfg(feature = "std")]
            rendered: Rendered::new(),
        }
    }

    pub(super) fn with_document(mut self, document: Document) -> Self {
        self.validation = Some(Validation::new(document));
        self
    }

    fn with_node(mut self, name: &str, description: &str, mut node: Node) -> Self {
        let index = self.nodes.len();
        if let Some(root) = self.nodes.first_mut() {
            assert!(
                matches!(root.kind, Kind::Object { .. }),
                "only an object's schema can have fields added"
            );
            root.members.retain(|member| member.name != name);
            root.add(name, Presence::Natural, index);
        }
        if let Some(validation) = &mut self.validation {
            validation.document.allow_field(name);
        }
        node.description = description.into();
        self.nodes.push(node);
        #[cfg(feature = "std")]
        self.rendered.clear();
        self
    }
}

impl<'a> From<&'a JsonSchema> for SchemaRef<'a> {
    fn from(schema: &'a JsonSchema) -> Self {
        let root = schema
            .nodes
            .first()
            .map(|root| Self(Link::Parsed(schema, root)));
        root.or_bug_use(Self::ANY)
    }
}

impl FromStr for JsonSchema {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let json = serde_json::from_str(text.trim_start_matches('\u{feff}'));
        parse::schema(json.map_err(not_json)?)
    }
}

/// Properties come in the order of the value's map, which by default is alphabetical.
impl TryFrom<&serde_json::Value> for JsonSchema {
    type Error = Error;

    fn try_from(value: &serde_json::Value) -> Result<Self> {
        parse::schema(Json::deserialize(value).map_err(not_json)?)
    }
}

fn not_json(cause: serde_json::Error) -> Error {
    error!(InvalidInput, "the schema is not JSON: {cause}")
}

impl<'de> Deserialize<'de> for JsonSchema {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parse::schema(Json::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

/// The schema as it is sent to a provider that takes all of JSON Schema.
impl fmt::Display for JsonSchema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        SchemaRef::from(self).json_schema(Dialect::new()).fmt(f)
    }
}

impl fmt::Debug for JsonSchema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
