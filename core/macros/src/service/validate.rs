//! Checks that a method's templates and parameters fit together.

use std::mem::discriminant;

use syn::{Ident, Result, ReturnType};

use super::parse::{Method, Options, Parameter, Role};
use crate::syntax::{fail, last_segment};
use crate::template::Template;

pub(super) struct Checked {
    pub(super) method: Method,
    /// Each variable's name, and the index of its parameter.
    pub(super) variables: Vec<(String, usize)>,
    pub(super) uses_clock: bool,
}

pub(super) fn method(method: Method, shared: &Options) -> Result<Checked> {
    signature(&method)?;
    roles(&method)?;
    if method.options.resumes.is_some() {
        return Ok(Checked {
            method,
            variables: Vec::new(),
            uses_clock: false,
        });
    }
    let Method {
        options,
        parameters,
        signature,
    } = &method;
    let user = options.user.as_ref().map(|(_, template)| template);
    let templates: Vec<&Template> = options
        .system
        .as_ref()
        .or(shared.system.as_ref())
        .into_iter()
        .chain(user)
        .collect();
    let is_used = |name: &str| {
        templates
            .iter()
            .any(|template| template.variables().any(|used| used == name))
    };

    let mut variables = Vec::new();
    for (index, parameter) in parameters.iter().enumerate() {
        let is_variable = match parameter.role {
            Role::Plain | Role::Variable | Role::Message | Role::UserName => true,
            // A memory id may be a flow, which cannot be written, so it is a variable only if used.
            Role::MemoryId => is_used(&parameter.name),
            Role::Context { .. } | Role::Stream | Role::Media => false,
        };
        if is_variable && variables.iter().any(|(name, _)| *name == parameter.name) {
            return fail(
                &parameter.ident,
                format!(
                    "two parameters are the variable `{}`: rename one",
                    parameter.name
                ),
            );
        }
        variables.extend(is_variable.then(|| (parameter.name.clone(), index)));
    }
    let it = it(parameters);
    match (it, variables.iter().position(|(name, _)| name == "it")) {
        (Some(index), None) => variables.push(("it".into(), index)),
        (Some(index), Some(named)) if variables[named].1 != index => {
            return fail(
                &parameters[variables[named].1].ident,
                "`it` is the `#[user]` parameter: rename this one",
            );
        }
        _ => {}
    }

    if user.is_none() && it.is_none() {
        let fix = r#"add `#[user("…")]` to the method, `#[user]` to a parameter, or `#[memory_id]` to the one that names the conversation"#;
        return fail(
            &signature.ident,
            format!("`{}` has no user message: {fix}", signature.ident),
        );
    }
    let names: Vec<_> = variables.iter().map(|(name, _)| name.as_str()).collect();
    for template in &templates {
        template.check_names(&names, &format!("`{}` has no parameter", signature.ident))?;
    }
    for (index, parameter) in parameters.iter().enumerate() {
        let is_sent = it == Some(index) && (user.is_none() || is_used("it"));
        if parameter.role == Role::Plain && !is_sent && !is_used(&parameter.name) {
            let name = &parameter.name;
            let opt_in = templates
                .iter()
                .find_map(|template| template.missing_opt_in());
            let fix = opt_in.unwrap_or(format!(
                "put `{{{{{name}}}}}` in one, or mark it `#[var]` if a run-time template uses it"
            ));
            return fail(
                &parameter.ident,
                format!("no template uses `{name}`: {fix}"),
            );
        }
    }
    let uses_clock = templates.iter().any(|template| template.uses_clock());
    Ok(Checked {
        method,
        variables,
        uses_clock,
    })
}

/// Checks that a `#[resumes]` method fits the one that it names, and returns that one.
pub(super) fn resumed<'m>(
    method: &Method,
    name: &Ident,
    others: impl Iterator<Item = &'m Method>,
) -> Result<&'m Method> {
    let mut others = others.filter(|other| other.options.resumes.is_none());
    let Some(original) = others.find(|other| other.signature.ident == *name) else {
        return fail(
            name,
            format!("this service has no method `{name}` that begins a turn"),
        );
    };
    let count = |method: &Method, is_role: fn(Role) -> bool| {
        let roles = method.parameters.iter().map(|parameter| parameter.role);
        roles.filter(|role| is_role(*role)).count()
    };
    let is_input = |role| !matches!(role, Role::MemoryId | Role::Context { .. } | Role::Stream);
    let differs = |is_role| count(method, is_role) != count(original, is_role);
    let problem = if count(method, is_input) != 1 || count(method, |role| role == Role::Plain) != 1
    {
        "the turn already holds its message: take only `turn: &Paused` in its place".into()
    } else if differs(|role| role == Role::MemoryId) {
        format!("take a `#[memory_id]` if `{name}` does, and only then")
    } else if differs(|role| matches!(role, Role::Context { .. })) {
        format!("a context is not saved: take a `#[context]` if `{name}` does, and only then")
    } else {
        return Ok(original);
    };
    fail(&method.signature.ident, problem)
}

/// The parameter that is `{{it}}` and, with no template, the message.
fn it(parameters: &[Parameter]) -> Option<usize> {
    let sole = |is_candidate: &dyn Fn(&Parameter) -> bool| {
        let mut found = (0..parameters.len()).filter(|&index| is_candidate(&parameters[index]));
        found.next().filter(|_| found.next().is_none())
    };
    let marked = sole(&|parameter| parameter.role == Role::Message);
    let named = || {
        sole(&|parameter| {
            parameter.name == "it" && matches!(parameter.role, Role::Plain | Role::Variable)
        })
    };
    marked
        .or_else(named)
        .or_else(|| sole(&|parameter| parameter.role == Role::Plain))
}

fn signature(method: &Method) -> Result<()> {
    let signature = &method.signature;
    if let Some(keyword) = &signature.asyncness {
        return fail(
            keyword,
            "a service's method is synchronous: remove `async`\n\
             to await it under tokio, wrap the service in `bespeak_tokio::Async` \
             and write `service.call(move |service| service.method(…)).await`",
        );
    }
    if signature.receiver().is_none() {
        return fail(
            &signature.ident,
            "a service's method needs `&self` as its first parameter",
        );
    }
    let returns_result = |ty| last_segment(ty).is_some_and(|(name, _)| name.contains("Result"));
    let message = "asking a model can fail: return `bespeak::Result<…>`";
    match &signature.output {
        ReturnType::Type(_, ty) if returns_result(ty) => Ok(()),
        ReturnType::Type(_, ty) => fail(ty, message),
        ReturnType::Default => fail(&signature.ident, message),
    }
}

fn roles(method: &Method) -> Result<()> {
    for (index, parameter) in method.parameters.iter().enumerate() {
        let mut earlier = method.parameters[..index].iter();
        let is_repeated =
            earlier.any(|other| discriminant(&other.role) == discriminant(&parameter.role));
        let problem = match parameter.role {
            Role::Message if is_repeated || method.options.user.is_some() => {
                "this is a second user message: remove its `#[user]`, and use it in a template"
            }
            Role::MemoryId if method.options.memory.is_some() => {
                "`#[memory]` shares one conversation, so there can be no `#[memory_id]`: remove one"
            }
            Role::Context { .. } if is_repeated => {
                "a method has one `#[context]`: put both values in a struct"
            }
            Role::UserName | Role::MemoryId | Role::Stream if is_repeated => {
                "only one parameter can have this attribute: remove one"
            }
            _ => continue,
        };
        return fail(&parameter.ident, problem);
    }
    Ok(())
}
