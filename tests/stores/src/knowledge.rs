//! What the version 1 fixtures of indexes hold. Like those of stores, they never change.

use bespeak::retrieval::{Batch, Embedder};
use bespeak::{ErrorKind, Result};
use bespeak_knowledge::{Document, Filter, Index, Knowledge};

/// An embedder that is a name and a function.
#[derive(Clone, Copy, Debug)]
#[expect(clippy::exhaustive_structs)]
pub struct FnEmbedder(pub &'static str, pub fn(&str) -> Vec<f32>);

impl Embedder for FnEmbedder {
    fn name(&self) -> &str {
        self.0
    }

    fn embed(&self, batch: &mut Batch<'_>) -> Result<()> {
        batch
            .texts()
            .iter()
            .for_each(|text| batch.push(self.1(text)));
        Ok(())
    }
}

/// The fixtures' embedder, with a dimension for each colour and one that every text has.
pub const COLOURS: FnEmbedder = FnEmbedder("colours", |text| {
    let count = |colour| text.matches(colour).count() as f32;
    vec![count("red"), count("blue"), 0.5]
});

/// Stores the contents, to make the fixture of a new format.
pub fn write(index: impl Index + 'static) {
    let knowledge = Knowledge::builder(index).embedder(COLOURS).build().unwrap();
    let shelf = [
        "Two red umbrellas from the Café.",
        "A blue scarf.",
        "有人捡到一把黑色雨伞",
    ];
    let safe = Document::from_passages("safe.md", ["A red wallet."]);
    let safe = safe.with_tenant("acme").with_metadata("floor", "2");
    knowledge
        .add(&Document::from_passages("shelf.md", shelf))
        .unwrap();
    knowledge.add(&safe).unwrap();
}

/// Checks that the indexes from `open` find the contents by vector, and can be changed.
pub fn check<I: Index + 'static>(open: impl Fn() -> I) {
    let with = |embedder| {
        let builder = Knowledge::builder(open()).embedder(embedder);
        builder
            .search_by(bespeak_knowledge::index::Method::Vectors)
            .build()
            .unwrap()
    };
    let knowledge = with(COLOURS);
    let best = |question, filter: &Filter| {
        let hit = knowledge.search(question, filter).unwrap().remove(0);
        format!(
            "{} {} {:.2} {}",
            hit.key().id(),
            hit.position(),
            hit.score(),
            hit.text()
        )
    };
    let acme = Filter::tenant("acme").with_value("floor", "2");
    assert_eq!(
        best("blue", &Filter::new()),
        "shelf.md 1 1.00 A blue scarf."
    );
    assert_eq!(best("blue", &acme), "safe.md 0 0.20 A red wallet.");

    let other = with(FnEmbedder("other", COLOURS.1)).search("blue", &acme);
    assert_eq!(other.unwrap_err().kind(), ErrorKind::Config);

    knowledge
        .add(&Document::from_passages("shelf.md", ["A blue hat."]))
        .unwrap();
    assert_eq!(best("blue", &Filter::new()), "shelf.md 0 1.00 A blue hat.");
}
