use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use bespeak::memory::Memory;
use bespeak::message::{Media, MediaKind};
use bespeak::template::{DateTime, render, render_to};
use bespeak::testing::ScriptedModel;
use bespeak::{Result, Template, service};
use insta::assert_snapshot;
use proptest::prelude::*;
use serde::Serialize;
use serde_json::json;

use crate::support::{failure, seeded};

#[derive(Serialize)]
struct Order {
    id: u32,
    items: Vec<&'static str>,
    gift: Option<Gift>,
}

#[derive(Serialize)]
struct Gift {
    to: String,
}

#[derive(Serialize, Template)]
#[template(
    "Cook {{dish}} on {{current_date}}.",
    "Use {{ingredients}} at {{oven}}."
)]
struct Recipe<'a> {
    dish: &'a str,
    ingredients: &'a [&'a str],
    #[display]
    oven: Ipv4Addr,
}

#[service]
#[system("You are {{current_date_time}}'s clerk.")]
trait Clerk {
    fn plain(&self, message: &str) -> Result<String>;

    #[system("One", "two", delimiter = ", ")]
    #[user("{{ it }}", "again: {{it}}")]
    fn sole(&self, message: &str) -> Result<String>;

    #[user(r#"Order {{order.id}}: {{order.items}}, first {{order.items.0}}, for "{{order.gift.to}}" \{{x}} {"a":{"b":{{数量}}}}"#)]
    fn fields(&self, order: &Order, #[var("数量")] count: f32) -> Result<String>;

    #[system("Speak {{tone}} to {{name}} at {{current_time}}, from {{host}}.{{extra}}")]
    fn roles(
        &self,
        #[user] message: &str,
        tone: &str,
        #[user_name] name: &str,
        #[display] host: Ipv4Addr,
        extra: Option<&str>,
    ) -> Result<String>;

    fn cook(&self, recipe: &Recipe<'_>) -> Result<String>;

    fn look(
        &self,
        question: &str,
        #[media] photo: Media<'_>,
        #[media] more: Option<&[Media<'_>]>,
    ) -> Result<String>;

    #[user("{{it}}")]
    fn generic(&self, value: impl Serialize) -> Result<String>
    where
        Self: Sized;

    fn twice(&self, message: &str) -> Result<String> {
        Ok(self.plain(message)?.repeat(2))
    }
}

fn clerk() -> (ClerkService, ScriptedModel) {
    let model = ScriptedModel::from_fn(|_| "ok");
    let now = || DateTime::new((2024, 3, 5), (7, 8, 0)).unwrap();
    (
        ClerkService::builder(model.clone())
            .clock(now)
            .build()
            .unwrap(),
        model,
    )
}

#[test]
fn a_sole_parameter_is_the_message_and_it() {
    let (clerk, model) = clerk();
    assert_eq!(clerk.twice("Hello").unwrap(), "okok");
    assert_snapshot!(model.last_request(), @r"
    [system]
    You are 2024-03-05T07:08:00's clerk.

    [user]
    Hello
    ");
    clerk.sole("Hi").unwrap();
    assert_snapshot!(model.last_request(), @r"
    [system]
    One, two

    [user]
    Hi
    again: Hi
    ");
    clerk.generic([1.5, 2.0]).unwrap();
    assert_eq!(model.last_request().last_text(), "[1.5, 2.0]");
}

#[test]
fn variables_have_fields_and_json_is_left_alone() {
    let (clerk, model) = clerk();
    let order = Order {
        id: 7,
        items: vec!["tea", "milk"],
        gift: None,
    };
    clerk.fields(&order, 0.1).unwrap();
    assert_snapshot!(model.last_request().last_text(), @r#"Order 7: [tea, milk], first tea, for "" {{x}} {"a":{"b":0.1}}"#);
}

#[test]
fn parameters_take_roles() {
    let (clerk, model) = clerk();
    clerk
        .roles("Say {{tone}}", "softly", "Ada", Ipv4Addr::LOCALHOST, None)
        .unwrap();
    assert_snapshot!(model.last_request(), @r"
    [system]
    Speak softly to Ada at 07:08:00, from 127.0.0.1.

    [user Ada]
    Say {{tone}}
    ");

    let photo = Media::bytes(MediaKind::Image, "image/png", &[0xff; 9]);
    clerk
        .look(
            "",
            photo,
            Some(&[Media::url(MediaKind::Pdf, "https://example.com/a.pdf")]),
        )
        .unwrap();
    assert_snapshot!(model.last_request().messages()[1], @r"
    [user]
    <image image/png> 9 bytes
    <pdf> https://example.com/a.pdf
    ");
}

#[test]
fn a_struct_carries_its_template_even_if_it_serialises() {
    let (clerk, model) = clerk();
    let recipe = Recipe {
        dish: "{{oven}}",
        ingredients: &["rice", "beans"],
        oven: Ipv4Addr::LOCALHOST,
    };
    clerk.cook(&recipe).unwrap();
    assert_snapshot!(model.last_request().last_text(), @r"
    Cook {{oven}} on 2024-03-05.
    Use [rice, beans] at 127.0.0.1.
    ");
}

#[test]
fn an_empty_message_is_not_sent() {
    let (clerk, model) = clerk();
    assert_snapshot!(failure(clerk.plain(" \n")), @"InvalidInput: the user's message is empty");
    assert!(model.requests().is_empty());
}

#[test]
fn how_a_file_was_saved_changes_nothing() {
    #[service]
    trait Files {
        #[user(file = "tests/it/prompts/plain.txt")]
        fn plain(&self, topic: &str) -> Result<()>;
        #[user(file = "tests/it/prompts/windows.txt")]
        fn windows(&self, topic: &str) -> Result<()>;
        #[user(file = "tests/it/prompts/utf16.txt")]
        fn utf16(&self, topic: &str) -> Result<()>;
    }
    let model = ScriptedModel::from_fn(|_| "");
    let files = FilesService::builder(model.clone()).build().unwrap();
    for method in [Files::plain, Files::windows, Files::utf16] {
        method(&files, "bills").unwrap();
        assert_eq!(
            model.last_request().last_text(),
            "You sort mail.\nBe brief about bills."
        );
    }
}

#[test]
fn the_system_template_can_depend_on_the_memory_id() {
    #[service]
    #[system("Default")]
    trait Tutor {
        fn teach(&self, #[memory_id] pupil: u64, question: &str, #[var] level: u8) -> Result<()>;
        #[system("Own")]
        fn test(&self, #[memory_id] pupil: u64, question: &str) -> Result<()>;
    }
    let model = ScriptedModel::from_fn(|_| "");
    let templates = BTreeMap::from([("1", "Level {{level}}"), ("2", "{{grade}}")]);
    let tutor = TutorService::builder(model.clone())
        .memory(Memory::in_process())
        .system_for(move |id| templates.get(id).copied())
        .build()
        .unwrap();
    let system = || model.last_request().messages()[0].text().to_owned();

    tutor.teach(1, "Why?", 3).unwrap();
    assert_eq!(system(), "Level 3");
    tutor.teach(9, "Why?", 3).unwrap();
    assert_eq!(system(), "Default");
    tutor.test(1, "Why?").unwrap();
    assert_eq!(system(), "Own");
    assert_snapshot!(failure(tutor.teach(2, "Why?", 3)), @"Template: the template's variable `grade` is missing");
}

#[test]
fn run_time_templates() {
    let variables =
        json!({ "a": "x", "map": { "k": [1, null] }, "none": null, "first name": "Ada" });
    let cases = [
        ("\u{feff}a\r\n{{a}}", "a\nx"),
        ("{{{a}}} {{}} {{a", "{x} {{}} {{a"),
        (r"\{{a}} \\{{a}} \a", r"{{a}} \x \a"),
        (
            r#"{{"a": 1}} {{map}} {{first name}}"#,
            r#"{{"a": 1}} {"k":[1,null]} Ada"#,
        ),
    ];
    for (template, expected) in cases {
        assert_eq!(render(template, &variables).unwrap(), expected);
    }
    let errors = ["{{b}}", "{{none}}", "{{map.k.1}}", "{{a.b}}", " "]
        .map(|template| failure(render(template, &variables)));
    assert_snapshot!(errors.join("\n"), @r"
    Template: the template's variable `b` is missing
    Template: the template's variable `none` is null
    Template: the template's variable `map.k.1` is null
    Template: the template's variable `a.b` is missing
    Template: the template is empty
    ");
    assert_snapshot!(failure(render_to(&mut String::new(), "{{current_date}}", &(), None)), @"Template: the template's variable `current_date` needs a clock");
}

#[test]
fn the_default_clock_is_utc() {
    let now =
        || DateTime::from_unix(std::time::UNIX_EPOCH.elapsed().unwrap().as_secs()).to_string();
    let (before, rendered, after) = (now(), render("{{current_date_time}}", &()).unwrap(), now());
    assert!(before <= rendered && rendered <= after);
    assert_eq!(
        DateTime::from_unix(4_107_542_400).to_string(),
        "2100-03-01T00:00:00"
    );
    assert_eq!(DateTime::new((2100, 2, 29), (0, 0, 0)), None);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn text_stays_text(value in r"(\{\{|\}\}|it|tone|current_date|\\|\r\n|.){0,12}") {
        let (clerk, model) = clerk();
        let value = format!("<{value}>");
        clerk.roles(&value, &value, "Ada", Ipv4Addr::LOCALHOST, None).unwrap();
        let request = model.last_request();
        prop_assert_eq!(request.last_text(), &value);
        prop_assert_eq!(request.messages()[0].text(), format!("Speak {value} to Ada at 07:08:00, from 127.0.0.1."));
    }
}
