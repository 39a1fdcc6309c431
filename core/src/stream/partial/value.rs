use alloc::string::String;
use core::fmt;
use core::marker::PhantomData;
use core::ops::ControlFlow;

use bespeak_syntax::OrBug;
use serde::de::DeserializeOwned;

use super::close::closings;
use super::follow::{Attempt, Shown, comparable, wrappers};
use super::source::{Preview, Reply, Source};
use crate::event::Reaction;
use crate::output::read;
use crate::schema::SchemaRef;
use crate::text::between;
use crate::{Describe, Event, Listener};

/// A [`Listener`] that shows a typed answer as far as it has come.
///
/// ```
/// use bespeak::{Describe, Listener, Result, service, stream::Partial, testing::ScriptedModel};
///
/// #[derive(serde::Deserialize, Describe)]
/// struct Recipe {
///     title: String,
///     price: Option<f64>,
/// }
///
/// #[service]
/// trait Chef {
///     fn invent(&self, wish: &str, #[stream] events: &mut dyn Listener) -> Result<Recipe>;
/// }
///
/// let model = ScriptedModel::new([r#"{"title": "Pea soup", "price": 10.10}"#]);
/// let mut seen = Vec::new();
/// let mut partial = Partial::new(|so_far: Option<Recipe>| {
///     seen.extend(so_far.map(|recipe| format!("{} {:?}", recipe.title, recipe.price)));
/// });
/// ChefService::builder(model).build()?.invent("Something green", &mut partial)?;
/// assert_eq!(seen, ["Pea  None", "Pea soup None", "Pea soup Some(10.1)"]);
/// # Ok::<(), bespeak::Error>(())
/// ```
///
/// Text, lists and maps start empty and grow. Anything else appears only when it is whole, and so a
/// struct appears only once it has its required numbers, booleans, enums and dates. `T` is usually the
/// method's return type, but can be any that reads the same JSON, such as one with more `Option`s.
///
/// What it shows has passed no output guard. Only the value that the method returns has.
pub struct Partial<T, F> {
    source: Source,
    preview: ValuePreview<T, F>,
}

struct ValuePreview<T, F> {
    show: F,
    attempt: Attempt,
    /// How far into the reply the value that was shown goes.
    shown_end: usize,
    answer: PhantomData<fn() -> T>,
}

impl<T, F, R> Partial<T, F>
where
    T: DeserializeOwned + Describe,
    F: FnMut(Option<T>) -> R,
    R: Reaction,
{
    /// Calls `show` with the answer each time that it may have grown, and with `None` when what was
    /// shown no longer counts. `show` returns nothing, or a [`ControlFlow`] to be able to cancel.
    pub fn new(show: F) -> Self {
        Self {
            source: Source::default(),
            preview: ValuePreview {
                show,
                attempt: Attempt::default(),
                shown_end: 0,
                answer: PhantomData,
            },
        }
    }
}

impl<T, F, R> Listener for Partial<T, F>
where
    T: DeserializeOwned + Describe,
    F: FnMut(Option<T>) -> R,
    R: Reaction,
{
    fn on_event(&mut self, event: Event<'_>) -> ControlFlow<()> {
        self.source.on_event(event, &mut self.preview)
    }

    fn wants_tool_call_deltas(&self) -> bool {
        self.source.wants_tool_call_deltas()
    }
}

impl<T, F, R> Preview for ValuePreview<T, F>
where
    T: DeserializeOwned + Describe,
    F: FnMut(Option<T>) -> R,
    R: Reaction,
{
    fn grow(&mut self, reply: Reply<'_>) -> ControlFlow<()> {
        let schema = SchemaRef::of::<T>();
        while self.follows_brackets()
            && let Some(whole) = self.attempt.scanner.next_value(reply.text)
        {
            let (open, text) = (
                self.attempt.scanner.open(),
                between(reply.text, whole.start, whole.end),
            );
            if open.len() <= 1
                && open.len() == wrappers(reply, open, schema)
                && text.starts_with(['{', '['])
            {
                self.read_and_show(text.into(), Shown::Whole)?;
            }
        }
        match self.attempt.new_lines(reply.text, schema) {
            Some(lines) => self.read_and_show(lines, Shown::Lines),
            None => self.show_open_part(reply),
        }
    }

    fn finish(&mut self, text: &str) -> ControlFlow<()> {
        self.read_and_show(text.into(), Shown::Whole)
    }

    fn restart(&mut self) -> ControlFlow<()> {
        self.shown_end = 0;
        match core::mem::take(&mut self.attempt).shown {
            Shown::Nothing => ControlFlow::Continue(()),
            _ => (self.show)(None).into_flow(),
        }
    }
}

impl<T, F, R> ValuePreview<T, F>
where
    T: DeserializeOwned + Describe,
    F: FnMut(Option<T>) -> R,
    R: Reaction,
{
    fn follows_brackets(&self) -> bool {
        matches!(self.attempt.shown, Shown::Nothing | Shown::Part)
    }

    fn show_open_part(&mut self, reply: Reply<'_>) -> ControlFlow<()> {
        let progress = self.attempt.scanner.progress();
        let is_open = self.follows_brackets() && !self.attempt.scanner.open().is_empty();
        if !is_open || !self.attempt.may_read(progress) {
            return ControlFlow::Continue(());
        }
        let (scanner, schema) = (&self.attempt.scanner, SchemaRef::of::<T>());
        let open = scanner.open();
        let open = open.get(wrappers(reply, open, schema)..).or_bug();
        let mut wasted = 0;
        let found = closings(reply.text, open, scanner.open_string(), schema)
            .take_while(|closed| closed.end > self.shown_end)
            .find_map(|closed| {
                let value = read(&closed.text).inspect_err(|_| wasted += closed.text.len());
                Some((value.ok()?, closed))
            });
        self.attempt.count_reading(wasted);
        let Some((value, closed)) = found else {
            return ControlFlow::Continue(());
        };
        self.shown_end = closed.end;
        self.show(value, closed.text, Shown::Part)
    }

    fn read_and_show(&mut self, text: String, shown: Shown) -> ControlFlow<()> {
        match read(&text) {
            Ok(value) => self.show(value, text, shown),
            Err(_) => ControlFlow::Continue(()),
        }
    }

    /// Shows `value`, which `text` reads as, unless it is cheap to tell that the user has just seen it.
    fn show(&mut self, value: T, text: String, shown: Shown) -> ControlFlow<()> {
        let (schema, last) = (SchemaRef::of::<T>(), &self.attempt.shown_text);
        let is_repeat = match (self.attempt.shown, shown) {
            (Shown::Nothing, _) => false,
            (_, Shown::Part) => text == *last,
            _ => comparable(schema, &text).is_some_and(|new| Some(new) == comparable(schema, last)),
        };
        (self.attempt.shown, self.attempt.shown_text) = (shown, text);
        match is_repeat {
            true => ControlFlow::Continue(()),
            false => (self.show)(Some(value)).into_flow(),
        }
    }
}

impl<T, F> fmt::Debug for Partial<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Partial").finish_non_exhaustive()
    }
}
