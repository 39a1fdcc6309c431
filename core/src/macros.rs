//! The macros, documented here so that their examples can run.

/// Turns a trait into a language-model service. For `trait Desk` it makes `DeskService`, which
/// implements the trait and has a [`builder`](crate::service::Builder). The trait stays an ordinary one.
///
/// ```
/// use bespeak::{Listener, Outcome, Result, service};
///
/// #[service]
/// #[system("You run the lost-and-found desk. Today is {{current_date}}.")]
/// trait Desk {
///     #[user("Is this about a lost item? {{it}}")]
///     #[examples([("I dropped my keys", true), ("Hello!", false)])]
///     #[parameters(temperature = 0.0)]
///     #[no_tools]
///     fn is_loss(&self, message: &str) -> Result<bool>;
///
///     fn chat(&self, #[memory_id] visitor: &str, message: &str) -> Result<Outcome<String>>;
///
///     fn explain(&self, topic: &str, #[stream] events: &mut dyn Listener) -> Result<String>;
///
///     /// A method with a body is left alone.
///     fn greet(&self, visitor: &str) -> Result<String> {
///         self.chat(visitor, "Hello").map(Outcome::into_value)
///     }
/// }
/// ```
///
/// A method returns `Result<T>` for any [`Answer`](crate::service::Answer), or `Result<T, E>` for an `E`
/// that has `From<bespeak::Error>`.
///
/// # On a method
///
/// | Attribute | Meaning |
/// |---|---|
/// | `#[system("…")]`, `#[user("…")]` | A [template](crate::template). Several strings are joined by `delimiter = "…"`, by default a line end. `file = "…"` reads one from beside `Cargo.toml`. `blocks` allows [conditions and loops](crate::template#blocks). |
/// | `#[memory]` | Uses the service's one shared conversation. |
/// | `#[tools("a", "b")]`, `#[no_tools]` | Offers only these tools, or none. The default is all. |
/// | `#[no_retrieval]` | Leaves out the retrievers. |
/// | `#[moderate]`, `#[moderate(all)]` | Has the moderator judge the message, or all but tool messages. |
/// | `#[parameters(temperature = 0.2, …)]` | Sets any of the [`Parameters`](crate::Parameters). |
/// | `#[answer(native)]`, `instruction`, `both`, `tool` | Sets the [`Format`](crate::output::Format). Add `strict` to read only that. |
/// | `#[examples(pairs)]` | Shows `(input, answer)` pairs as earlier turns. With several variables, an input is a tuple. |
/// | `#[resumes(chat)]` | Takes up a [paused](crate::pause) turn of `chat`, which is its one parameter without an attribute. |
///
/// `#[system]`, `#[parameters]` and `#[moderate]` can also stand on the trait, for all its methods.
///
/// # On a parameter
///
/// A parameter is a variable of the same name, rendered through `Serialize`. The only one without an
/// attribute is also `{{it}}` and, if there is no `#[user]` template, the message itself.
///
/// | Attribute | Meaning |
/// |---|---|
/// | `#[var("name")]`, `#[var]` | Renames a variable, or keeps one that only a run-time template uses. |
/// | `#[display]` | Renders through `Display`. |
/// | `#[user]` | Is the message. It is never read as a template. |
/// | `#[user_name]` | Is the user's name. |
/// | `#[media]` | Holds [images, sounds or documents](crate::message::Attachments). |
/// | `#[memory_id]` | Names the [conversation](crate::memory::MemoryId). |
/// | `#[context]` | Goes to tools, retrievers and guards, never to the model. If it is a `Parameters`, it sets them. |
/// | `#[context(parameters)]` | The same, for a type that has `AsRef<Parameters>`. |
/// | `#[stream]` | Is a [`Listener`](crate::Listener) or a closure, which gets the reply as it is written. |
///
/// If bespeak is renamed in `Cargo.toml`, write `#[service(crate = new_name)]`; the other macros take
/// the same option.
pub use bespeak_macros::service;

