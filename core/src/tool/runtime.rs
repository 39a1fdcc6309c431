use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use super::{Hints, Invocation, ToolSpec, Tools};
use crate::error::error;
use crate::pointers::Shared;
use crate::schema::JsonSchema;
use crate::{Result, Scope};

/// A tool that is made at run time. It is a toolbox, and so is a `Vec` of them.
///
/// ```
/// use bespeak::schema::JsonSchema;
/// use bespeak::tool::Tool;
///
/// let parameters = JsonSchema::object().with_field::<String>("city", "Where to look");
/// let weather = Tool::new("weather", "Today's weather", parameters, |call| {
///     let arguments: serde_json::Value = call.arguments()?;
///     match arguments["city"].as_str() {
///         Some("Graz") => call.succeed("sunny"),
///         _ => call.fail("no station there"),
///     }
/// });
/// ```
#[cfg_attr(feature = "std", derive(Clone))]
pub struct Tool {
    name: String,
    description: String,
    parameters: JsonSchema,
    is_direct: bool,
    hints: Hints,
    run: Shared<Body>,
}

type Body = dyn Fn(&mut Invocation<'_>) -> Result<()> + Send + Sync;

impl Tool {
    /// A tool that is carried out by `run`, once its arguments fit `parameters`.
    pub fn new(
        name: impl Into<String>,
        description: impl Into<String>,
        parameters: JsonSchema,
        run: impl Fn(&mut Invocation<'_>) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            parameters,
            is_direct: false,
            hints: Hints::new(),
            run: Shared::new(run),
        }
    }

    /// Offers another service as a tool, with one parameter: the `message` to pass on. `ask` also gets
    /// the calling service's memory id and context. An error of `ask` goes to the calling model.
    ///
    /// ```
    /// # use bespeak::{Result, service, testing::ScriptedModel, tool::Tool};
    /// #[service]
    /// trait Lawyer {
    ///     fn advise(&self, question: &str) -> Result<String>;
    /// }
    ///
    /// let lawyer = LawyerService::builder(ScriptedModel::new(["No."])).build()?;
    /// let tool = Tool::service("lawyer", "Ask about the law.", move |text, _| lawyer.advise(text));
    /// # Ok::<(), bespeak::Error>(())
    /// ```
    pub fn service<A: serde::Serialize>(
        name: impl Into<String>,
        description: impl Into<String>,
        ask: impl Fn(&str, Scope<'_>) -> Result<A> + Send + Sync + 'static,
    ) -> Self {
        let about = "The question or task, with all that is needed to understand it";
        let parameters = JsonSchema::object().with_field::<String>("message", about);
        Self::new(name, description, parameters, move |call| {
            match ask(call.argument("message")?, call.scope()) {
                Ok(answer) => call.succeed(&answer),
                // The model would try again, and the inner tool would run again.
                Err(error) if error.lost_record().is_some() => Err(error),
                Err(error) if error.is_after_tool() => call.fail(format_args!(
                    "{error}\n(It had run tools by then. Asking again may repeat their work.)"
                )),
                Err(error) => call.fail(error),
            }
        })
    }

    /// Says what the tool's effects are.
    #[must_use]
    pub fn with_hints(mut self, hints: Hints) -> Self {
        self.hints = hints;
        self
    }

    /// Makes the tool's result the method's answer, without asking the model again.
    #[must_use]
    pub fn with_direct_return(mut self) -> Self {
        self.is_direct = true;
        self
    }
}

impl Tools for Tool {
    fn spec(&self, index: usize) -> Option<ToolSpec<'_>> {
        let mut spec = ToolSpec::new(&self.name, &self.description, (&self.parameters).into());
        spec.is_direct = self.is_direct;
        (index == 0).then_some(spec.with_hints(self.hints))
    }

    fn call(&self, invocation: &mut Invocation<'_>) -> Result<()> {
        (self.run)(invocation)
    }
}

impl Tools for Vec<Tool> {
    fn spec(&self, index: usize) -> Option<ToolSpec<'_>> {
        self.get(index)?.spec(0)
    }

    fn call(&self, invocation: &mut Invocation<'_>) -> Result<()> {
        let tool = self.get(invocation.index());
        tool.ok_or_else(|| error!(Config, "there is no such tool"))?
            .call(invocation)
    }
}

impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tool")
            .field("name", &self.name)
            .field("parameters", &self.parameters)
            .finish_non_exhaustive()
    }
}
