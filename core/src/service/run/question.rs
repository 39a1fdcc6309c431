//! The system message and the user's message, and the checks of the latter.

use bespeak_syntax::OrBug;

use super::{Run, Setup};
use crate::error::error;
use crate::guard::{Input, Judgement, Verdict};
use crate::message::{Media, MessageRef};
use crate::service::Moderation;
use crate::service::parts::Role;
use crate::template::{Rendering, Syntax, Template};
use crate::transcript::record::{VERSION, tag};
use crate::transcript::{Open, Span, Transcript};
use crate::{Error, Label, Result};

/// What media a user's message has.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::service) enum Attached {
    Nothing,
    Kept,
    /// None of it is for history. This names the kind of the first.
    OnlySent(&'static str),
}

impl Run<'_> {
    #[inline(never)]
    pub(super) fn write_question(&mut self) -> Result<()> {
        let (method, linked) = (&self.setup.prompt.method, &self.setup.settings.linked);
        self.transcript.push(&[VERSION])?;
        self.write_system()?;
        let has_media = self.write_user()?;

        #[cfg(feature = "alloc")]
        {
            self.state.is_input_unchecked = true;
        }
        if let Some(guard_input) = linked.guard_input {
            guard_input(self)?;
        }
        if !has_media && self.question().text().trim_ascii().is_empty() {
            return Err(error!(InvalidInput, "the user's message is empty"));
        }
        if let Some(moderate_question) = linked.moderate_question
            && method.moderation != Moderation::Off
        {
            moderate_question(self)?;
        }
        #[cfg(feature = "alloc")]
        {
            self.state.is_input_unchecked = false;
        }
        Ok(())
    }

    /// The method's template comes first, then that of `system_for`, the builder's and the trait's.
    fn write_system(&mut self) -> Result<()> {
        let (prompt, settings) = (self.setup.prompt, self.setup.settings);
        if let Some(write_chosen_system) = settings.linked.write_chosen_system
            && prompt.method.system.is_none()
        {
            write_chosen_system(self)?;
        }
        let from_builder = (settings.linked.parse_system_template)
            .zip(settings.system.as_ref())
            .map(|(parse_system_template, text)| {
                parse_system_template(settings.linked.syntax, text)
            });
        let template = prompt.method.system.or(from_builder);
        match template.or(prompt.method.trait_system) {
            Some(template) if self.state.layout.system.is_none() => {
                self.render_system(template, !prompt.is_declared)
            }
            _ => Ok(()),
        }
    }

    /// A system message that renders as white space is not sent.
    fn render_system(&mut self, template: Template<'_>, null_is_error: bool) -> Result<()> {
        let (setup, out) = (self.setup, &mut self.transcript);
        let message = out.open(tag::SENT_SYSTEM)?;
        let text = out.open(tag::TEXT)?;
        let variables = setup.prompt.variables;
        let write = |rendering: &mut Rendering<'_>| template.render(rendering, variables);
        setup.render(out, null_is_error, &write)?;
        out.close(text);
        out.close(message);
        let is_blank = out.since(text.body_start()).trim_ascii().is_empty();
        self.state.layout.system = (!is_blank).then(|| out.span_since(message.body_start()));
        Ok(())
    }

    /// Returns whether the message has media. Its text comes last, where a guard can replace it.
    fn write_user(&mut self) -> Result<bool> {
        let (setup, out) = (self.setup, &mut self.transcript);
        let message = out.open(tag::USER)?;
        let attached = match setup.prompt.linked.write_name_and_media {
            Some(write_name_and_media) => write_name_and_media(setup, out)?,
            None => Attached::Nothing,
        };
        let text = out.open(tag::TEXT)?;
        match setup.prompt.text {
            Some(text) => out.push(text.as_bytes())?,
            None => setup.render_user(out, setup.prompt.variables)?,
        }
        // Providers refuse an empty message, which is all that history would have of this one.
        if let Attached::OnlySent(kind) = attached
            && out.since(text.body_start()).trim_ascii().is_empty()
        {
            out.push_fmt(format_args!("[{kind}]"))?;
        }
        out.close(text);
        out.close(message);
        self.state.layout.question = message.offset();
        Ok(attached != Attached::Nothing)
    }

    /// Makes `new_text`, which a guard wrote after the user's message, the text of that message.
    fn replace_question_text(&mut self, new_text: Span) {
        let (question, turn) = (self.state.layout.question, self.transcript.turn());
        let old_text = question.body(turn).find(turn, tag::TEXT).or_bug();
        self.transcript.remove(old_text.start..new_text.start);
        self.transcript.close(Open::of_body(old_text));
        self.transcript.close(Open::at(question.0));
    }
}

pub(in crate::service) fn parse_system_template(syntax: Syntax, text: &Label) -> Template<'_> {
    syntax.template(text.as_str())
}

pub(in crate::service) fn write_chosen_system(run: &mut Run<'_>) -> Result<()> {
    let syntax = run.setup.settings.linked.syntax;
    for part in run.setup.parts.iter() {
        if let (Role::SystemChooser(chooser), Some(id)) = (part, run.setup.scope.memory_id) {
            chooser.choose(id, &mut |text| {
                run.render_system(syntax.template(text), false)
            })?;
        }
    }
    Ok(())
}

pub(in crate::service) fn write_name_and_media(
    setup: &Setup<'_>,
    out: &mut Transcript<'_>,
) -> Result<Attached> {
    let prompt = setup.prompt;
    let given_name = prompt.user_name.as_ref().map(|name| name as _);
    if let Some(name) = prompt.declared_user_name.or(given_name) {
        let record = out.open(tag::NAME)?;
        setup.render(out, false, &|rendering| name.render("", rendering))?;
        out.close(record);
        if out.len() == record.body_start() {
            out.truncate(record.start());
        }
    }
    // Requests take media from the caller, so it is copied only for a turn that may outlive the call.
    if setup.stores_in().is_some() || prompt.can_pause {
        for media in prompt.media.iter().filter(|media| media.is_kept()) {
            let advice = "media needs room unless it is sent `without_history()`";
            (media.encode(out)).map_err(|full| Error::from(full).with_preface(advice))?;
        }
    }
    Ok(match prompt.media.iter().next() {
        None => Attached::Nothing,
        Some(_) if prompt.media.iter().any(Media::is_kept) => Attached::Kept,
        Some(first) => Attached::OnlySent(first.kind_name()),
    })
}

pub(in crate::service) fn guard_input(run: &mut Run<'_>) -> Result<()> {
    let (scope, question) = (run.setup.scope, run.state.layout.question);
    for part in run.setup.parts.iter() {
        let Role::InputGuard(guard) = part else {
            continue;
        };
        let verdict = run.transcript.split(0, |split| {
            let text = MessageRef::at(split.turn, question).text();
            let mut input = Input(Judgement::new(text, scope, split.out));
            guard(&mut input)?;
            input.0.finish()
        })?;
        if let Verdict::Rewrite(new_text) = verdict {
            run.replace_question_text(new_text);
        }
    }
    Ok(())
}

pub(in crate::service) fn moderate_question(run: &mut Run<'_>) -> Result<()> {
    run.review(&[run.question().text()], [&[]; 2])
}
