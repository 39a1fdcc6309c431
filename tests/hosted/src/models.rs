//! The models that stand-ins serve. The rules give the source of each fact.

/// Who serves a model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Host {
    OpenAi,
    Azure,
    Mistral,
    Groq,
    DeepSeek,
    Anthropic,
    Gemini,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Takes {
    Always,
    UnlessThinking,
    Never,
}

impl Takes {
    pub(crate) fn refuses(self, thinks: bool) -> bool {
        self == Takes::Never || (self == Takes::UnlessThinking && thinks)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Thinks {
    Never,
    OnRequest,
    ByDefault,
    Always,
}

#[derive(Clone, Copy, Debug)]
pub struct Model {
    pub name: &'static str,
    pub host: Host,
    pub(crate) thinks: Thinks,
    /// Whether it takes an effort as a level, or else as a budget.
    pub(crate) has_levels: bool,
    pub(crate) forced_tools: Takes,
    pub(crate) chat_tools: Takes,
    pub(crate) sampling: Takes,
    /// Whether it checks the signatures of earlier reasoning.
    pub(crate) checks_signatures: bool,
}

impl Model {
    /// Whether it thinks, given what a request `says` about that.
    pub(crate) fn is_thinking(&self, says: Option<bool>) -> bool {
        says.unwrap_or(matches!(self.thinks, Thinks::ByDefault | Thinks::Always))
    }
}

const fn plain(host: Host, name: &'static str) -> Model {
    Model {
        name,
        host,
        thinks: Thinks::Never,
        has_levels: true,
        forced_tools: Takes::Always,
        chat_tools: Takes::Always,
        sampling: Takes::Always,
        checks_signatures: false,
    }
}

pub const GPT_4O_MINI: Model = plain(Host::OpenAi, "gpt-4o-mini");
pub const GPT_5_6: Model = Model {
    thinks: Thinks::ByDefault,
    chat_tools: Takes::UnlessThinking,
    sampling: Takes::UnlessThinking,
    ..plain(Host::OpenAi, "gpt-5.6-sol")
};
pub const GPT_5_4: Model = Model {
    name: "gpt-5.4",
    thinks: Thinks::OnRequest,
    ..GPT_5_6
};
pub const GPT_6: Model = Model {
    name: "gpt-6-astra",
    thinks: Thinks::Always,
    ..GPT_5_6
};
pub const AZURE_GPT_4O_MINI: Model = plain(Host::Azure, "gpt-4o-mini");
pub const AZURE_GPT_5_6: Model = Model {
    host: Host::Azure,
    ..GPT_5_6
};

pub const MISTRAL: Model = Model {
    thinks: Thinks::OnRequest,
    ..plain(Host::Mistral, "mistral-medium-latest")
};
pub const GROQ: Model = Model {
    thinks: Thinks::Always,
    ..plain(Host::Groq, "openai/gpt-oss-120b")
};
pub const DEEPSEEK: Model = Model {
    thinks: Thinks::ByDefault,
    forced_tools: Takes::UnlessThinking,
    ..plain(Host::DeepSeek, "deepseek-v4-pro")
};

pub const HAIKU_4_5: Model = Model {
    thinks: Thinks::OnRequest,
    has_levels: false,
    forced_tools: Takes::UnlessThinking,
    ..plain(Host::Anthropic, "claude-haiku-4-5")
};
pub const HAIKU_5_5: Model = Model {
    thinks: Thinks::ByDefault,
    sampling: Takes::Never,
    checks_signatures: true,
    ..plain(Host::Anthropic, "claude-haiku-5-5")
};
pub const OPUS_5_5: Model = Model {
    name: "claude-opus-5-5",
    thinks: Thinks::Always,
    forced_tools: Takes::Never,
    ..HAIKU_5_5
};

pub const GEMINI_2_5_PRO: Model = Model {
    thinks: Thinks::Always,
    has_levels: false,
    ..plain(Host::Gemini, "gemini-2.5-pro")
};
pub const GEMINI_3_5_LITE: Model = Model {
    thinks: Thinks::ByDefault,
    checks_signatures: true,
    ..plain(Host::Gemini, "gemini-3.5-flash-lite")
};
pub const GEMINI_3_7: Model = Model {
    name: "gemini-3.7-flash",
    thinks: Thinks::Always,
    ..GEMINI_3_5_LITE
};

pub const ALL: [Model; 15] = [
    GPT_4O_MINI,
    HAIKU_4_5,
    GEMINI_2_5_PRO,
    GPT_5_6,
    MISTRAL,
    OPUS_5_5,
    DEEPSEEK,
    GEMINI_3_7,
    AZURE_GPT_5_6,
    GROQ,
    HAIKU_5_5,
    GPT_6,
    GEMINI_3_5_LITE,
    GPT_5_4,
    AZURE_GPT_4O_MINI,
];
