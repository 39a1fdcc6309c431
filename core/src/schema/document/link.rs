//! Rewrites each reference that goes by an `$id` or an anchor as a JSON Pointer from the root, so that
//! nothing else has to know of base URIs.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Json, REFERENCES, SCHEMA_MAPS, escape_step, follow, uri};

/// The keywords that hold data, in which `$id` and `$ref` are just keys.
const DATA: [&str; 4] = ["enum", "const", "default", "examples"];

/// The name under which `$recursiveAnchor` counts as a dynamic anchor.
const RECURSIVE_ANCHOR: &str = "";

pub(super) fn references(root: &mut Json, id_keyword: &str, is_old_draft: bool) {
    let mut index = Index {
        id_keyword,
        is_old_draft,
        root_uri: String::new(),
        pointers: BTreeMap::new(),
        dynamic_anchors: BTreeMap::new(),
        uses: Vec::new(),
        pointer: String::new(),
        path: Vec::new(),
    };
    index.schema(root, "");
    for found in &index.uses {
        let linked = index.linked(root, found);
        if let (Some(linked), Some(slot)) = (linked, at_path(root, &found.path)) {
            *slot = linked;
        }
    }
}

struct Index<'k> {
    id_keyword: &'k str,
    is_old_draft: bool,
    root_uri: String,
    /// Where each `URI#` and each `URI#anchor` is.
    pointers: BTreeMap<String, String>,
    /// How many schemas have each dynamic anchor, and where the root resource has it.
    dynamic_anchors: BTreeMap<String, (usize, Option<String>)>,
    uses: Vec<Use>,
    /// Where the walk is, as a JSON Pointer and as positions.
    pointer: String,
    path: Vec<usize>,
}

/// A reference, where it was found.
struct Use {
    path: Vec<usize>,
    is_dynamic: bool,
    uri: String,
    fragment: String,
}

impl Index<'_> {
    fn schema(&mut self, schema: &Json, base: &str) {
        if let Json::List(items) = schema {
            for (at, item) in items.iter().enumerate() {
                self.within(at, &format!("{at}"), |this| this.schema(item, base));
            }
            return;
        }
        let base = &self.add_names(schema, base);
        for (at, (keyword, value)) in schema.entries().iter().enumerate() {
            self.within(at, keyword, |this| this.keyword(keyword, value, base));
        }
    }

    fn keyword(&mut self, keyword: &str, value: &Json, base: &str) {
        match value {
            Json::Text(reference) if REFERENCES.contains(&keyword) => {
                let (address, fragment) = uri::split_fragment(reference);
                self.uses.push(Use {
                    path: self.path.clone(),
                    is_dynamic: keyword != "$ref",
                    uri: uri::join(base, address),
                    fragment: fragment.into(),
                });
            }
            _ if SCHEMA_MAPS.contains(&keyword) || matches!(keyword, "$defs" | "definitions") => {
                for (at, (name, schema)) in value.entries().iter().enumerate() {
                    self.within(at, name, |this| this.schema(schema, base));
                }
            }
            // An unknown keyword is searched too, since OpenAPI keeps schemas under `components`.
            Json::Object(_) | Json::List(_) if !DATA.contains(&keyword) => self.schema(value, base),
            _ => {}
        }
    }

    fn within(&mut self, position: usize, key: &str, visit: impl FnOnce(&mut Self)) {
        let len = self.pointer.len();
        self.pointer.extend(["/", &escape_step(key)]);
        self.path.push(position);
        visit(self);
        self.path.pop();
        self.pointer.truncate(len);
    }

    /// Notes the id and the anchors of `schema`, and returns the base URI that holds inside it.
    fn add_names(&mut self, schema: &Json, base: &str) -> String {
        let is_root = self.path.is_empty();
        let is_ignored = self.is_old_draft && schema.has("$ref") && !is_root;
        let id = schema.text_at(self.id_keyword).filter(|_| !is_ignored);
        let (address, old_anchor) = uri::split_fragment(id.unwrap_or(""));
        let base = uri::join(base, address);
        if is_root {
            self.root_uri.clone_from(&base);
        }
        let dynamic = schema.text_at("$dynamicAnchor");
        let own = (is_root || id.is_some()).then_some(old_anchor);
        for name in [own, schema.text_at("$anchor"), dynamic]
            .into_iter()
            .flatten()
        {
            let pointer = self.pointers.entry(format!("{base}#{name}"));
            pointer.or_insert_with(|| self.pointer.clone());
        }
        let recursive = (schema.is_true_at("$recursiveAnchor")).then_some(RECURSIVE_ANCHOR);
        if let Some(name) = dynamic.or(recursive) {
            let (count, in_root) = self.dynamic_anchors.entry(name.into()).or_default();
            *count += 1;
            if base == self.root_uri {
                *in_root = Some(self.pointer.clone());
            }
        }
        base
    }

    /// What to write in place of a reference, or `None` to leave it as it is.
    fn linked(&self, root: &Json, found: &Use) -> Option<Json> {
        let Use { uri, fragment, .. } = found;
        let mut pointer = match fragment.starts_with('/') {
            true => format!("{}{fragment}", self.pointers.get(&format!("{uri}#"))?),
            false => self.pointers.get(&format!("{uri}#{fragment}"))?.clone(),
        };
        // Generators put an `$id` on a part and go on pointing from the root, so a pointer that
        // finds nothing within the part stays as it is.
        let target = follow(root, &pointer)?;
        let is_anchored = target.text_at("$dynamicAnchor") == Some(fragment)
            || (fragment == RECURSIVE_ANCHOR && target.is_true_at("$recursiveAnchor"));
        match self.dynamic_anchors.get(fragment) {
            _ if !(found.is_dynamic && is_anchored) => {}
            Some((_, Some(outermost))) => pointer.clone_from(outermost),
            // Which of them is meant depends on the way there, which is not tracked.
            Some((2.., None)) => return Some(Json::Null),
            _ => {}
        }
        Some(Json::Text(format!("#{pointer}")))
    }
}

fn at_path<'j>(root: &'j mut Json, path: &[usize]) -> Option<&'j mut Json> {
    path.iter().try_fold(root, |json, &position| match json {
        Json::List(items) => items.get_mut(position),
        Json::Object(object) => object.entries.get_mut(position).map(|entry| &mut entry.1),
        _ => None,
    })
}
