//! The programmer's mistakes that the compiler cannot see.

use bespeak_syntax::{CLOCK_VARIABLES, OrBug, split_path};

use super::engine::Assembly;
use super::parts::{List, Role};
use super::run::{INJECTION_VARIABLES, PASSAGES_VARIABLE, Toolset, check_named_tools};
use super::{Declaration, Method, Moderation};
use crate::error::error;
use crate::output::Format;
use crate::tool::Catalog;
use crate::{Label, Result};

pub(super) fn check_service<D: Declaration>(assembly: Assembly<'_>) -> Result<()> {
    check_parts(assembly, D::METHODS)?;
    for method in D::METHODS.unwrap_or_default() {
        check_essentials(assembly, method)?;
        // Decided while compiling, so that a program does not link checks that cannot fail.
        if const { has_extras(D::METHODS) } {
            check_extras(assembly, method)?;
            if !provides_tools(assembly.parts) {
                check_named_tools(&Toolset::for_method(assembly.parts, method))?;
            }
        }
    }
    Ok(())
}

fn check_parts(assembly: Assembly<'_>, methods: Option<&[Method<'_>]>) -> Result<()> {
    let Assembly {
        parts, settings, ..
    } = assembly;
    let memories = parts
        .iter()
        .filter(|part| matches!(part, Role::Memory(_)))
        .count();
    if memories > 1 {
        return Err(error!(Config, "the service was given memory twice"));
    }
    if memories == 1
        && methods.is_some_and(|methods| !methods.iter().any(|method| method.uses_memory))
    {
        return Err(error!(
            Config,
            "no method uses the memory: add a #[memory_id] parameter, or #[memory] to share one conversation"
        ));
    }
    #[cfg(feature = "std")]
    if settings.is_durable
        && (parts.memory()).is_none_or(|memory| memory.store.as_store().journal().is_none())
    {
        return Err(error!(
            Config,
            "a durable service needs memory whose store can keep paused turns"
        ));
    }
    let linked = &settings.linked;
    if let Some((check_moderator_is_used, methods)) = linked.check_moderator_is_used.zip(methods) {
        check_moderator_is_used(methods)?;
    }
    <dyn Catalog>::check_names(&Toolset::everything(parts))?;
    if let Some(check_system_template) = linked.check_system_template {
        check_system_template(assembly)?;
    }
    if let Some(check_injection_template) = linked.check_injection_template {
        check_injection_template(assembly)?;
    }
    Ok(())
}

/// The parts of an inline service need not be `Sync`, so no other thread may call its tools.
#[cfg(feature = "std")]
pub(super) fn check_is_sequential(settings: &super::engine::Settings) -> Result<()> {
    match settings.parallel_tools {
        0 | 1 => Ok(()),
        _ => Err(error!(
            Config,
            "parallel tools need a service that threads can share: use .build()"
        )),
    }
}

pub(super) fn check_moderator_is_used(methods: &[Method<'_>]) -> Result<()> {
    if methods
        .iter()
        .any(|method| method.moderation != Moderation::Off)
    {
        return Ok(());
    }
    Err(error!(
        Config,
        "no method uses the moderator: mark one #[moderate]"
    ))
}

/// Checks a method that was not known when the service was built. Its tools are checked later, since
/// they may be provided for each call.
pub(super) fn check_method(assembly: Assembly<'_>, method: &Method<'_>) -> Result<()> {
    check_essentials(assembly, method)?;
    check_extras(assembly, method)
}

fn check_essentials(assembly: Assembly<'_>, method: &Method<'_>) -> Result<()> {
    let format = method.format.unwrap_or(assembly.settings.format);
    if method.uses_memory && assembly.parts.memory().is_none() {
        method.refuse("uses memory: give the builder .memory(…)")
    } else if assembly.parts.json_only().is_some()
        && !matches!(format, Format::Auto | Format::Native)
    {
        method.refuse("has a format that .json_only() leaves out")
    } else {
        Ok(())
    }
}

fn check_extras(assembly: Assembly<'_>, method: &Method<'_>) -> Result<()> {
    if method.moderation != Moderation::Off && assembly.settings.linked.moderate_question.is_none()
    {
        method.refuse("is moderated: give the builder .moderator(…)")
    } else if method.uses_clock && assembly.parts.clock().is_none() {
        method.refuse("uses the date or time: give the builder .clock(…)")
    } else {
        Ok(())
    }
}

/// Whether any of the methods is moderated, uses the clock or names its tools.
const fn has_extras(mut methods: Option<&[Method<'_>]>) -> bool {
    while let Some([method, others @ ..]) = methods {
        let is_moderated = !matches!(method.moderation, Moderation::Off);
        if is_moderated || method.uses_clock || method.names_tools() {
            return true;
        }
        methods = Some(others);
    }
    false
}

pub(super) fn check_system_template(assembly: Assembly<'_>) -> Result<()> {
    let template = assembly.settings.system.as_ref().map(Label::as_str);
    check_template(assembly, template.or_bug(), &mut |_| ())
}

/// Checks a template's blocks and its clock, and tells `found` the paths of its other variables.
fn check_template(
    assembly: Assembly<'_>,
    template: &str,
    found: &mut dyn FnMut(&str),
) -> Result<()> {
    let mut uses_clock = false;
    let syntax = assembly.settings.linked.syntax;
    syntax.check(
        template,
        &mut |path| match CLOCK_VARIABLES.contains(&path) {
            true => uses_clock = true,
            false => found(path),
        },
    )?;
    if assembly.parts.clock().is_some() || !uses_clock {
        return Ok(());
    }
    Err(error!(
        Config,
        "a template uses the date or time: give the builder .clock(…)"
    ))
}

pub(super) fn check_injection_template(assembly: Assembly<'_>) -> Result<()> {
    let template = assembly.settings.injection.as_ref().map(Label::as_str);
    let has_blocks = assembly.settings.linked.syntax.has_blocks();
    let [message, joined @ ..] = INJECTION_VARIABLES;
    let (mut has_message, mut has_passages, mut has_other) = (false, false, false);
    check_template(assembly, template.or_bug(), &mut |path| match path {
        _ if path == message => has_message = true,
        _ if joined.contains(&path) => has_passages = true,
        _ if has_blocks && split_path(path).0 == PASSAGES_VARIABLE => has_passages = true,
        _ => has_other = true,
    })?;
    if has_message && has_passages && !has_other {
        return Ok(());
    }
    let list = if has_blocks { " or `passages`" } else { "" };
    Err(error!(
        Config,
        "the injection template must use {{{{userMessage}}}} and {{{{contents}}}} or {{{{sources}}}}{list}, and no other"
    ))
}

#[cfg(feature = "alloc")]
fn provides_tools(parts: &dyn List) -> bool {
    parts
        .iter()
        .any(|part| matches!(part, Role::ToolProvider(_)))
}

#[cfg(not(feature = "alloc"))]
fn provides_tools(_: &dyn List) -> bool {
    false
}

impl Method<'_> {
    fn refuse(&self, reason: &str) -> Result<()> {
        Err(error!(Config, "{} {reason}", self.title()))
    }

    /// What to call it in an error.
    pub(super) fn title(&self) -> impl core::fmt::Display {
        core::fmt::from_fn(|f| match self.name {
            "" => f.write_str("the prompt"),
            name => write!(f, "`{name}`"),
        })
    }
}
