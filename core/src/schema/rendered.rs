//! JSON Schemas that are kept as text, since the same ones go out with every request.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::{fmt, ptr};
use std::sync::{PoisonError, RwLock};

use super::view::Link;
use super::{Dialect, SchemaRef, render};

/// Derived schemas are constants, so a program has only so many.
static DERIVED: Rendered = Rendered::new();

/// The text of schemas in each dialect that was asked for, sorted by key. It must not outlive those schemas, nor
/// be kept when they change, since it knows them by the address of their root.
pub(super) struct Rendered(RwLock<Vec<(Key, Arc<str>)>>);

type Key = (usize, (bool, u16));

impl Rendered {
    pub(super) const fn new() -> Self {
        Self(RwLock::new(Vec::new()))
    }

    pub(super) fn clear(&mut self) {
        *self = Self::new();
    }

    fn get(&self, key: Key) -> Option<Arc<str>> {
        let texts = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let index = texts.binary_search_by_key(&key, |text| text.0).ok()?;
        texts.get(index).map(|text| Arc::clone(&text.1))
    }

    fn insert(&self, key: Key, text: &str) {
        let mut texts = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if let Err(index) = texts.binary_search_by_key(&key, |text| text.0) {
            texts.insert(index, (key, text.into()));
        }
    }
}

/// A copy of a schema is at another address.
impl Clone for Rendered {
    fn clone(&self) -> Self {
        Self::new()
    }
}

impl SchemaRef<'_> {
    /// Writes the [JSON Schema](Self::json_schema), and renders it only the first time.
    pub(crate) fn write_kept(self, out: &mut dyn fmt::Write, dialect: Dialect) -> fmt::Result {
        let (rendered, root) = match self.0 {
            Link::Static(schema) => (&DERIVED, ptr::from_ref(schema).addr()),
            Link::Parsed(schema, node) => (&schema.rendered, ptr::from_ref(node).addr()),
            Link::Case(..) => return render::root(out, self, dialect),
        };
        let key = (root, dialect.as_key());
        if let Some(text) = rendered.get(key) {
            return out.write_str(&text);
        }
        let mut text = String::with_capacity(512);
        render::root(&mut text, self, dialect)?;
        rendered.insert(key, &text);
        out.write_str(&text)
    }
}
