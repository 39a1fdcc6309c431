use core::fmt;

/// Names with values. A name that comes again replaces its earlier value.
#[derive(Clone, Default)]
pub(crate) struct Pairs {
    pub(crate) fixed: &'static [(&'static str, &'static str)],
    #[cfg(feature = "alloc")]
    pub(crate) added: alloc::vec::Vec<(bespeak::Label, bespeak::Label)>,
}

impl Pairs {
    pub(crate) fn at(&self, index: usize) -> Option<(&str, &str)> {
        #[cfg(feature = "alloc")]
        if let Some(index) = index.checked_sub(self.fixed.len()) {
            let (name, value) = self.added.get(index)?;
            return Some((name.as_str(), value.as_str()));
        }
        self.fixed.get(index).copied()
    }

    /// Every pair, replaced ones included.
    pub(crate) fn all(&self) -> impl Iterator<Item = (&str, &str)> {
        (0..).map_while(|index| self.at(index))
    }

    /// The pair that counts for `name`, with its position in [`all`](Self::all).
    pub(crate) fn find(&self, name: &str) -> Option<(usize, &str)> {
        let mut found = None;
        for (index, pair) in self.all().enumerate() {
            if pair.0.eq_ignore_ascii_case(name) {
                found = Some((index, pair.1));
            }
        }
        found
    }

    /// The pairs that count, with their positions.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (usize, (&str, &str))> {
        self.all()
            .enumerate()
            .filter(|(index, pair)| self.find(pair.0).is_some_and(|last| last.0 == *index))
    }
}

/// Shows names only, since values may be secret.
impl fmt::Debug for Pairs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.iter().map(|(_, pair)| pair.0);
        f.debug_list().entries(names).finish()
    }
}
