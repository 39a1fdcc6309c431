//! The programmer's mistakes that the compiler cannot see.

use super::engine::Assembly;
use super::parts::{Kind, List, When};
use super::run::{INJECTION_VARIABLES, Toolset};
use super::{Method, Moderation};
use crate::error::error;
use crate::template::{uses_clock, variables};
use crate::{Label, Result};

pub(super) fn service(assembly: Assembly<'_>, methods: Option<&[Method<'_>]>) -> Result<()> {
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
    Toolset::everything(parts).check_names()?;
    let [system, injection] =
        [&settings.system, &settings.injection].map(|own| own.as_ref().map(Label::as_str));
    if parts.clock().is_none() && system.into_iter().chain(injection).any(uses_clock) {
        return Err(error!(
            Config,
            "a template uses the date or time: give the builder .clock(…)"
        ));
    }
    if let Some(template) = injection {
        self::injection(template)?;
    }
    for method in methods.unwrap_or_default() {
        self::method(parts, method)?;
        if !provides_tools(parts) {
            Toolset::for_method(parts, method).check_named()?;
        }
    }
    Ok(())
}

/// Checks all but the method's tools, which may be provided for each call.
pub(super) fn method(parts: &dyn List, method: &Method<'_>) -> Result<()> {
    let lack = if method.uses_memory && parts.memory().is_none() {
        "uses memory: give the builder .memory(…)"
    } else if method.moderation != Moderation::Off && !parts.has_stage(When::Moderation) {
        "is moderated: give the builder .moderator(…)"
    } else if method.uses_clock && parts.clock().is_none() {
        "uses the date or time: give the builder .clock(…)"
    } else {
        return Ok(());
    };
    Err(error!(Config, "{} {lack}", method.title()))
}

fn injection(template: &str) -> Result<()> {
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
    /// What to call it in an error.
    pub(super) fn title(&self) -> impl core::fmt::Display {
        core::fmt::from_fn(|f| match self.name {
            "" => f.write_str("the prompt"),
            name => write!(f, "`{name}`"),
        })
    }
}
