use alloc::vec::Vec;

use crate::Result;
use crate::error::error;

/// Turns texts into vectors. Call it through [`embed`], which checks what it gives.
pub trait Embedder {
    /// What identifies its vectors, such as `openai:text-embedding-3-small`. An index remembers
    /// this, and refuses another.
    fn name(&self) -> &str;

    /// Pushes one vector for each of the batch's texts, in order. A batch has any size.
    fn embed(&self, batch: &mut Batch<'_>) -> Result<()>;
}

crate::forward_through_pointers!(Embedder {
    fn name(&self) -> &str;
    fn embed(&self, batch: &mut Batch<'_>) -> Result<()>;
});

/// What vectors are for. Some models embed questions and passages differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// To be stored and found.
    Document,
    /// To find documents with.
    Query,
}

/// Texts to embed, and the place for their vectors.
#[derive(Debug)]
pub struct Batch<'a> {
    texts: &'a [&'a str],
    purpose: Purpose,
    vectors: Vec<Vec<f32>>,
}

impl<'a> Batch<'a> {
    /// The texts. There is at least one.
    pub fn texts(&self) -> &'a [&'a str] {
        self.texts
    }

    /// What the vectors are for.
    pub fn purpose(&self) -> Purpose {
        self.purpose
    }

    /// Adds the vector of the next text.
    pub fn push(&mut self, vector: Vec<f32>) {
        self.vectors.push(vector);
    }
}

/// One vector for each of `texts`, in order, all of one length and finite.
pub fn embed(embedder: &dyn Embedder, purpose: Purpose, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
    let mut batch = Batch {
        texts,
        purpose,
        vectors: Vec::with_capacity(texts.len()),
    };
    if !texts.is_empty() {
        embedder.embed(&mut batch)?;
    }
    let (name, vectors) = (embedder.name(), batch.vectors);
    if vectors.len() != texts.len() {
        let (got, wanted) = (vectors.len(), texts.len());
        return Err(error!(
            Malformed,
            "{name} gave {got} vectors for {wanted} texts"
        ));
    }
    let dimensions = vectors.first().map_or(1, Vec::len).max(1);
    let is_sound = |v: &Vec<f32>| v.len() == dimensions && v.iter().all(|x| x.is_finite());
    if !vectors.iter().all(is_sound) {
        return Err(error!(
            Malformed,
            "{name} gave vectors that are empty, of unequal length or not finite"
        ));
    }
    Ok(vectors)
}
