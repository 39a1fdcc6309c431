//! The model is told of all that is wrong with an answer, up to a few faults.

use bespeak::Describe;
use bespeak::output::read;
use insta::assert_snapshot;
use serde::Deserialize;

use crate::support::failure;

#[derive(Debug, Deserialize, Describe)]
#[serde(deny_unknown_fields)]
#[expect(dead_code)]
struct Order {
    item: String,
    count: u8,
    gift: bool,
    sizes: Vec<u8>,
}

#[test]
fn each_fault_is_named_once_and_in_order() {
    let errors = [
        r#"{"item": "tea", "count": 300, "gift": "wrapped", "sizes": [1]}"#,
        r#"{"count": 1, "colour": "red", "sizes": [1, {"large": true}]}"#,
        r#"{"item": "tea", "count": 1, "gift": true, "sizes": [-1, -2, -3, -4, -5, -6]}"#,
        r#"{"item": "tea", "count": -1, "gift": true, "sizes": [1"#,
    ];
    let errors = errors.map(|text| failure(read::<Order>(text)).replace(". Also", "\n  Also"));
    assert_snapshot!(errors.join("\n"), @r#"
    Unreadable: the reply could not be read: at `count`: the value does not fit; expected integer in range [0, 255]
      Also at `gift`: the value does not fit; expected boolean
    Unreadable: the reply could not be read: at `colour`: this key is not known
      Also at `sizes[1]`: the value does not fit; expected integer in range [0, 255]
      Also at `item`: this required field is missing; expected string
      Also at `gift`: this required field is missing; expected boolean
    Unreadable: the reply could not be read: at `sizes[0]`: the value does not fit; expected integer in range [0, 255]
      Also at `sizes[1]`: the value does not fit; expected integer in range [0, 255]
      Also at `sizes[2]`: the value does not fit; expected integer in range [0, 255]
      Also at `sizes[3]`: the value does not fit; expected integer in range [0, 255]
    Unreadable: the reply could not be read: at `sizes[0]`: the text is cut off
    "#);
}
