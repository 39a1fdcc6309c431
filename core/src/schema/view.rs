//! One way to look at constant and parsed schemas, so that one renderer and one reader serve both.

use super::code::Code;
#[cfg(feature = "alloc")]
use super::flattened;
use super::node::{CAN_FLATTEN, Member, Schema};
#[cfg(feature = "alloc")]
use super::runtime::{JsonSchema, Node};
use super::{Format, Kind, Presence, Rules, SchemaRef};
use crate::json::Decimal;

/// More wrappers than this in a row can only be a cycle.
pub(super) const MAX_WRAPPERS: usize = 64;

#[derive(Clone, Copy)]
pub(super) enum Link<'a> {
    Static(&'a Schema),
    /// With one variant chosen for each flattened enum in it: see [`flattened`].
    #[cfg(feature = "alloc")]
    Case(&'a Schema, usize),
    #[cfg(feature = "alloc")]
    Parsed(&'a JsonSchema, &'a Node),
}

/// A field, a variant, an item type or an allowed value.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub(crate) name: &'a str,
    pub(crate) description: &'a str,
    pub(crate) aliases: &'a [&'a str],
    pub(super) presence: Presence,
    pub(crate) schema: SchemaRef<'a>,
}

impl<'a> Field<'a> {
    #[inline(always)]
    pub(super) fn of(member: &Member) -> Self {
        Self {
            name: member.name,
            description: member.description,
            aliases: member.aliases,
            presence: member.presence,
            schema: SchemaRef::from_static((member.schema)()),
        }
    }

    #[cfg(feature = "alloc")]
    pub(super) fn unnamed(schema: SchemaRef<'a>) -> Self {
        Self {
            name: "",
            description: "",
            aliases: &[],
            presence: Presence::Natural,
            schema,
        }
    }

    #[inline(always)]
    pub(super) fn is_flattened(&self) -> bool {
        CAN_FLATTEN && self.presence == Presence::Flattened
    }

    pub(crate) fn is_required(&self) -> bool {
        match self.presence {
            Presence::Natural => !self.schema.view().nullable,
            presence => presence == Presence::Required,
        }
    }
}

/// A schema with its wrappers and optionals folded in.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    /// Never `Wrapper` or `Optional`.
    pub(crate) kind: Kind,
    pub(crate) nullable: bool,
    pub(crate) rules: Rules<'a>,
    pub(crate) description: &'a str,
    /// The innermost type with a name, by which recursion is noticed.
    pub(super) named: Option<SchemaRef<'a>>,
    node: SchemaRef<'a>,
}

impl<'a> SchemaRef<'a> {
    #[doc(hidden)]
    pub const fn from_static(schema: &'static Schema) -> Self {
        Self(Link::Static(schema))
    }

    /// The schema as a tool's parameters, where one that names no type stands for an object.
    pub(crate) const fn as_parameters(self) -> Self {
        #[cfg(feature = "alloc")]
        if let Link::Parsed(schema, _) = self.0 {
            let root = &schema.nodes.as_slice()[schema.parameters];
            return Self(Link::Parsed(schema, root));
        }
        self
    }

