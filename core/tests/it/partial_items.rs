//! The items of a list, each as it completes.

use std::cell::Cell;

use bespeak::output::Format;
use bespeak::stream::{Items, WithToolCallDeltas};
use bespeak::testing::ScriptedModel;
use bespeak::{Describe, Event, Listener, Prompt, Service};
use insta::assert_snapshot;
use proptest::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::partial::{dresses, json_of};
use crate::pieces::in_pieces;
use crate::support::seeded;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Describe)]
struct City {
    name: String,
    sights: Vec<String>,
}

/// A list that was shown, after how many bytes of replies had come by then.
type Shown<T> = (usize, Vec<T>);

/// Each list that was shown, and what was returned.
fn watch<T: Clone + DeserializeOwned + Describe + 'static>(
    format: Format,
    replies: &[&str],
    lengths: &[usize],
) -> (Vec<Shown<T>>, bespeak::Result<Vec<T>>) {
    let (mut seen, received) = (Vec::new(), Cell::new(0));
    let mut items = Items::new(|items: &[T]| seen.push((received.get(), items.to_vec())));
    let mut listener = |event: Event<'_>| {
        match event {
            Event::Text(text) => received.update(|len| len + text.len()),
            Event::ToolCallDelta(delta) => received.update(|len| len + delta.arguments().len()),
            _ => {}
        }
        items.on_event(event)
    };
    let service = Service::builder(in_pieces(replies, lengths)).format(format);
    let mut listener = WithToolCallDeltas::new(&mut listener);
    let answer = service
        .build()
        .unwrap()
        .ask(Prompt::text("Go").with_stream(&mut listener));
    (seen, answer)
}

/// The replies, with each list that was shown in the place where that happened.
fn shown<T: Clone + Serialize + DeserializeOwned + Describe + 'static>(replies: &[&str]) -> String {
    let mut text = replies.concat();
    for (at, items) in watch::<T>(Format::Instruction, replies, &[1])
        .0
        .iter()
        .rev()
    {
        text.insert_str(*at, &format!("«{}»", json_of(items, false)));
    }
    text
}

#[test]
fn an_item_is_shown_as_soon_as_it_is_certain() {
    assert_snapshot!(shown::<f64>(&["[10.10, 2]"]), @"[10.10,«[10.1]» 2]«[10.1,2.0]»");
    assert_snapshot!(shown::<String>(&[r#"See [1]: ["a]", 'b' ]"#]), @r#"See [1]: ["a]",«["a]"]» 'b' ]«["a]","b"]»"#);
    assert_snapshot!(shown::<Vec<u8>>(&[r#"{"rows": [[1], []]}"#]), @r#"{"rows": [[1]«[[1]]», []«[[1],[]]»]}"#);
    assert_snapshot!(shown::<String>(&["Cities:\n- Graz\n- Linz\n- Wels"]), @r#"
    Cities:
    - Graz
    -«["Graz"]» Linz
    «["Graz","Linz"]»- Wels«["Graz","Linz","Wels"]»
    "#);
}

#[test]
fn objects_may_follow_each_other_without_a_list() {
    let reply = "{\"sights\": [\"x\"], \"name\": \"A\"}\n{\"name\": \"B\", \"sights\": []}\n";
    assert_snapshot!(shown::<City>(&[reply]), @r#"
    {"sights": ["x"], "name": "A"}«[{"name":"A","sights":["x"]}]»
    {"name": "B", "sights": []}«[{"name":"A","sights":["x"]},{"name":"B","sights":[]}]»
    "#);
}

#[test]
fn no_item_is_shown_after_a_bad_one_and_the_next_attempt_starts_again() {
    assert_snapshot!(shown::<u8>(&["[1, 300, 3]", "[300, 4]", "[5]"]), @"[1,«[1]» 300, 3]«[]»[300, 4][5]«[5]»");
}

#[test]
fn items_that_the_whole_reply_contradicts_are_taken_back() {
    let shown = shown::<String>(&["[x]\n[\"a\"]"]);
    assert_eq!(shown, "[x]«[\"x\"]»\n[\"a\"]«[]»«[\"a\"]»");
}

#[test]
fn a_last_line_that_was_cut_off_is_no_item() {
    let (seen, _) = watch::<String>(Format::Instruction, &["Graz\nLi…"], &[1]);
    let lists: Vec<_> = seen.into_iter().map(|(_, items)| items).collect();
    assert_eq!(lists, [vec!["Graz"], vec![]]);
}

fn cities() -> impl Strategy<Value = Vec<City>> {
    let text = r#"["'\\{}\[\],:/*\n`é🍲a-c ]{0,6}"#;
    let city = (text, proptest::collection::vec(text, 0..3));
    proptest::collection::vec(city.prop_map(|(name, sights)| City { name, sights }), 0..5)
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn at_any_split_each_item_comes_once_with_the_piece_that_ends_it(
        cities in cities(),
        (format, (before, after)) in dresses(("{\"values\": ", "}")),
        lengths in proptest::collection::vec(1..12_usize, 1..6),
    ) {
        let reply = format!("{before}{}{after}", json_of(&cities, false));
        let (seen, answer) = watch::<City>(format, &[&reply], &lengths);
        prop_assert_eq!(&answer.unwrap(), &cities);
        prop_assert_eq!(seen.len(), cities.len());
        // Reasoning does not arrive as text.
        let reasoning = before.find("</think>\n").map_or(0, |at| at + "</think>\n".len());
        for (index, (received, items)) in seen.iter().enumerate() {
            prop_assert_eq!(items, &cities[..=index]);
            let item_end = before.len() + json_of(items, false).len() - "]".len();
            prop_assert!(reply[item_end..reasoning + received].chars().count() < 12);
        }
    }

    #[test]
    fn whatever_the_reply_the_last_word_is_the_readers(
        reply in r#"([{}\[\],:"'\n\\ a1é-]|```|//|values|<think>|</think>){0,24}"#,
        lengths in proptest::collection::vec(1..5_usize, 1..4),
    ) {
        let (seen, answer) = watch::<String>(Format::Instruction, &[reply.as_str(); 3], &lengths);
        let mut last = Vec::new();
        for (_, items) in seen {
            prop_assert!(items.is_empty() || items[..items.len() - 1] == last);
            last = items;
        }
        prop_assert_eq!(last, answer.unwrap_or_default());
    }
}

#[test]
fn a_bare_value_that_reads_as_several_items_shows_none_out_of_place() {
    let reply = "[\"a\", \"b\", /c\rd\re]";
    let whole = bespeak::output::read::<Vec<String>>(reply).unwrap();
    assert_eq!(whole, ["a", "b", "/c", "d", "e"]);

    let mut shown = Vec::new();
    let mut items = Items::new(|so_far: &[String]| shown = so_far.to_vec());
    let messages = [bespeak::message::Message::user("Go")];
    let chat = bespeak::model::Chat::new(&messages).with_stream(&mut items);
    chat.send(&ScriptedModel::new([reply])).unwrap();
    assert_eq!(shown, whole);
}