/// Makes a type a [toolbox](crate::tool::Tools), whose tools are the methods marked `#[tool]`.
///
/// ```
/// use bespeak::tools;
///
/// struct Account { is_paying: bool }
/// struct Weather;
///
/// #[tools(prefix = "weather")]
/// impl Weather {
///     /// The forecast for a city.
///     #[tool]
///     fn forecast(
///         &self,
///         /// In English.
///         city: &str,
///         #[describe(one_of = [1, 2, 3])]
///         #[default(1)]
///         days: u8,
///         #[context] account: &Account,
///     ) -> Result<String, &'static str> {
///         match days {
///             2.. if !account.is_paying => Err("only one day is free"),
///             _ => Ok(format!("Sunny in {city}")),
///         }
///     }
/// }
/// ```
///
/// A tool's name and description are the function's name and doc comment, unless
/// `#[tool(name = "…", description = "…")]` says otherwise. With `#[tool(direct)]`, its result is the
/// method's answer. `read_only`, `destructive`, `idempotent` and `open_world`, each perhaps `= false`,
/// are its [hints](crate::tool::Hints).
///
/// A parameter `#[call] call: &mut Invocation<'_>` is [the call itself](crate::tool::Invocation), to get its
/// id, attach media, report progress or defer the result.
///
/// The model fills each other parameter, except those marked `#[memory_id]` or `#[context]`. A method that
/// cannot supply these is not offered the tool, unless they are `Option`s. Other parameters are optional
/// if they are an `Option` or have a `#[default(…)]`, and take the constraints of
/// [`Describe`](macro@crate::Describe).
///
/// A result of `()` is sent as `Success`, text as it is, and anything else as JSON. An `Err` goes to the
/// model through its `Display`; see [`ToolError`](crate::tool::ToolError) to end the turn instead.
///
/// If a tool takes `&mut self`, give the service the toolbox in a `tool::Locked` or a `RefCell`.
pub use bespeak_macros::tools;

/// Makes a free function a tool. For `fn get_time` it makes the toolbox `GetTimeTool`. All else is as in
/// [`#[tools]`](macro@crate::tools).
///
/// ```
/// # use bespeak::{Service, testing::ScriptedModel};
/// /// Add two numbers.
/// #[bespeak::tool]
/// fn add(a: i32, b: i32) -> i64 {
///     i64::from(a) + i64::from(b)
/// }
///
/// let service = Service::builder(ScriptedModel::new(["3"])).tools(AddTool).build()?;
/// # Ok::<(), bespeak::Error>(())
/// ```
pub use bespeak_macros::tool;

/// Derives [`Describe`](trait@crate::Describe). Doc comments become descriptions.
///
/// ```
/// #[derive(serde::Deserialize, bespeak::Describe)]
/// #[serde(rename_all = "camelCase")]
/// struct Review {
///     /// How good it was.
///     #[describe(min = 1, max = 5)]
///     star_count: u8,
///     #[describe(max_len = 3)]
///     topics: Vec<String>,
///     #[describe(one_of = ["en", "zh"])]
///     language: Option<String>,
/// }
/// ```
///
/// | `#[describe(…)]` on a field | Meaning |
/// |---|---|
/// | `min = 1`, `max = 5.5` | Bounds a number, inclusively. |
/// | `min_len = 1`, `max_len = 3` | Bounds the characters of a text, or the items of a list or map. |
/// | `pattern = "^[A-Z]{3}$"` | A regular expression that a text must match. It is checked under `std`. |
/// | `one_of = […]` | Lists the strings or numbers that are allowed. |
/// | `description = "…"` | Takes the place of the doc comment, here or on a type or a variant. |
/// | `as = Type` | Says what a `deserialize_with` function accepts, or what a type of another crate is read from. |
///
/// Constraints are told to the model, and checked on reading. serde's attributes are honoured; one that
/// cannot be is a compile error.
pub use bespeak_macros::Describe;

/// Gives a struct its own [template](crate::template), whose variables are its fields. As a service's
/// parameter, it renders as that template.
///
/// ```
/// use bespeak::{Result, Template, service};
///
/// #[derive(Template)]
/// #[template("Make a recipe for {{dish}}.", "Use only {{ingredients}}.")]
/// struct RecipeRequest<'a> {
///     dish: &'a str,
///     ingredients: &'a [&'a str],
/// }
///
/// #[service]
/// trait Chef {
///     fn cook(&self, request: &RecipeRequest<'_>) -> Result<String>;
/// }
/// ```
///
/// `#[template]` takes what `#[user]` takes, and a field can be marked `#[display]`. In a template with
/// [blocks](crate::template#blocks), each item of a slice, an array, a `Vec` or an `Option` of such structs
/// renders as its template too.
pub use bespeak_macros::Template;
