use std::collections::BTreeMap;

/// A document's labels, which a [`Filter`] can ask for.
pub type Metadata = BTreeMap<String, String>;

/// Which documents a search may see.
///
/// A filter fails closed: a document that lacks a required key does not match, and an empty list
/// of values matches nothing.
///
/// ```
/// use bespeak_knowledge::Filter;
///
/// let filter = Filter::tenant("acme")
///     .or_tenant("shared")
///     .with_value("language", "en")
///     .with_any_of("audience", ["everyone", "staff"]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Filter {
    tenants: Vec<String>,
    conditions: Vec<(String, Vec<String>)>,
}

impl Filter {
    /// The documents that belong to no tenant.
    pub fn new() -> Self {
        Self::default()
    }

    /// The documents of one tenant.
    pub fn tenant(name: impl Into<String>) -> Self {
        Self::new().or_tenant(name)
    }

    /// Also the documents of another tenant, such as one that holds what everybody shares.
    pub fn or_tenant(mut self, name: impl Into<String>) -> Self {
        self.tenants.push(name.into());
        self
    }

    /// Only documents whose metadata has `value` under `key`.
    pub fn with_value(self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.with_any_of(key, [value])
    }

    /// Only documents whose metadata has one of `values` under `key`.
    pub fn with_any_of(
        mut self,
        key: impl Into<String>,
        values: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let values = values.into_iter().map(Into::into).collect();
        self.conditions.push((key.into(), values));
        self
    }

    /// The tenants to search: at least one, where `""` stands for no tenant.
    pub fn tenants(&self) -> impl Iterator<Item = &str> + Clone {
        let none = self.tenants.is_empty().then_some("");
        self.tenants.iter().map(String::as_str).chain(none)
    }

    /// Each key that a document must have, with the values that it may have there.
    pub fn conditions(&self) -> impl Iterator<Item = (&str, &[String])> + Clone {
        let conditions = self.conditions.iter();
        conditions.map(|(key, values)| (key.as_str(), values.as_slice()))
    }

    /// Whether a document of `tenant` with `metadata` may be seen.
    pub fn admits(&self, tenant: &str, metadata: &Metadata) -> bool {
        self.tenants().any(|allowed| allowed == tenant)
            && self.conditions().all(|(key, values)| {
                let value = metadata.get(key);
                value.is_some_and(|value| values.contains(value))
            })
    }

    pub(crate) fn check(&self) -> Result<(), &'static str> {
        self.tenants
            .iter()
            .try_for_each(|name| check_tenant(name))?;
        let mut conditions = self.conditions();
        conditions.try_for_each(|(key, values)| check_label(key, values))
    }
}

/// An empty name is most likely a value that went missing, and would mean "no tenant" to an index.
pub(crate) fn check_tenant(name: &str) -> Result<(), &'static str> {
    if name.is_empty() || name.contains('\0') {
        return Err("a tenant's name must not be empty or hold a NUL");
    }
    Ok(())
}

pub(crate) fn check_label<'a>(
    key: &str,
    values: impl IntoIterator<Item = &'a String>,
) -> Result<(), &'static str> {
    if ["tenant", "tenant_id", "tenantid"].contains(&key.to_ascii_lowercase().as_str()) {
        return Err("metadata does not keep tenants apart; \
                    use `Document::with_tenant` and `Filter::tenant`");
    }
    if key.contains('\0') || values.into_iter().any(|value| value.contains('\0')) {
        return Err("metadata must not hold a NUL");
    }
    Ok(())
}
