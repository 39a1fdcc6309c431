//! Structs with a flattened enum.

#![expect(dead_code, reason = "the values are compared through `Debug`")]

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use bespeak::Describe;
use bespeak::output::read;
use bespeak::schema::SchemaRef;
use insta::assert_snapshot;
use serde::Deserialize;

use crate::schemas::check;

#[derive(Debug, Deserialize, Describe)]
struct Event {
    id: u8,
    #[serde(flatten)]
    kind: Kind,
}

#[derive(Debug, Deserialize, Describe)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Kind {
    /// A button was pressed.
    Click {
        x: u8,
    },
    Quit,
}

#[derive(Debug, Deserialize, Describe)]
enum External {
    Wait(Duration),
    Say { text: Arc<str> },
}

#[derive(Debug, Deserialize, Describe)]
#[serde(tag = "op", content = "with")]
enum Adjacent {
    Group(Vec<Tree>),
    Stop,
}

/// Two enums, one of them within a struct, and recursion through a third.
#[derive(Debug, Deserialize, Describe)]
struct Tree {
    #[serde(flatten)]
    event: Rc<Event>,
    #[serde(flatten)]
    op: Adjacent,
}

#[derive(Debug, Deserialize, Describe)]
#[serde(tag = "source")]
enum Nested {
    User(Kind),
    Script(External),
}

#[derive(Debug, Deserialize, Describe)]
struct Perhaps {
    id: u8,
    #[serde(flatten)]
    kind: Option<Kind>,
}

fn shown<T: serde::de::DeserializeOwned + Describe + std::fmt::Debug>(replies: &[&str]) -> String {
    let shown = |reply: &&str| match read::<T>(reply) {
        Ok(value) => format!("{value:?}"),
        Err(error) => error.to_string(),
    };
    replies.iter().map(shown).collect::<Vec<_>>().join("\n")
}

#[test]
fn values_made_from_the_schema_deserialise() {
    check::<Event>(Some("value"));
    check::<Vec<Tree>>(Some("values"));
    check::<Nested>(Some("value"));
    check::<Perhaps>(Some("value"));
}

#[test]
fn the_model_is_told_of_one_object_for_each_variant() {
    let schema = SchemaRef::of::<Event>();
    assert!(schema.fits_strict() && !schema.is_recursive());
    assert!(SchemaRef::of::<Tree>().is_recursive());
    assert_snapshot!(format!("{schema:?}{}", schema.instruction()), @r#"
    {"type":"object","properties":{"value":{"anyOf":[{"type":"object","description":"A button was pressed.","properties":{"id":{"type":"integer","minimum":0,"maximum":255},"type":{"type":"string","enum":["click"]},"x":{"type":"integer","minimum":0,"maximum":255}},"required":["id","type","x"]},{"type":"object","properties":{"id":{"type":"integer","minimum":0,"maximum":255},"type":{"type":"string","enum":["quit"]}},"required":["id","type"]}]}},"required":["value"]}
    You must answer strictly in the following JSON format: either {
    "id": (type: integer in range [0, 255]),
    "type": (type: enum, must be one of [click]),
    "x": (type: integer in range [0, 255])
    } (A button was pressed.) or {
    "id": (type: integer in range [0, 255]),
    "type": (type: enum, must be one of [quit])
    }
    "#);
}

#[test]
fn it_is_read_as_tolerantly_as_any_object() {
    let replies = [
        "Sure: {ID: '1', x: 2, type: 'Click'}",
        "{id: 1, type: 'click'}",
        "{id: 1, type: 'drag'}",
    ];
    assert_snapshot!(shown::<Event>(&replies), @r#"
    Event { id: 1, kind: Click { x: 2 } }
    the reply could not be read: at `x`: this required field is missing; expected integer in range [0, 255]
    the reply could not be read: the value does not fit; expected either object with "type": "click" or object with "type": "quit"
    "#);
}

#[test]
fn a_faulty_variant_is_not_taken_for_none() {
    let replies = [
        r#"{"id":1}"#,
        r#"{"id":1,"type":"quit"}"#,
        r#"{"id":1,"type":"click","x":300}"#,
    ];
    assert_snapshot!(shown::<Perhaps>(&replies), @r"
    Perhaps { id: 1, kind: None }
    Perhaps { id: 1, kind: Some(Quit) }
    the reply could not be read: at `x`: the value does not fit; expected integer in range [0, 255]
    ");
}
