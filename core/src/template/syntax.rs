//! Whether the templates that a builder or a prompt is given at run time may have blocks.

use bespeak_syntax::Piece;

use super::Template;
use crate::Result;

/// By default, only text and variables. Without the `blocks` feature it takes no room.
#[derive(Clone, Copy, Default)]
pub(crate) struct Syntax {
    #[cfg(feature = "blocks")]
    blocks: Option<&'static BlockHooks>,
}

/// Pointers, so that a program that never opts in links neither the renderer nor the checker.
#[cfg(feature = "blocks")]
struct BlockHooks {
    with_blocks: fn(&str) -> Template<'_>,
    check_blocks: fn(&str, Found<'_>) -> Result<()>,
}

/// Is told the path of each variable.
type Found<'f> = &'f mut dyn FnMut(&str);

impl Syntax {
    #[cfg(feature = "blocks")]
    pub(crate) const BLOCKS: Self = Self {
        blocks: Some(&BlockHooks {
            with_blocks: |text| Template::with_blocks(text),
            check_blocks,
        }),
    };

    pub(crate) fn has_blocks(self) -> bool {
        cfg_select! {
            feature = "blocks" => self.blocks.is_some(),
            _ => false,
        }
    }

    #[inline]
    pub(crate) fn template(self, text: &str) -> Template<'_> {
        #[cfg(feature = "blocks")]
        if let Some(hooks) = self.blocks {
            return (hooks.with_blocks)(text);
        }
        Template::new(text)
    }

    /// Checks that any blocks in `text` nest, and lists its variables.
    pub(crate) fn check(self, text: &str, found: Found<'_>) -> Result<()> {
        #[cfg(feature = "blocks")]
        if let Some(hooks) = self.blocks {
            return (hooks.check_blocks)(text, found);
        }
        for piece in bespeak_syntax::parse(text) {
            if let Piece::Variable(path) = piece {
                found(path);
            }
        }
        Ok(())
    }
}

#[cfg(feature = "blocks")]
fn check_blocks(text: &str, found: Found<'_>) -> Result<()> {
    use bespeak_syntax::blocks::{Meaning, check};

    let checked = check(text, &mut |meaning| {
        if let Meaning::Variable(path) = meaning {
            found(path);
        }
    });
    checked.map_err(|mistake| crate::error::error!(Config, "{mistake}"))
}
