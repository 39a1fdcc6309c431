//! The keywords for objects and lists.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::vec::Vec;

use super::{Fault, Fit, Subject, Validator, Verdict};
use crate::schema::document::{Json, item_schemas};

impl<'d> Validator<'d> {
    pub(super) fn object(&mut self, schema: &'d Json, subject: Subject<'d, '_>) -> Verdict {
        let (object, mut fit) = (subject.value, Fit::default());
        let count = object.entries().len();
        self.spend(count)?;
        self.count(schema, ["minProperties", "maxProperties"], count)?;
        for (position, (key, _)) in object.entries().iter().enumerate() {
            let entry = self.entry(schema, subject, position);
            fit.add(entry.map_err(|fault| fault.under_key(key))?);
        }
        if let Some(name) = first_missing(object, schema.items_at("required")) {
            return Err(Fault::new("this required field is missing").under_key(name));
        }
        for keyword in ["dependentRequired", "dependentSchemas", "dependencies"] {
            let dependencies = schema.entries_at(keyword).iter();
            for (given, needed) in dependencies.filter(|(key, _)| object.has(key)) {
                match needed {
                    Json::Object(_) | Json::Bool(_) => fit.add(self.apply(needed, subject)?),
                    names => {
                        if let Some(name) = first_missing(object, names.items()) {
                            let words = format!("this field is required when `{given}` is given");
                            return Err(Fault::new(words).under_key(name));
                        }
                    }
                }
            }
        }
        Ok(fit)
    }

    fn entry(&mut self, schema: &'d Json, subject: Subject<'d, '_>, position: usize) -> Verdict {
        let (key, _) = &subject.value.entries()[position];
        let mut fit = Fit::default();
        if let Some(names) = schema.get("propertyNames") {
            let refused = |fault| Fault::new(format!("this key is not allowed: {fault}"));
            fit.is_in_doubt = self.key(names, key).map_err(refused)?.is_in_doubt;
        }
        let mut schemas = Vec::from_iter(declared(schema, key));
        let mut may_match = false;
        for (pattern, values) in schema.entries_at("patternProperties") {
            match self.matches(pattern, key) {
                Some(matches) => schemas.extend(matches.then_some(values)),
                None => may_match = true,
            }
        }
        fit.is_in_doubt |= may_match;
        match schema.get("additionalProperties") {
            _ if may_match || !schemas.is_empty() => {}
            Some(Json::Bool(false)) if self.is_declared_beside(subject, key)? => {}
            Some(Json::Bool(false)) => return Err(unknown_key(schema)),
            others => schemas.extend(others),
        }
        for values in schemas {
            fit.add(self.child(values, subject, position)?);
        }
        Ok(fit)
    }

    /// Zod and OpenAPI close each of the objects that they join, which strictly leaves no value at
    /// all. They mean the keys of all of them, and so the model is told.
    fn is_declared_beside(&mut self, subject: Subject<'d, '_>, key: &str) -> Result<bool, Fault> {
        let parts = self.document.parts(subject.joined_by.as_slice());
        self.spend(parts.len())?;
        Ok(parts.iter().any(|part| declared(part, key).is_some()))
    }

    pub(super) fn list(&mut self, schema: &'d Json, subject: Subject<'d, '_>) -> Verdict {
        let (items, mut fit) = (subject.value.items(), Fit::default());
        self.spend(items.len())?;
        self.count(schema, ["minItems", "maxItems"], items.len())?;
        let (first, others) = item_schemas(schema);
        for index in 0..items.len() {
            if let Some(item_schema) = first.get(index).or(others) {
                let item = self.child(item_schema, subject, index);
                fit.add(item.map_err(|fault| fault.under_index(index))?);
            }
        }
        if schema.is_true_at("uniqueItems") {
            let are_distinct = BTreeSet::from_iter(items).len() == items.len();
            self.require(are_distinct, schema, "uniqueItems")?;
        }
        if let Some(wanted) = schema.get("contains") {
            fit.add(self.contains(schema, wanted, subject)?);
        }
        Ok(fit)
    }

    fn contains(&mut self, schema: &Json, wanted: &'d Json, subject: Subject<'d, '_>) -> Verdict {
        let (mut fit, mut sure, mut possible) = (Fit::default(), 0, 0);
        for index in 0..subject.value.items().len() {
            if let Ok(found) = self.child(wanted, subject, index) {
                sure += usize::from(!found.is_in_doubt);
                possible += 1;
                fit.add(found);
            }
        }
        let bound = |keyword| schema.get(keyword).and_then(Json::as_count);
        let (min, max) = (bound("minContains"), bound("maxContains"));
        self.require(possible > 0 || min == Some(0), schema, "contains")?;
        self.require(min.is_none_or(|min| possible >= min), schema, "minContains")?;
        self.require(max.is_none_or(|max| sure <= max), schema, "maxContains")?;
        Ok(fit)
    }

    /// Applies `unevaluatedProperties` or `unevaluatedItems` to what `fit` has left over.
    pub(super) fn unevaluated(
        &mut self,
        schema: &'d Json,
        subject: Subject<'d, '_>,
        mut fit: Fit,
    ) -> Verdict {
        let (keyword, count) = match subject.value {
            Json::Object(object) => ("unevaluatedProperties", object.entries.len()),
            Json::List(items) => ("unevaluatedItems", items.len()),
            _ => return Ok(fit),
        };
        // What could not be checked may have dealt with any of them.
        let Some(others) = schema.get(keyword).filter(|_| !fit.is_in_doubt) else {
            return Ok(fit);
        };
        for position in 0..count {
            if !fit.evaluated.contains(&position) {
                let found = self.child(others, subject, position);
                fit.add(
                    found.map_err(|fault| match subject.value.entries().get(position) {
                        Some((key, _)) => fault.under_key(key),
                        None => fault.under_index(position),
                    })?,
                );
            }
        }
        Ok(fit)
    }

    /// Checks the entry or item at `position`, and says what that means for its `parent`.
    fn child(&mut self, schema: &'d Json, parent: Subject<'d, '_>, position: usize) -> Verdict {
        let value = match parent.value {
            Json::Object(object) => &object.entries[position].1,
            list => &list.items()[position],
        };
        let found = self.apply(schema, Subject::new(value))?;
        Ok(Fit {
            is_in_doubt: found.is_in_doubt,
            evaluated: parent.is_tracked.then_some(position).into_iter().collect(),
        })
    }
}

fn declared<'d>(schema: &'d Json, key: &str) -> Option<&'d Json> {
    schema.get("properties")?.get(key)
}

fn first_missing<'n>(object: &Json, names: &'n [Json]) -> Option<&'n str> {
    let mut names = names.iter().filter_map(Json::as_text);
    names.find(|name| !object.has(name))
}

fn unknown_key(schema: &Json) -> Fault {
    const MAX_BYTES: usize = 400;

    let names = schema.entries_at("properties").iter();
    let patterns = schema.entries_at("patternProperties").iter();
    let known: Vec<_> = (names.map(|(name, _)| format!("`{name}`")))
        .chain(patterns.map(|(pattern, _)| format!("those that match `{pattern}`")))
        .collect();
    Fault::new(match known.join(", ") {
        list if list.is_empty() || list.len() > MAX_BYTES => "this key is not known".into(),
        list => format!("this key is not known; the keys are {list}"),
    })
}
