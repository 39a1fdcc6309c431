/// How much one call may do. Crossing a limit is an error that names it, unless its getter says otherwise.
///
/// ```
/// let limits = bespeak::Limits::new().with_tool_rounds(3).with_answer_retries(0);
/// assert_eq!(limits.tool_rounds(), 3);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    json_depth: usize,
    reply_bytes: usize,
    transcript_bytes: usize,
    tool_calls: usize,
    tool_rounds: usize,
    tool_result_bytes: usize,
    tool_media_bytes: usize,
    passage_bytes: usize,
    answer_retries: usize,
    #[cfg(feature = "blocks")]
    template_steps: usize,
    requests: usize,
    tokens: usize,
    #[cfg(feature = "std")]
    nesting: usize,
}

macro_rules! limits {
    ($($(#[$doc:meta])* $name:ident, $setter:ident = $default:expr $(, if $feature:literal)?;)*) => {
        impl Limits {
            /// The defaults.
            pub const fn new() -> Self {
                Self { $($(#[cfg(feature = $feature)])? $name: $default),* }
            }

            $(
                $(#[$doc])*
                $(#[cfg(feature = $feature)])?
                pub const fn $name(&self) -> usize {
                    self.$name
                }

                #[doc = concat!("Sets [`", stringify!($name), "`](Self::", stringify!($name), ").")]
                #[must_use]
                $(#[cfg(feature = $feature)])?
                pub const fn $setter(mut self, limit: usize) -> Self {
                    self.$name = limit;
                    self
                }
            )*
        }
    };
}

limits! {
    /// How deep an answer or a tool's arguments may nest: 32. Each level takes stack.
    json_depth, with_json_depth = 32;
    /// The size of one reply: 16 MiB.
    reply_bytes, with_reply_bytes = 16 << 20;
    /// The size of a turn with its history: 64 MiB, or the size of a fixed buffer.
    transcript_bytes, with_transcript_bytes = 64 << 20;
    /// Tool calls in one reply: 128.
    tool_calls, with_tool_calls = 128;
    /// Rounds of tool calls in one turn: 10.
    tool_rounds, with_tool_rounds = 10;
    /// The size of one tool result: 256 KiB. A longer one is cut, with a mark that the model sees.
    tool_result_bytes, with_tool_result_bytes = 256 << 10;
    /// The size of the media in one tool result: 16 MiB.
    tool_media_bytes, with_tool_media_bytes = 16 << 20;
    /// The size of all retrieved passages together: 32 KiB. A passage that does not fit is left out.
    passage_bytes, with_passage_bytes = 32 << 10;
    /// How often the model is asked again after an answer that was not accepted: 2.
    answer_retries, with_answer_retries = 2;
    /// The work of a template with blocks: 16,777,216 steps. A step is a tag, a variable or up to 64
    /// bytes of text that is read, or a field or item that is passed on the way to another.
    template_steps, with_template_steps = 1 << 24, if "blocks";
    /// Requests to the model in one call, with those of the calls inside it: no limit.
    requests, with_requests = usize::MAX;
    /// Tokens of one call, with those of the calls inside it: no limit. No request is sent once this
    /// many are used, so the last one can go beyond it.
    tokens, with_tokens = usize::MAX;
    /// How deep services may call each other, through their tools: 32. It takes `std` to count.
    nesting, with_nesting = 32, if "std";
}

impl Limits {
    pub(crate) fn reply_too_long(&self) -> crate::Error {
        let limit = self.reply_bytes;
        crate::error::error!(
            Limit,
            "the reply is longer than {limit} bytes, the reply_bytes limit"
        )
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::new()
    }
}
