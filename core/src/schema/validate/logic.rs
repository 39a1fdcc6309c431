//! The keywords that apply further schemas to the same value.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::{Fault, Fit, Subject, Validator, Verdict};
use crate::schema::document::{Document, Json};
use crate::text::prefix;

impl<'d> Validator<'d> {
    pub(super) fn logic(&mut self, schema: &'d Json, subject: Subject<'d, '_>) -> Verdict {
        let mut fit = Fit::default();
        for part in schema.items_at("allOf") {
            fit.add(self.apply(part, subject)?);
        }
        for keyword in ["anyOf", "oneOf"] {
            if let Some(options) = schema.get(keyword) {
                fit.add(self.options(schema, keyword, options.items(), subject)?);
            }
        }
        if let Some(excluded) = schema.get("not")
            && let Ok(found) = self.apply(excluded, Subject::new(subject.value))
        {
            self.require(found.is_in_doubt, schema, "not")?;
            fit.is_in_doubt = true;
        }
        if let Some(condition) = schema.get("if") {
            fit.add(self.conditional(schema, condition, subject)?);
        }
        Ok(fit)
    }

    fn conditional(
        &mut self,
        schema: &'d Json,
        condition: &'d Json,
        subject: Subject<'d, '_>,
    ) -> Verdict {
        let (mut fit, branch) = match self.apply(condition, subject) {
            Ok(fit) if fit.is_in_doubt => return Ok(fit),
            Ok(fit) => (fit, "then"),
            Err(_) => (Fit::default(), "else"),
        };
        fit.add(self.apply(schema.get(branch).unwrap_or(Json::ANY), subject)?);
        Ok(fit)
    }

    fn options(
        &mut self,
        schema: &Json,
        keyword: &str,
        options: &'d [Json],
        subject: Subject<'d, '_>,
    ) -> Verdict {
        let is_exclusive = keyword == "oneOf" && !are_whole_types(self.document, options);
        let (mut fit, mut sure, mut faults) = (Fit::default(), 0, Vec::new());
        for option in options {
            match self.apply(option, subject) {
                Ok(found) => {
                    sure += usize::from(!found.is_in_doubt);
                    fit.add(found);
                }
                Err(fault) => faults.push(fault),
            }
            if sure > 0 && !is_exclusive && !subject.is_tracked {
                return Ok(Fit::default());
            }
        }
        if faults.len() == options.len() {
            return Err(fits_none(&faults));
        }
        if is_exclusive && sure > 1 {
            let rule = self
                .document
                .brief(keyword, schema.get(keyword).unwrap_or(Json::ANY));
            let rule = rule.as_deref().unwrap_or("its options");
            return Err(Fault::new(format!("the value must fit only one of {rule}")));
        }
        Ok(fit)
    }
}

/// Whether each option of a `oneOf` states its type. Generators write any union so, even one whose
/// options overlap, and the model is told `anyOf`: it could not mend a value that fits two.
pub(super) fn are_whole_types(document: &Document, options: &[Json]) -> bool {
    options.iter().all(|option| {
        option.has("type")
            || document
                .parts(&[option])
                .iter()
                .any(|part| part.has("type"))
    })
}

fn fits_none(faults: &[Fault]) -> Fault {
    const MAX_REASONS: usize = 4;
    const MAX_REASON_BYTES: usize = 200;

    let mut reasons: Vec<String> = Vec::new();
    for fault in faults {
        let reason = prefix(&fault.to_string(), MAX_REASON_BYTES).into();
        if !reasons.contains(&reason) {
            reasons.push(reason);
        }
        if reasons.len() == MAX_REASONS {
            break;
        }
    }
    let reasons = reasons.join("; or ");
    Fault::new(format!("the value fits none of the options ({reasons})"))
}
