use core::fmt::{self, Display, Write};

use serde::{Deserialize, Serialize};

use super::ToolProgress;
use super::extras::Extras;
use crate::error::error;
use crate::json::{self, Chars, ReadError, Reader, Style, WriteError};
use crate::message::write_cut_mark;
use crate::text::prefix;
use crate::transcript::Transcript;
use crate::{Event, Limits, Listener, Result, Scope};

/// One call of a tool: its arguments, and the place for its result.
pub struct Invocation<'a> {
    pub(crate) index: usize,
    pub(crate) call_id: &'a str,
    pub(crate) name: &'a str,
    pub(crate) json: &'a str,
    pub(crate) scratch: &'a mut [u8],
    pub(crate) scope: Scope<'a>,
    pub(crate) out: Transcript<'a>,
    /// Where the result begins in `out`.
    pub(crate) start: usize,
    pub(crate) limit: usize,
    pub(crate) limits: &'a Limits,
    pub(crate) listener: &'a mut dyn Listener,
    pub(crate) keeps_passages: bool,
    pub(crate) extras: Extras,
    pub(crate) status: Status,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Status {
    Unanswered,
    Succeeded,
    Failed,
    /// The arguments were refused, so the tool did not run.
    Rejected,
    /// The result will be given to the paused turn.
    Deferred,
}

impl<'a> Invocation<'a> {
    /// Which tool of the toolbox is called.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The call's id. It is unique in its turn, and stays the same if the call is run again after a
    /// crash. With the scope's `turn_id` it is a key for making a side effect happen once.
    pub fn call_id(&self) -> &'a str {
        self.call_id
    }

    /// The tool's own name.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The memory id and the context of the call.
    pub fn scope(&self) -> Scope<'a> {
        self.scope
    }

    /// The arguments as strict JSON that fits the tool's schema.
    pub fn arguments_json(&self) -> &'a str {
        self.json
    }

    /// The arguments as a `T`, which may borrow from them. Call this once, and pass its error on with
    /// `?`: the reason goes back to the model, and the turn goes on.
    pub fn arguments<T: Deserialize<'a>>(&mut self) -> Result<T> {
        let read = self.reader(self.json).read();
        read.map_err(|why| self.reject(format_args!("{why}")))
    }

    /// The argument `name`, or `None` if it was left out.
    #[doc(hidden)]
    pub fn optional<T: Deserialize<'a>>(&mut self, name: &str) -> Result<Option<T>> {
        let read = entry(self.json, name)
            .map(|json| self.reader(json).read())
            .transpose();
        read.map_err(|why| self.reject_argument(name, &why))
    }

    /// The argument `name`, which is null if it was left out.
    #[doc(hidden)]
    #[inline(never)]
    pub fn argument<T: Deserialize<'a>>(&mut self, name: &str) -> Result<T> {
        let read = self.argument_reader(name).read();
        read.map_err(|why| self.reject_argument(name, &why))
    }

    /// Sets the result: `()` as `Success`, text as it is, and anything else as JSON.
    pub fn succeed<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        if self.status == Status::Deferred {
            return Ok(());
        }
        self.answer(Status::Succeeded, &mut |out| {
            json::write(out, Style::ToolResult, value)
        })
    }

    /// Tells the model that the tool failed, and why.
    pub fn fail(&mut self, reason: impl Display) -> Result<()> {
        self.answer(Status::Failed, &mut |out| Ok(write!(out, "{reason}")?))
    }

    /// Says that the result will come from elsewhere: a browser, a queue or a person. The turn
    /// [pauses](crate::pause), and the application gives the result under the [call's id](Self::call_id).
    ///
    /// From here on [`succeed`](Self::succeed) does nothing, so a `#[tool]` can simply return this.
    /// [`fail`](Self::fail) takes the deferral back.
    pub fn defer(&mut self) -> Result<()> {
        self.status = Status::Deferred;
        Ok(())
    }

    /// Tells the listeners how far the tool has come. Pass the error on: it is how they cancel.
    pub fn report(&mut self, done: f64, total: Option<f64>, message: &str) -> Result<()> {
        let progress = ToolProgress {
            id: self.call_id,
            name: self.name,
            done,
            total,
            message,
        };
        crate::event::tell(self.listener, Event::ToolProgress(progress))
    }

    fn reader(&mut self, json: &'a str) -> Reader<'a> {
        let scratch = self
            .scratch
            .split_off_mut(..Reader::scratch_len(json.as_bytes()));
        Reader::new(json, scratch.unwrap_or_default(), usize::MAX)
    }

    fn argument_reader(&mut self, name: &str) -> Reader<'a> {
        self.reader(entry(self.json, name).unwrap_or("null"))
    }

    fn reject_argument(&mut self, name: &str, why: &ReadError) -> crate::Error {
        self.reject(format_args!("at `{name}`: {why}"))
    }

    fn reject(&mut self, reason: fmt::Arguments<'_>) -> crate::Error {
        let told = self.explain_invalid_arguments(reason);
        told.err()
            .unwrap_or_else(|| error!(InvalidInput, "the arguments are not valid"))
    }

    pub(super) fn explain_invalid_arguments(&mut self, reason: fmt::Arguments<'_>) -> Result<()> {
        self.answer(Status::Rejected, &mut |out: &mut dyn Write| {
            Ok(write!(
                out,
                "The arguments are not valid: {reason}. Correct them and call again."
            )?)
        })
    }

    /// Writes the result, in place of any earlier one.
    pub(crate) fn answer(
        &mut self,
        status: Status,
        write: &mut dyn FnMut(&mut dyn Write) -> Result<(), WriteError>,
    ) -> Result<()> {
        self.status = Status::Unanswered;
        self.out.truncate(self.start);
        let mut cutter = Cutter {
            out: &mut self.out,
            room: self.limit,
            cut: 0,
        };
        match (write(&mut cutter), cutter.cut) {
            (Ok(()), 0) => {}
            (Ok(()), cut) => write_cut_mark(&mut self.out, cut)?,
            (Err(WriteError::Sink), _) => return Err(self.out.full().into()),
            (Err(why), _) => {
                return Err(error!(
                    Tool,
                    "the result of `{}` cannot be written: {why}", self.name
                ));
            }
        }
        self.status = status;
        Ok(())
    }
}

/// The value of `key` in an object that the normaliser wrote, which has no white space.
fn entry<'a>(object: &'a str, key: &str) -> Option<&'a str> {
    let found = json::entries(object).find(|entry| Chars::quoted(entry.0).eq_str(key));
    found.map(|(_, value)| value)
}

/// Passes text on up to a limit, and counts the rest.
struct Cutter<'a> {
    out: &'a mut dyn Write,
    room: usize,
    cut: usize,
}

impl Write for Cutter<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let kept = prefix(text, if self.cut > 0 { 0 } else { self.room });
        self.room -= kept.len();
        self.cut = self.cut.saturating_add(text.len() - kept.len());
        self.out.write_str(kept)
    }
}

impl fmt::Debug for Invocation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Invocation")
            .field("name", &self.name)
            .field("arguments", &self.json)
            .finish_non_exhaustive()
    }
}
