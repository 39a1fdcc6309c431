//! Structs with a flattened enum.
//!
//! Such a struct is seen as a union of plain objects, one for each variant, so that no renderer or
//! reader has to know of it. With several enums there is one object for each combination. A *case* is
//! the number of one of these objects.

use super::node::{Member, Schema};
use super::view::{Field, Link};
use super::{Kind, Presence, SchemaRef};

/// Only an enum that is flattened into itself nests deeper, and serde cannot read that.
const MAX_DEPTH: usize = 32;

/// How many objects a flattened `schema` stands for, or 0 if there is no enum in it.
pub(super) fn cases(schema: &Schema) -> usize {
    cases_within(schema, MAX_DEPTH).unwrap_or(0)
}

fn cases_within(schema: &Schema, depth: usize) -> Option<usize> {
    let depth = depth.checked_sub(1)?;
    let of_member = |member: &Member| cases_within((member.schema)(), depth);
    let mut members = schema.members.iter();
    match schema.kind {
        Kind::Object { .. } => {
            let mut flattened = members.filter(|member| member.presence == Presence::Flattened);
            flattened.try_fold(0_usize, |product, member| match of_member(member)? {
                0 => Some(product),
                count => product.max(1).checked_mul(count),
            })
        }
        Kind::Union => members.map(|option| Some(of_member(option)?.max(1))).sum(),
        Kind::Wrapper => of_member(members.next()?),
        // The last case is `None`.
        Kind::Optional => of_member(members.next()?).map(|count| count + count.min(1)),
        _ => Some(0),
    }
}

/// The member of the union that `object` is seen as.
pub(super) fn option(object: &Schema, case: usize) -> Option<Field<'_>> {
    (case < cases(object)).then(|| Field {
        description: variant_description(object, case),
        ..Field::unnamed(SchemaRef(Link::Case(object, case)))
    })
}

/// What `schema` is in one case.
pub(super) fn kind(schema: &Schema, case: usize) -> Kind {
    match schema.kind {
        // serde makes `None` of a variant that it cannot read. Its keys must not be passed over.
        Kind::Object { closed } => {
            let is_none =
                |field: Field<'_>| field.is_flattened() && field.schema.view().kind == Kind::Null;
            let mut members = (0..).map_while(|index| member(schema, case, index));
            Kind::Object {
                closed: closed || members.any(is_none),
            }
        }
        Kind::Optional if case + 1 == cases(schema) => Kind::Null,
        _ => Kind::Wrapper,
    }
}

/// A member of `schema` in one case. An enum has only the variant of that case.
pub(super) fn member(schema: &Schema, case: usize, index: usize) -> Option<Field<'_>> {
    let (member, case) = match schema.kind {
        Kind::Union => variant(schema, case).filter(|_| index == 0)?,
        Kind::Object { .. } => {
            let member = schema.members.get(index)?;
            if member.presence != Presence::Flattened {
                return Some(Field::of(member));
            }
            // The case of an object is a number with a digit for each of its enums.
            let base = |member: &Member| match member.presence {
                Presence::Flattened => cases((member.schema)()).max(1),
                _ => 1,
            };
            let earlier = schema.members.iter().take(index);
            (
                member,
                earlier.fold(case, |case, other| case / base(other)) % base(member),
            )
        }
        _ => (schema.members.get(index)?, case),
    };
    let (mut field, inner) = (Field::of(member), (member.schema)());
    if cases(inner) > 0 {
        field.schema = SchemaRef(Link::Case(inner, case));
    }
    Some(field)
}

/// The variant that `case` falls in, and the case within that.
fn variant(union: &Schema, mut case: usize) -> Option<(&Member, usize)> {
    for option in union.members {
        match case.checked_sub(cases((option.schema)()).max(1)) {
            Some(later) => case = later,
            None => return Some((option, case)),
        }
    }
    None
}

/// The doc comment on the variant of the first enum.
fn variant_description(schema: &Schema, case: usize) -> &str {
    if schema.kind == Kind::Union {
        return variant(schema, case).map_or("", |(option, _)| option.description);
    }
    let mut members = (0..).map_while(|index| member(schema, case, index));
    let inner = members.find_map(|member| match member.schema.0 {
        Link::Case(inner, case) => Some(variant_description(inner, case)),
        _ => None,
    });
    inner.unwrap_or("")
}
