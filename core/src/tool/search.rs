use super::{Invocation, Status, ToolSpec, Tools};
use crate::retrieval::{PassageRef, Retriever, Search};
use crate::schema::node::{Member, Schema};
use crate::schema::{Kind, SchemaRef};
use crate::transcript::Offset;
use crate::{Label, Result};

/// Offers a retriever as a tool, so that the model searches when it sees fit, and in its own words.
///
/// The retriever gets the call's memory id and context as usual. Its passages are the tool's result,
/// up to the [`passage_bytes`](crate::Limits::passage_bytes) limit.
#[derive(Clone, Debug)]
pub struct RetrieverTool<R> {
    name: Label,
    description: Label,
    retriever: R,
}

const PARAMETERS: &Schema = &Schema::new(
    Kind::Object { closed: false },
    &[Member::new("query", crate::schema::node::link::<str>).described("What to search for")],
);

impl<R: Retriever> RetrieverTool<R> {
    /// A tool with one parameter, `query`. Say in `description` what can be found with it.
    pub fn new(name: impl Into<Label>, description: impl Into<Label>, retriever: R) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            retriever,
        }
    }
}

impl<R: Retriever> Tools for RetrieverTool<R> {
    fn spec(&self, index: usize) -> Option<ToolSpec<'_>> {
        let (name, description) = (self.name.as_str(), self.description.as_str());
        (index == 0).then(|| ToolSpec::new(name, description, SchemaRef::from_static(PARAMETERS)))
    }

    fn call(&self, invocation: &mut Invocation<'_>) -> Result<()> {
        search(&self.retriever, invocation)
    }
}

fn search(retriever: &dyn Retriever, invocation: &mut Invocation<'_>) -> Result<()> {
    let question: &str = invocation.argument("query")?;
    let (scope, start) = (invocation.scope, invocation.start);
    invocation.out.split(0, |split| {
        let budget = invocation.limits.passage_bytes().min(invocation.limit);
        let mut search = Search::new(question, scope, split, budget);
        let outcome = retriever.retrieve(&mut search);
        #[cfg(feature = "std")]
        crate::nesting::Report::of_usage(search.usage).deliver();
        outcome
    })?;
    let end = invocation.out.len();
    if end == start {
        return invocation.succeed("Nothing was found.");
    }
    invocation.out.split(0, |mut split| {
        let found = PassageRef::joined(Offset(start).onwards(split.turn), true);
        split.out.push_fmt(format_args!("{found}"))
    })?;
    match invocation.keeps_passages {
        true => invocation.keep_passages(end - start),
        false => invocation.out.remove(start..end),
    }
    invocation.status = Status::Succeeded;
    Ok(())
}
