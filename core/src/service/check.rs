//! The programmer's mistakes that the compiler cannot see.

use super::engine::Assembly;
use super::parts::{Kind, List, When};
use super::run::{INJECTION_VARIABLES, Toolset};
use super::{Declaration, Method, Moderation};
use crate::Result;
use crate::error::error;
use crate::output::Format;
use crate::template::{uses_clock, variables};

pub(super) fn service<D: Declaration>(assembly: Assembly<'_>) -> Result<()> {
    self::parts(assembly, D::METHODS)?;
    for method in D::METHODS.unwrap_or_default() {
        essentials(assembly, method)?;
        // Decided while compiling, so that a program does not link checks that cannot fail.
        if const { has_extras(D::METHODS) } {
            extras(assembly.parts, method)?;
            if !provides_tools(assembly.parts) {
                Toolset::for_method(assembly.parts, method).check_named()?;
            }
        }
    }
    Ok(())
}

fn parts(assembly: Assembly<'_>, methods: Option<&[Method<'_>]>) -> Result<()> {
    let Assembly {
        parts, settings, ..
    } = assembly;
    let memories = parts
        .iter()
        .filter(|part| matches!(part, Kind::Memory(_)))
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
    if let (Some(check), Some(methods)) = (settings.check_moderator, methods) {
        check(methods)?;
    }
    Toolset::everything(parts).check_names()?;
    for template in [&settings.system, &settings.injection]
        .into_iter()
        .flatten()
    {
        template.check(parts)?;
    }
    Ok(())
}

pub(super) fn moderator(methods: &[Method<'_>]) -> Result<()> {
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

/// Checks all but the method's tools, which may be provided for each call.
pub(super) fn method(assembly: Assembly<'_>, method: &Method<'_>) -> Result<()> {
    essentials(assembly, method)?;
    extras(assembly.parts, method)
}

fn essentials(assembly: Assembly<'_>, method: &Method<'_>) -> Result<()> {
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

fn extras(parts: &dyn List, method: &Method<'_>) -> Result<()> {
    if method.moderation != Moderation::Off && !parts.has_stage(When::Moderation) {
        method.refuse("is moderated: give the builder .moderator(…)")
    } else if method.uses_clock && parts.clock().is_none() {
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

pub(super) fn clock(template: &str, parts: &dyn List) -> Result<()> {
    if parts.clock().is_some() || !uses_clock(template) {
        return Ok(());
    }
    Err(error!(
        Config,
        "a template uses the date or time: give the builder .clock(…)"
    ))
}

pub(super) fn injection(template: &str, parts: &dyn List) -> Result<()> {
    clock(template, parts)?;
    let [message, passages @ ..] = INJECTION_VARIABLES;
    let has = |names: &[&str]| variables(template).any(|name| names.contains(&name));
    let is_known = |name| {
        INJECTION_VARIABLES.contains(&name) || bespeak_syntax::CLOCK_VARIABLES.contains(&name)
    };
    if has(&[message]) && has(&passages) && variables(template).all(is_known) {
        return Ok(());
    }
    Err(error!(
        Config,
        "the injection template must use {{{{userMessage}}}} and {{{{contents}}}} or {{{{sources}}}}, and no other"
    ))
}

#[cfg(feature = "alloc")]
fn provides_tools(parts: &dyn List) -> bool {
    parts
        .iter()
        .any(|part| matches!(part, Kind::ToolProvider(_)))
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
