//! Reading by a parsed JSON Schema, which can allow more than its shape does, and less.

use super::{Parsed, Purpose, Task};
use crate::json::value_len;
use crate::schema::Validation;
use crate::text::as_text;
use crate::transcript::{Full, Span, Transcript};

impl Task<'_> {
    /// Arguments that the schema allows are passed on as they are. Anything else goes through the
    /// reader, and what that makes of it must then be allowed.
    pub(super) fn rewrite_and_validate(
        &self,
        validation: &Validation,
        text: &str,
        out: &mut Transcript<'_>,
    ) -> Result<Parsed<Span>, Full> {
        let (start, is_arguments) = (out.len(), self.purpose == Purpose::Arguments);
        let as_it_is = || {
            let json = text.trim_ascii();
            let is_json = value_len(json, self.depth) == Some(json.len());
            is_json.then(|| validation.accept(self.schema, json))?
        };
        if let Some(json) = is_arguments.then(as_it_is).flatten() {
            out.push(json.as_bytes())?;
            return Ok(Parsed::Accepted(out.span_since(start)));
        }
        let parsed = (self.parser.rewrite)(text, self, out)?;
        if let Parsed::Rejected(_) = parsed {
            return Ok(parsed);
        }
        let Err(reason) = validation.check(as_text(out.since(start)), is_arguments) else {
            return Ok(parsed);
        };
        out.truncate(start);
        // The reader drops an answer's unknown keys, and the schema may have asked for one of them.
        if let Some(json) = (!is_arguments).then(as_it_is).flatten() {
            out.push(json.as_bytes())?;
            return Ok(Parsed::Accepted(out.span_since(start)));
        }
        out.push(reason.as_bytes())?;
        Ok(Parsed::Rejected(out.span_since(start)))
    }
}
