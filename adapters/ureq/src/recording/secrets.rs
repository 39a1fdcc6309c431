use bespeak_providers::transport::Exchange;

use crate::http::Capture;

/// Anything shorter is a placeholder such as `ollama`, or too little of a key to matter.
const LEAST_SECRET_LEN: usize = 8;
const MARK: &[u8] = b"[secret]";

/// The keys in an exchange's headers. Headers are not recorded, but servers echo them.
pub(super) struct Secrets(Vec<String>);

impl Secrets {
    pub(super) fn of(exchange: &Exchange<'_>) -> Self {
        let secrets = exchange.headers().filter_map(|header| header.secret());
        Self(secrets.map(str::to_owned).collect())
    }

    /// Hides whole keys only, which leaves a prompt or an answer alone that shares a word with one.
    pub(super) fn hide_whole(&self, text: &[u8]) -> Vec<u8> {
        self.hide(text, |secret| secret.len().max(LEAST_SECRET_LEN))
    }

    /// A complaint about a key may quote any part of it, so there even parts are hidden.
    pub(super) fn hide_in(&self, response: &mut Capture, is_failure: bool) {
        let hide_parts = |text: &[u8]| self.hide(text, |_| LEAST_SECRET_LEN);
        let texts = response.headers.iter_mut().map(|header| &mut header.1);
        for text in texts.chain(response.failure.as_mut().map(|failure| &mut failure.1)) {
            *text = String::from_utf8_lossy(&hide_parts(text.as_bytes())).into_owned();
        }
        response.body = if is_failure {
            hide_parts(&response.body)
        } else {
            self.hide_whole(&response.body)
        };
    }

    /// Puts one mark for each stretch of `text` that is made of runs of a secret.
    fn hide(&self, text: &[u8], run: impl Fn(&str) -> usize) -> Vec<u8> {
        let runs: Vec<&[u8]> = (self.0.iter())
            .flat_map(|secret| secret.as_bytes().windows(run(secret)))
            .collect();
        let mut clean = Vec::with_capacity(text.len());
        let mut hidden_until = 0;
        for (at, &byte) in text.iter().enumerate() {
            let found = runs.iter().filter(|run| text[at..].starts_with(run));
            if let Some(len) = found.map(|run| run.len()).max() {
                if at >= hidden_until {
                    clean.extend_from_slice(MARK);
                }
                hidden_until = hidden_until.max(at + len);
            } else if at >= hidden_until {
                clean.push(byte);
            }
        }
        clean
    }
}
