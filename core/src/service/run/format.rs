//! Asking for the return type, and writing all else that is sent but never stored.

use super::{Run, Setup};
use crate::Result;
use crate::message::MessageRef;
use crate::model::SchemaSupport;
use crate::output::{Format, is_raw_text};
use crate::schema::{Kind, SchemaRef, check_size, write_instruction, write_text_instruction};
use crate::service::examples::ExampleWriter;
use crate::tool::Catalog;
use crate::transcript::Transcript;
use crate::transcript::record::tag;

/// The ways in which one turn asks for its return type.
#[derive(Clone, Copy, Default)]
pub(in crate::service) struct FormatRequest {
    pub(super) in_words: bool,
    pub(super) by_schema: bool,
    pub(in crate::service) by_tool: bool,
    /// A schema would keep the model from calling tools. So it is held back until the model gives an
    /// answer that cannot be read, and is then sent in place of the tools.
    pub(super) is_schema_deferred: bool,
}

impl FormatRequest {
    fn of(format: Format) -> Self {
        Self {
            in_words: matches!(format, Format::Instruction | Format::Both),
            by_schema: matches!(format, Format::Native | Format::Both),
            by_tool: format == Format::Tool,
            is_schema_deferred: false,
        }
    }

    /// For a service that has no other way to ask than a schema.
    fn by_schema_alone(setup: &Setup<'_>, tools: &dyn Catalog) -> Self {
        let profile = setup.parts.model().profile();
        let blocks_tools =
            profile.schema() != SchemaSupport::None && !profile.schema_beside_tools();
        let is_chosen =
            setup.prompt.method.format.unwrap_or(setup.settings.format) == Format::Native;
        Self {
            is_schema_deferred: blocks_tools && !is_chosen && !tools.is_empty(),
            ..Self::of(Format::Native)
        }
    }

    /// Whether the answer follows the JSON Schema, whose root is always an object.
    pub(in crate::service) fn is_wrapped(self) -> bool {
        self.by_schema || self.by_tool
    }
}

impl Run<'_> {
    #[inline(never)]
    pub(super) fn request_format(&mut self, tools: &dyn Catalog) -> Result<()> {
        let (setup, hooks) = (self.setup, self.setup.codec.format);
        let view = setup.schema.view();
        let is_text = is_raw_text(setup.schema);
        let (format, write_instruction) = match hooks.choose_format {
            _ if view.kind == Kind::Null => (FormatRequest::default(), None),
            // Free text has no format, but is told its length if that is limited.
            _ if is_text => {
                let hook = hooks.write_length_instruction;
                let hook = hook.filter(|_| view.rules.limits_len());
                (FormatRequest::default(), hook)
            }
            Some(choose_format) => {
                let format = choose_format(setup, tools);
                let hook = hooks.write_format_instruction;
                (format, hook.filter(|_| format.in_words))
            }
            None => (FormatRequest::by_schema_alone(setup, tools), None),
        };
        self.state.format = format;

        if write_instruction.is_some() || !self.state.passages.is_empty() {
            let record = self.transcript.open(tag::SENT_TEXT)?;
            self.write_question_with_passages()?;
            if let Some(write_instruction) = write_instruction {
                write_instruction(&mut self.transcript, setup.schema)?;
            }
            self.transcript.close(record);
            self.state.layout.sent_text = Some(self.transcript.span_since(record.body_start()));
        }
        if let Some(write_examples) = setup.prompt.linked.write_examples {
            write_examples(self)?;
        }
        Ok(())
    }

    fn write_question_with_passages(&mut self) -> Result<()> {
        if let Some(inject_passages) = self.setup.settings.linked.inject_passages
            && !self.state.passages.is_empty()
        {
            return inject_passages(self);
        }
        let question = self.state.layout.question;
        Ok(self.transcript.split(0, |mut split| {
            let text = MessageRef::at(split.turn, question).text();
            split.out.push(text.as_bytes())
        })?)
    }
}

pub(in crate::service) fn choose_format(setup: &Setup<'_>, tools: &dyn Catalog) -> FormatRequest {
    let profile = setup.parts.model().profile();
    let format = match setup.prompt.method.format.unwrap_or(setup.settings.format) {
        Format::Auto => match profile.schema() {
            _ if !tools.is_empty() && !profile.schema_beside_tools() => Format::Instruction,
            SchemaSupport::None => Format::Instruction,
            SchemaSupport::Grammar => Format::Both,
            SchemaSupport::Full => Format::Native,
        },
        chosen => chosen,
    };
    FormatRequest::of(format)
}

pub(in crate::service) fn write_format_instruction(
    out: &mut Transcript<'_>,
    schema: SchemaRef<'_>,
) -> Result<()> {
    write_instruction(out, schema).or_else(|_| {
        check_size(schema)?;
        Err(out.full().into())
    })
}

pub(in crate::service) fn write_length_instruction(
    out: &mut Transcript<'_>,
    schema: SchemaRef<'_>,
) -> Result<()> {
    Ok(write_text_instruction(out, schema).map_err(|_| out.full())?)
}

pub(in crate::service) fn write_examples(run: &mut Run<'_>) -> Result<()> {
    let Some(examples) = run.setup.prompt.examples else {
        return Ok(());
    };
    let record = run.transcript.open(tag::EXAMPLES)?;
    examples.write(&mut ExampleWriter {
        out: run.transcript.reborrow(),
        setup: run.setup,
        format: run.state.format,
        count: 0,
    })?;
    run.transcript.close(record);
    run.state.layout.examples = run.transcript.span_since(record.body_start());
    Ok(())
}
