//! Worked examples, written as earlier turns in the format that is asked for.

#![allow(missing_docs, reason = "only generated code names these")]
#![expect(missing_debug_implementations, clippy::exhaustive_structs)]

use core::fmt::Write;

use serde::Serialize;

use super::run::{ANSWER_TOOL, FormatRequest, Setup};
use crate::Result;
use crate::json::{self, Style, WriteError};
use crate::message::write_text;
use crate::template::Value;
use crate::text::Short;
use crate::transcript::Transcript;
use crate::transcript::record::tag;

/// An array, slice or vector of pairs: an input, and the answer that it should get.
pub trait Examples: WriteExamples {}

impl<T: WriteExamples> Examples for T {}

/// Seals [`Examples`].
pub trait WriteExamples {
    fn write(&self, writer: &mut ExampleWriter<'_>) -> Result<()>;
}

impl<I: Serialize, A: Serialize> WriteExamples for &[(I, A)] {
    fn write(&self, writer: &mut ExampleWriter<'_>) -> Result<()> {
        self.iter()
            .try_for_each(|(input, answer)| writer.add(input, answer))
    }
}

impl<I: Serialize, A: Serialize, const N: usize> WriteExamples for [(I, A); N] {
    fn write(&self, writer: &mut ExampleWriter<'_>) -> Result<()> {
        self.as_slice().write(writer)
    }
}

#[cfg(feature = "alloc")]
impl<I: Serialize, A: Serialize> WriteExamples for alloc::vec::Vec<(I, A)> {
    fn write(&self, writer: &mut ExampleWriter<'_>) -> Result<()> {
        self.as_slice().write(writer)
    }
}

pub struct ExampleFn<F: Fn(&mut ExampleWriter<'_>) -> Result<()>>(pub F);

impl<F: Fn(&mut ExampleWriter<'_>) -> Result<()>> WriteExamples for ExampleFn<F> {
    fn write(&self, writer: &mut ExampleWriter<'_>) -> Result<()> {
        (self.0)(writer)
    }
}

pub struct ExampleWriter<'a> {
    pub(super) out: Transcript<'a>,
    pub(super) setup: &'a Setup<'a>,
    pub(super) format: FormatRequest,
    pub(super) count: usize,
}

type WriteAnswer<'w> = &'w dyn Fn(&mut dyn Write, Style) -> Result<(), WriteError>;

impl ExampleWriter<'_> {
    pub fn add<A: Serialize>(&mut self, variables: &dyn Value, answer: &A) -> Result<()> {
        self.add_erased(variables, &|out, style| json::write(out, style, answer))
    }

    fn add_erased(&mut self, variables: &dyn Value, answer: WriteAnswer<'_>) -> Result<()> {
        self.count += 1;
        let message = self.out.open(tag::USER)?;
        let text = self.out.open(tag::TEXT)?;
        self.setup.render_user(&mut self.out, variables)?;
        self.out.close(text);
        self.out.close(message);

        let message = self.out.open(tag::ASSISTANT)?;
        if !self.format.by_tool {
            self.answer(tag::TEXT, answer)?;
            self.out.close(message);
            return Ok(());
        }
        let id = Short::<32>::of(format_args!("example{:02}", self.count));
        let call = self.out.open(tag::CALL)?;
        let [id, name] = [id.as_str(), ANSWER_TOOL].map(str::as_bytes);
        self.out.record(tag::FIELD, id)?;
        self.out.record(tag::FIELD, name)?;
        self.answer(tag::FIELD, answer)?;
        self.out.close(call);
        self.out.close(message);

        let result = self.out.open(tag::TOOL)?;
        self.out.fields(tag::RESULT, &[id, name, b"Success"])?;
        self.out.close(result);
        // Some providers refuse a user's message straight after a tool's.
        Ok(write_text(
            &mut self.out,
            tag::ASSISTANT,
            format_args!("Done."),
        )?)
    }

    fn answer(&mut self, tag: u8, answer: WriteAnswer<'_>) -> Result<()> {
        let view = self.setup.schema.view();
        let wrapper = view.wrapper_key().filter(|_| self.format.is_wrapped());
        let style = match self.format.is_wrapped() {
            true => Style::Json,
            false if view.is_lines() => Style::Lines,
            false => Style::ToolResult,
        };
        let record = self.out.open(tag)?;
        if let Some(key) = wrapper {
            self.out.push_fmt(format_args!("{{\"{key}\":"))?;
        }
        let written = answer(&mut self.out, style);
        written.map_err(|why| super::run::unrendered(why.into(), &self.out))?;
        if wrapper.is_some() {
            self.out.push(b"}")?;
        }
        self.out.close(record);
        Ok(())
    }
}
