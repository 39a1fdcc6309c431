//! What several targets share.

mod history;
mod pieces;
mod shapes;

pub use history::assert_valid;
pub use pieces::Pieces;
pub use shapes::{Everything, Mood, Shape, Tagged, has_shape};
