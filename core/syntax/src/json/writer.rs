//! Writing JSON piece by piece.

use core::fmt::{Result, Write};

use super::{EscapeStyle, FAVOURS_SPEED, write_escaped};

/// Writes compact JSON, and puts a comma wherever one is due. It does not check the nesting.
///
/// ```
/// use bespeak_syntax::json::{EscapeStyle, Writer};
///
/// let mut json = Writer::new(String::new(), EscapeStyle::Short);
/// json.open("{")?;
/// json.key("sizes")?;
/// json.open("[")?;
/// json.value("1")?;
/// json.string("two\t")?;
/// json.close("]")?;
/// json.close("}")?;
/// assert_eq!(json.out(), r#"{"sizes":[1,"two\t"]}"#);
/// # Ok::<(), core::fmt::Error>(())
/// ```
#[derive(Debug)]
pub struct Writer<W> {
    out: W,
    style: EscapeStyle,
    is_comma_due: bool,
}

impl<W: Write> Writer<W> {
    /// A writer that has written nothing.
    pub fn new(out: W, style: EscapeStyle) -> Self {
        Self {
            out,
            style,
            is_comma_due: false,
        }
    }

    /// The sink, for continuing a [`value`](Self::value) with text that needs no escaping.
    #[inline]
    pub fn out(&mut self) -> &mut W {
        &mut self.out
    }

    /// Writes text that is JSON already: a value, the start of one, or whole members.
    #[inline]
    pub fn value(&mut self, json: &str) -> Result {
        if core::mem::replace(&mut self.is_comma_due, true) {
            self.out.write_str(",")?;
        }
        self.out.write_str(json)
    }

    /// Writes text that no comma may follow: an opening bracket, or a key with its colon.
    #[inline]
    pub fn open(&mut self, json: &str) -> Result {
        self.value(json)?;
        self.is_comma_due = false;
        Ok(())
    }

    /// Writes a closing bracket.
    #[inline]
    pub fn close(&mut self, bracket: &str) -> Result {
        self.is_comma_due = true;
        self.out.write_str(bracket)
    }

    /// Starts a member.
    pub fn key(&mut self, name: &str) -> Result {
        self.open("\"")?;
        self.escaped(name)?;
        self.out.write_str("\":")
    }

    /// Starts a member whose `name` needs no escaping, which is quicker.
    #[inline]
    pub fn plain_key(&mut self, name: &str) -> Result {
        self.open("\"")?;
        self.out.write_str(name)?;
        self.out.write_str("\":")
    }

    /// Writes a string.
    pub fn string(&mut self, text: &str) -> Result {
        self.value("\"")?;
        self.escaped(text)?;
        self.out.write_str("\"")
    }

    /// Continues a string that was started with `value("\"")`.
    #[inline]
    pub fn escaped(&mut self, text: &str) -> Result {
        match FAVOURS_SPEED {
            true => write_escaped(&mut self.out, text, self.style),
            // One copy for all sinks.
            false => write_escaped::<dyn Write>(&mut self.out, text, self.style),
        }
    }

    /// Whether the next key or value gets a comma before it.
    pub fn is_comma_due(&self) -> bool {
        self.is_comma_due
    }

    /// Goes back to an earlier answer of [`is_comma_due`](Self::is_comma_due), for a caller whose
    /// sink has dropped what was written since.
    pub fn set_comma_due(&mut self, is_due: bool) {
        self.is_comma_due = is_due;
    }
}
