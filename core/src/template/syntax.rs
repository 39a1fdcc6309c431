//! Whether the templates that a builder or a prompt is given at run time may have blocks.

use bespeak_syntax::Piece;

use super::Template;
use crate::Result;

/// By default, only text and variables. Without the `blocks` feature it takes no room.
#[derive(Clone, Copy, Default)]
pub(crate) struct Syntax {
    /// A pointer, so that a program that never opts in does not link the renderer.
    #[cfg(feature = "blocks")]
    with_blocks: Option<fn(&str) -> Template<'_>>,
}

impl Syntax {
    #[cfg(feature = "blocks")]
    pub(crate) const BLOCKS: Self = Self {
        with_blocks: Some(|text| Template::with_blocks(text)),
    };

    pub(crate) fn has_blocks(self) -> bool {
        cfg_select! {
            feature = "blocks" => self.with_blocks.is_some(),
            _ => false,
        }
    }

    #[inline]
    pub(crate) fn template(self, text: &str) -> Template<'_> {
        #[cfg(feature = "blocks")]
        if let Some(with_blocks) = self.with_blocks {
            return with_blocks(text);
        }
        Template::new(text)
    }

    /// Checks that any blocks in `text` nest, and tells `found` the path of each variable.
    pub(crate) fn check(self, text: &str, found: &mut dyn FnMut(&str)) -> Result<()> {
        #[cfg(feature = "blocks")]
        if self.has_blocks() {
            use bespeak_syntax::blocks::{Meaning, check};

            let checked = check(text, &mut |meaning| {
                if let Meaning::Variable(path) = meaning {
                    found(path);
                }
            });
            return checked.map_err(|mistake| crate::error::error!(Config, "{mistake}"));
        }
        for piece in bespeak_syntax::parse(text) {
            if let Piece::Variable(path) = piece {
                found(path);
            }
        }
        Ok(())
    }
}
