use bespeak_syntax::OrBug;

use crate::Provider;
use crate::token::Token;

/// The shortest run of a key that is hidden. Servers echo keys in part, and messages get cut.
const RUN: usize = 8;

/// Overwrites `key` and the secret headers in `text` with stars, and control characters with spaces.
pub(crate) fn scrub(text: &mut Token, provider: &Provider, key: &str) {
    let text = text.as_bytes_mut();
    hide(text, key.as_bytes());
    for secret in provider.secret_headers() {
        hide(text, secret.as_bytes());
    }
    for byte in text.iter_mut().filter(|byte| byte.is_ascii_control()) {
        *byte = b' ';
    }
}

fn hide(text: &mut [u8], secret: &[u8]) {
    let is_letter = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
    let mut hidden_until = 0;
    for at in 0..text.len() {
        let rest = text.get(at..).or_bug();
        for from in 0..secret.len() {
            let pairs = rest.iter().zip(secret.iter().skip(from));
            let run = pairs.take_while(|(ours, theirs)| ours == theirs).count();
            // A placeholder such as `x` is hidden only as a word, or no message would survive.
            let is_word = run == secret.len()
                && !is_letter(text.get(at.wrapping_sub(1)))
                && !is_letter(rest.get(run));
            if run >= RUN || is_word {
                hidden_until = hidden_until.max(at + run);
            }
        }
        if let Some(byte) = text.get_mut(at).filter(|_| at < hidden_until) {
            *byte = b'*';
        }
    }
}
