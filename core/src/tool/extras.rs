//! What a result carries beside its text: media for the model, and passages for an `Outcome`.
//!
//! A tool may add these before or after it sets the text, and may set the text again. So they are
//! kept in front of the text while it runs, and moved behind it afterwards:
//!
//! ```text
//! [ message → [ result → id name [ text → | passages | media | the text
//! [ message   [ result   id name [ the text ] ] media ] passages
//! ```

use super::Invocation;
use crate::Result;
use crate::error::error;
use crate::message::{Media, ResultRecords};
use crate::transcript::Transcript;

#[derive(Clone, Copy, Default)]
pub(crate) struct Extras {
    passages_len: usize,
    media_len: usize,
    /// Linked only with a tool that has extras.
    pub(super) close_with_extras: Option<Close>,
}

type Close = fn(Extras, ResultRecords, &mut Transcript<'_>, bool);

impl Invocation<'_> {
    /// Adds an image, a sound or a document to the result, within the
    /// [`tool_media_bytes`](crate::Limits::tool_media_bytes) limit. It is stored with the result, so
    /// media [`without_history`](Media::without_history) is refused.
    pub fn attach(&mut self, media: Media<'_>) -> Result<()> {
        if !media.is_kept() {
            return Err(error!(
                Config,
                "a tool's media is stored with its result, so it cannot be `without_history()`"
            ));
        }
        let limit = self.limits.tool_media_bytes();
        let end = self.out.len();
        let written = media.encode(&mut self.out);
        let len = self.out.len() - end;
        if written.is_err() || self.extras.media_len + len > limit {
            self.out.truncate(end);
            written?;
            return Err(error!(
                Limit,
                "the result has more than {limit} bytes of media, the tool_media_bytes limit"
            ));
        }
        self.out.since_mut(self.start).rotate_right(len);
        self.start += len;
        self.extras.media_len += len;
        self.extras.close_with_extras = Some(close_with_extras);
        Ok(())
    }

    /// Takes the first `len` bytes of what would be the text as the passages that it was made from.
    pub(super) fn keep_passages(&mut self, len: usize) {
        let media = self.start - self.extras.media_len;
        self.out.since_mut(media)[..self.extras.media_len + len].rotate_right(len);
        self.start += len;
        self.extras.passages_len += len;
        self.extras.close_with_extras = Some(close_with_extras);
    }
}

fn close_with_extras(
    extras: Extras,
    records: ResultRecords,
    out: &mut Transcript<'_>,
    succeeded: bool,
) {
    let passages_start = out.len() - extras.passages_len;
    let media_start = passages_start - extras.media_len;
    let all = out.since_mut(records.text_start());
    all.rotate_left(extras.passages_len);
    let before_passages = all.len() - extras.passages_len;
    all[..before_passages].rotate_left(extras.media_len);

    // A record is closed at the end of the turn, so what follows it is hidden for that moment.
    let message = out.with_len(media_start, |out| records.close(out, succeeded));
    out.with_len(passages_start, |out| out.close(message));
}
