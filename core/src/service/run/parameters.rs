//! The parameters of one request, and whether it forces a tool call.

use super::{ANSWER_TOOL, Run};
use crate::model::ToolChoice;
use crate::service::linked::ApplyParameters;
use crate::tool::{Catalog, WireName};
use crate::{Parameters, Result};

impl Run<'_> {
    /// `None` if neither the service, the call nor the answer tool sets any parameter.
    pub(super) fn parameter_hook(&self) -> Option<ApplyParameters> {
        let for_answer_tool = self.answer_tool().map(|hooks| hooks.apply_parameters);
        for_answer_tool
            .or(self.setup.prompt.linked.apply_parameters)
            .or(self.setup.settings.linked.apply_parameters)
    }
}

/// Merges all that applies into `parameters`. The name of a forced tool is kept in `forced`.
pub(in crate::service) fn apply_parameters<'f>(
    run: &Run<'_>,
    tools: &dyn Catalog,
    parameters: &mut Parameters,
    forced: &'f mut Option<WireName<'static>>,
) -> Result<ToolChoice<'f>> {
    let (prompt, state) = (run.setup.prompt, &run.state);
    let weakest_first = [
        Some(&run.setup.settings.parameters),
        prompt.method_parameters,
        prompt.context.and_then(|context| context.downcast_ref()),
        prompt.call_parameters,
    ];
    for more in weakest_first.into_iter().flatten() {
        parameters.merge(more);
    }
    let is_first_request = state.rounds == 0 && state.rejections == 0;
    let choice = match parameters.tool_choice().unwrap_or_default() {
        // Forcing a call again and again would never let the model answer.
        forced @ (ToolChoice::Required | ToolChoice::Named(_)) if is_first_request => forced,
        ToolChoice::None if !state.format.by_tool => ToolChoice::None,
        _ if !state.format.by_tool => ToolChoice::Auto,
        ToolChoice::None => ToolChoice::Named(ANSWER_TOOL),
        _ if tools.iter().nth(1).is_none() => ToolChoice::Named(ANSWER_TOOL),
        _ => ToolChoice::Required,
    };
    choice.among(tools, forced)
}
