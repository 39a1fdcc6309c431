use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::ops::ControlFlow;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::follow::{Attempt, Shown, comparable, wrappers};
use super::source::{Preview, Reply, Source};
use crate::event::Reaction;
use crate::output::read;
use crate::schema::{Kind, SchemaRef};
use crate::text::between;
use crate::{Describe, Event, Listener};

/// A [`Listener`] that shows the items of a list, each as soon as it is complete.
///
/// ```
/// use bespeak::{Listener, Result, service, stream::Items, testing::ScriptedModel};
///
/// #[service]
/// trait Guide {
///     fn cities(&self, country: &str, #[stream] events: &mut dyn Listener) -> Result<Vec<String>>;
/// }
///
/// let guide = GuideService::builder(ScriptedModel::new(["Graz\nLinz\nWels"])).build()?;
/// let mut seen = Vec::new();
/// guide.cities("Austria", &mut Items::new(|cities: &[String]| seen.push(cities.join(" "))))?;
/// assert_eq!(seen, ["Graz", "Graz Linz", "Graz Linz Wels"]);
/// # Ok::<(), bespeak::Error>(())
/// ```
///
/// What it shows has passed no output guard. Only the list that the method returns has.
pub struct Items<T, F> {
    source: Source,
    preview: ItemsPreview<T, F>,
}

struct ItemsPreview<T, F> {
    show: F,
    attempt: Attempt,
    items: Vec<T>,
}

impl<T, F, R> Items<T, F>
where
    T: DeserializeOwned + Describe,
    F: FnMut(&[T]) -> R,
    R: Reaction,
{
    /// Calls `show` once for each item, with all the items so far, of which the last is the new one.
    /// When those no longer count, it is called with none. `show` returns nothing, or a
    /// [`ControlFlow`] to be able to cancel.
    pub fn new(show: F) -> Self {
        Self {
            source: Source::default(),
            preview: ItemsPreview {
                show,
                attempt: Attempt::default(),
                items: Vec::new(),
            },
        }
    }
}

impl<T, F, R> Listener for Items<T, F>
where
    T: DeserializeOwned + Describe,
    F: FnMut(&[T]) -> R,
    R: Reaction,
{
    fn on_event(&mut self, event: Event<'_>) -> ControlFlow<()> {
        self.source.on_event(event, &mut self.preview)
    }

    fn wants_tool_call_deltas(&self) -> bool {
        self.source.wants_tool_call_deltas()
    }
}

impl<T, F, R> Preview for ItemsPreview<T, F>
where
    T: DeserializeOwned + Describe,
    F: FnMut(&[T]) -> R,
    R: Reaction,
{
    fn grow(&mut self, reply: Reply<'_>) -> ControlFlow<()> {
        let schema = SchemaRef::of::<Vec<T>>();
        let has_objects = matches!(
            SchemaRef::of::<T>().view().kind,
            Kind::Object { .. } | Kind::Union
        );
        while matches!(self.attempt.shown, Shown::Nothing | Shown::Part)
            && let Some(whole) = self.attempt.scanner.next_value(reply.text)
        {
            let (open, text) = (
                self.attempt.scanner.open(),
                between(reply.text, whole.start, whole.end),
            );
            if open.len() > 2 {
                continue;
            }
            match open.get(wrappers(reply, open, schema)..) {
                Some([list]) if !list.is_object && list.len == self.items.len() + 1 => {
                    self.add(text)?
                }
                Some([]) if text.starts_with('[') && !self.items.is_empty() => self.stop(),
                // JSON lines: objects one after the other, with no list around them.
                Some([]) if open.is_empty() && has_objects && text.starts_with('{') => {
                    self.add(text)?
                }
                _ => {}
            }
        }
        match self.attempt.new_lines(reply.text, schema) {
            Some(lines) => self.catch_up(lines, Shown::Lines),
            None => ControlFlow::Continue(()),
        }
    }

    fn finish(&mut self, text: &str) -> ControlFlow<()> {
        self.catch_up(text.into(), Shown::Whole)
    }

    fn restart(&mut self) -> ControlFlow<()> {
        self.attempt = Attempt::default();
        self.withdraw()
    }
}

impl<T, F, R> ItemsPreview<T, F>
where
    T: DeserializeOwned + Describe,
    F: FnMut(&[T]) -> R,
    R: Reaction,
{
    /// Shows the item that `text` reads as.
    fn add(&mut self, text: &str) -> ControlFlow<()> {
        // Alone, a text would be read as the model's own words, quotes and all.
        let read = read::<Vec<T>>(&format!("[{text}]")).ok();
        // What the scanner takes for one bare value, the reader may split into several.
        let Some([item]) = read.and_then(|items| <[T; 1]>::try_from(items).ok()) else {
            if !self.items.is_empty() {
                self.stop();
            }
            return ControlFlow::Continue(());
        };
        let list = &mut self.attempt.shown_text;
        let separator = if list.pop().is_some() { "," } else { "[" };
        list.extend([separator, text, "]"]);
        self.attempt.shown = Shown::Part;
        self.push(item)
    }

    /// Shows no more until the reply is complete.
    fn stop(&mut self) {
        self.attempt.shown = Shown::Whole;
    }

    /// Makes the items those that `text` reads as. If the ones that were shown are not the first of
    /// them, it starts again.
    fn catch_up(&mut self, text: String, shown: Shown) -> ControlFlow<()> {
        let Ok(items) = read::<Vec<T>>(&text) else {
            return ControlFlow::Continue(());
        };
        let texts = [&self.attempt.shown_text, &text];
        let continues = match texts.map(|text| comparable(SchemaRef::of::<Vec<T>>(), text)) {
            [Some(Value::Array(old)), Some(Value::Array(new))] => new.starts_with(&old),
            _ => false,
        };
        if !continues {
            self.withdraw()?;
        }
        if !items.is_empty() {
            (self.attempt.shown, self.attempt.shown_text) = (shown, text);
        }
        let mut new_items = items.into_iter().skip(self.items.len());
        new_items.try_for_each(|item| self.push(item))
    }

    fn push(&mut self, item: T) -> ControlFlow<()> {
        self.items.push(item);
        (self.show)(&self.items).into_flow()
    }

    fn withdraw(&mut self) -> ControlFlow<()> {
        if self.items.is_empty() {
            return ControlFlow::Continue(());
        }
        self.items.clear();
        (self.show)(&[]).into_flow()
    }
}

impl<T, F> fmt::Debug for Items<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Items").finish_non_exhaustive()
    }
}