    #[cfg(feature = "alloc")]
    pub(super) fn run_time(self) -> Option<&'a JsonSchema> {
        match self.0 {
            Link::Parsed(schema, _) => Some(schema),
            _ => None,
        }
    }

    pub(crate) fn view(self) -> View<'a> {
        let mut view = View {
            kind: Kind::Null,
            nullable: false,
            rules: Rules::NONE,
            description: "",
            named: None,
            node: self,
        };
        for _ in 0..MAX_WRAPPERS {
            let kind = view.fold_in_node();
            if !matches!(kind, Kind::Wrapper | Kind::Optional) {
                view.kind = kind;
                break;
            }
            view.nullable |= kind == Kind::Optional;
            view.node = view.inner(0);
        }
        view
    }

    /// This runs before every reading, so it looks at the nodes directly.
    pub(super) fn is_plain(self, budget: &mut usize) -> bool {
        fn is_plain(schema: &Schema, depth: usize, budget: &mut usize) -> bool {
            *budget = budget.saturating_sub(1);
            let has_rules = schema
                .rules
                .is_some_and(|rules| rules.max_bytes == usize::MAX || rules.restriction.is_some());
            match schema.kind {
                _ if has_rules || depth == 0 || *budget == 0 => false,
                _ if schema.has_flattened_enum() => false,
                Kind::Text(format) => format == Format::Plain,
                // An enum checks its variants; a string with allowed values does not.
                Kind::Choice | Kind::Literal => schema.identity.is_some(),
                _ => (schema.members.iter())
                    .all(|member| is_plain((member.schema)(), depth - 1, budget)),
            }
        }
        match self.0 {
            Link::Static(schema) => is_plain(schema, 12, budget),
            #[cfg(feature = "alloc")]
            _ => false,
        }
    }

    pub(super) fn own_name(self) -> &'a str {
        match self.0 {
            Link::Static(schema) => schema.name,
            #[cfg(feature = "alloc")]
            Link::Case(..) => "",
            #[cfg(feature = "alloc")]
            Link::Parsed(_, node) => &node.name,
        }
    }

    /// Whether two named types are the same one.
    pub(super) fn is(self, other: Self) -> bool {
        match (self.0, other.0) {
            (Link::Static(a), Link::Static(b)) => {
                a.identity.map(|name| name()) == b.identity.map(|name| name())
            }
            #[cfg(feature = "alloc")]
            (Link::Parsed(_, a), Link::Parsed(_, b)) => core::ptr::eq(a, b),
            #[cfg(feature = "alloc")]
            _ => false,
        }
    }

    fn member(self, index: usize) -> Option<Field<'a>> {
        match self.0 {
            #[cfg(feature = "alloc")]
            Link::Static(schema) if schema.has_flattened_enum() => flattened::option(schema, index),
            Link::Static(schema) => schema.members.get(index).map(Field::of),
            #[cfg(feature = "alloc")]
            Link::Case(schema, case) => flattened::member(schema, case, index),
            #[cfg(feature = "alloc")]
            Link::Parsed(schema, node) => {
                if let (Some(derived), 0) = (node.derived, index) {
                    return Some(Field::unnamed(Self::from_static(derived)));
                }
                let member = node.members.get(index)?;
                let link = Link::Parsed(schema, schema.nodes.get(member.node)?);
                Some(Field {
                    name: &member.name,
                    presence: member.presence,
                    ..Field::unnamed(Self(link))
                })
            }
        }
    }
}

impl Schema {
    #[inline]
    fn has_flattened_enum(&self) -> bool {
        #[cfg(feature = "alloc")]
        return self.flattens && flattened::cases(self) > 0;
        #[cfg(not(feature = "alloc"))]
        return CAN_FLATTEN && self.flattens;
    }
}

impl<'a> View<'a> {
    fn fold_in_node(&mut self) -> Kind {
        let (kind, description, is_named) = match self.node.0 {
            Link::Static(schema) => {
                if let Some(rules) = schema.rules {
                    self.rules.tighten(rules);
                }
                let kind = if schema.has_flattened_enum() {
                    Kind::Union
                } else {
                    schema.kind
                };
                (kind, schema.description, schema.identity.is_some())
            }
            #[cfg(feature = "alloc")]
            Link::Case(schema, case) => (flattened::kind(schema, case), "", false),
            #[cfg(feature = "alloc")]
            Link::Parsed(_, node) => {
                self.rules.tighten(&node.rules());
                (node.kind, &*node.description, !node.name.is_empty())
            }
        };
        if self.description.is_empty() {
            self.description = description;
        }
        if is_named {
            self.named = Some(self.node);
        }
        kind
    }

    pub(crate) fn code(&self) -> Code {
        match self.node.0 {
            #[cfg(feature = "alloc")]
            Link::Static(schema) if schema.has_flattened_enum() => const { Code::of(Kind::Union) },
            Link::Static(schema) => schema.code,
            #[cfg(feature = "alloc")]
            Link::Case(schema, _) => schema.code,
            #[cfg(feature = "alloc")]
            Link::Parsed(_, node) => (node.code)(self.kind),
        }
    }

    pub(crate) fn name(&self) -> &'a str {
        self.named.map_or("", SchemaRef::own_name)
    }

    pub(crate) fn member(&self, index: usize) -> Option<Field<'a>> {
        self.node.member(index)
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = Field<'a>> + Clone + use<'a> {
        let node = self.node;
        (0..).map_while(move |index| node.member(index))
    }

    /// The schema of a member that the kind guarantees, such as a list's items.
    pub(crate) fn inner(&self, index: usize) -> SchemaRef<'a> {
        let null = SchemaRef::of::<()>();
        self.member(index).map_or(null, |member| member.schema)
    }

    /// An object's fields, with those of flattened objects in their place.
    pub(crate) fn fields(&self) -> Fields<'a> {
        Fields {
            object: self.node,
            member: 0,
            within: 0,
        }
    }

    /// The map that takes the keys that are no field of an object.
    #[inline]
    pub(crate) fn rest(&self) -> Option<SchemaRef<'a>> {
        if !CAN_FLATTEN {
            return None;
        }
        let flattened = self.members().filter(Field::is_flattened);
        flattened.map(|member| member.schema).find_map(|schema| {
            let inner = schema.view();
            if inner.kind == Kind::Map {
                Some(schema)
            } else {
                inner.rest()
            }
        })
    }

    /// The key under which this must stand to be the root of a JSON Schema.
    pub(crate) fn wrapper_key(&self) -> Option<&'static str> {
        match self.kind {
            Kind::Object { .. } | Kind::Map if !self.nullable => None,
            Kind::List { .. } => Some("values"),
            _ => Some("value"),
        }
    }

    /// Whether the model's words are the answer as they stand.
    pub(crate) fn is_free_text(&self) -> bool {
        self.kind == Kind::Text(Format::Plain) && !self.nullable && self.rules.restriction.is_none()
    }

    /// The first field of an object that must be one particular string: its key, and that string.
    pub(crate) fn tag(&self) -> Option<(&'a str, Field<'a>)> {
        let mut fields = self
            .fields()
            .take_while(|_| matches!(self.kind, Kind::Object { .. }));
        fields.find_map(|field| {
            let value = field.schema.view();
            let is_tag = value.kind == Kind::Choice && !value.nullable && value.member(1).is_none();
            Some((field.name, value.member(0).filter(|_| is_tag)?))
        })
    }

    /// Whether, as a whole answer, it is asked for as one item on each line.
    pub(crate) fn is_lines(&self) -> bool {
        if !matches!(self.kind, Kind::List { .. }) || self.nullable {
            return false;
        }
        let item = self.inner(0).view();
        !item.nullable && matches!(item.kind, Kind::Text(Format::Plain) | Kind::Choice)
    }

    /// Whether an integer or a float holds `number` without clipping it. Going by the [`Code`] links
    /// only the ranges of the program's own types.
    pub(crate) fn holds(&self, number: Decimal<'_>) -> bool {
        match self.code().integer {
            Some(integer) => integer.holds(number),
            None => self.kind.float_holds(number),
        }
    }

    /// The rules, with as much of an integer type's own range as is worth telling the model.
    pub(crate) fn told_rules(&self) -> Rules<'a> {
        let (Kind::Integer(width), Some(integer)) = (self.kind, self.code().integer) else {
            return self.rules;
        };
        match (integer.min, integer.max) {
            (min, max) if width.is_narrow() => self.rules.told_within(min, max),
            ("0", _) => self.rules.told_within("0", ""),
            _ => self.rules,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Fields<'a> {
    object: SchemaRef<'a>,
    member: usize,
    /// How many fields of a flattened member were given.
    within: usize,
}

impl<'a> Iterator for Fields<'a> {
    type Item = Field<'a>;

    fn next(&mut self) -> Option<Field<'a>> {
        loop {
            let member = self.object.member(self.member)?;
            if !member.is_flattened() {
                self.member += 1;
                return Some(member);
            }
            let inner = member.schema.view();
            if let Kind::Object { .. } = inner.kind
                && let Some(mut field) = inner.fields().nth(self.within)
            {
                if inner.nullable {
                    field.presence = Presence::Optional;
                }
                self.within += 1;
                return Some(field);
            }
            (self.member, self.within) = (self.member + 1, 0);
        }
    }
}
