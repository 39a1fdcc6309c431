//! Conditions and loops, wherever a service takes a template.

use std::net::Ipv4Addr;

use bespeak::memory::Memory;
use bespeak::retrieval::{self, PassageRef};
use bespeak::testing::ScriptedModel;
use bespeak::{Limits, Prompt, Result, Service, Template, service};
use insta::assert_snapshot;
use serde::Serialize;
use serde_json::json;

use crate::support::failure;

fn model() -> ScriptedModel {
    ScriptedModel::from_fn(|_| "true")
}

fn system(model: &ScriptedModel) -> String {
    model.last_request().messages()[0].text().into()
}

/// It has a template, and does not serialise.
#[derive(Template)]
#[template(
    blocks,
    "{{count}} x {{name}}",
    "{{#if note}}",
    "  ({{note}})",
    "{{/if}}"
)]
struct Line {
    name: &'static str,
    count: u8,
    note: Option<&'static str>,
    is_urgent: bool,
    supplier: std::rc::Rc<std::cell::OnceCell<u8>>,
}

fn line(name: &'static str, note: Option<&'static str>) -> Line {
    Line {
        name,
        count: 2,
        note,
        is_urgent: note.is_some(),
        supplier: Default::default(),
    }
}

#[derive(Serialize, Template)]
#[template("{{street}}, {{city}}")]
struct Address {
    street: &'static str,
    city: &'static str,
}

const HOME: Address = Address {
    street: "1 High St",
    city: "Bath",
};

#[test]
fn system_and_user_templates() {
    #[service]
    #[system(blocks, "Be brief{{#if is_vip}} and very kind{{/if}}.")]
    trait Desk {
        #[user(
            blocks,
            "{{#each items as |item|}}",
            "- {{item}} from {{host}}",
            "{{else}}",
            "Nothing.",
            "{{/each}}",
            "{{#if note}}",
            "Note: {{note}}",
            "{{/if}}"
        )]
        fn order(
            &self,
            is_vip: bool,
            items: Option<&[&str]>,
            note: Option<&str>,
            #[display] host: Ipv4Addr,
        ) -> Result<String>;

        /// The trait's opt-in is not this template's.
        #[user("{{#if is_vip}}")]
        fn literal(&self, is_vip: bool) -> Result<String>;
    }
    let (model, host) = (model(), Ipv4Addr::LOCALHOST);
    let desk = DeskService::builder(model.clone()).build().unwrap();
    desk.order(true, Some(&["tea", "{{note}}"]), Some("{{/if}}"), host)
        .unwrap();
    assert_snapshot!(model.last_request(), @r"
    [system]
    Be brief and very kind.

    [user]
    - tea from 127.0.0.1
    - {{note}} from 127.0.0.1
    Note: {{/if}}
    ");
    desk.order(false, None, None, host).unwrap();
    assert_snapshot!(model.last_request(), @r"
    [system]
    Be brief.

    [user]
    Nothing.
    ");
    desk.literal(true).unwrap();
    assert_eq!(model.last_request().last_text(), "{{#if is_vip}}");
}

#[test]
fn how_a_file_was_saved_changes_nothing() {
    #[service]
    trait Files {
        #[user(blocks, file = "tests/it/prompts/blocks.txt")]
        fn plain(&self, shop: &str, specials: &[&str]) -> Result<()>;
        #[user(file = "tests/it/prompts/blocks-windows.txt", blocks)]
        fn windows(&self, shop: &str, specials: &[&str]) -> Result<()>;
    }
    let model = model();
    let files = FilesService::builder(model.clone()).build().unwrap();
    for method in [Files::plain, Files::windows] {
        method(&files, "Ada's", &["tea", "jam"]).unwrap();
        let expected = "You take orders for Ada's.\n\nToday:\n  1. tea\n  2. jam";
        assert_eq!(model.last_request().last_text(), expected);
    }
}

#[test]
fn items_render_through_their_template() {
    #[service]
    trait Shop {
        #[user(
            blocks,
            "{{#each lines}}",
            "{{#if is_urgent}}URGENT {{/if}}{{this}}",
            "{{/each}}",
            "{{#if to}}To {{to}}, in {{to.city}}.{{/if}}",
            "{{#each stops as |stop|}}Via {{stop}}.{{/each}} {{stops}}"
        )]
        fn order(&self, lines: &[Line], to: Option<&Address>, stops: Vec<Address>) -> Result<()>;

        #[user("{{lines}} {{lines.0.count}} {{to}} {{stops}}")]
        fn no_blocks(&self, lines: [Line; 1], to: Option<Address>, stops: &[Address])
        -> Result<()>;

        #[user(blocks, "{{#each lines}}{{supplier}}{{/each}}")]
        fn unwritable(&self, lines: &[Line]) -> Result<()>;
    }
    let model = model();
    let shop = ShopService::builder(model.clone()).build().unwrap();
    let lines = [line("tea", None), line("jam", Some("plum"))];
    shop.order(&lines, Some(&HOME), vec![HOME]).unwrap();
    assert_snapshot!(model.last_request().last_text(), @r"
    2 x tea
    URGENT 2 x jam
      (plum)
    To 1 High St, Bath, in Bath.
    Via 1 High St, Bath. [1 High St, Bath]
    ");

    // Without blocks, what serialises is JSON, whether or not it has a template.
    shop.no_blocks([line("tea", None)], Some(HOME), &[HOME])
        .unwrap();
    assert_snapshot!(model.last_request().last_text(), @r#"[2 x tea] 2 {"street":"1 High St","city":"Bath"} [{"street":"1 High St","city":"Bath"}]"#);
    assert_snapshot!(failure(shop.unwritable(&lines)), @"Template: the template's variable `supplier` needs `Serialize` or `#[display]`");
}

#[test]
fn a_template_can_recur_up_to_a_limit() {
    #[derive(Template)]
    #[template(blocks, "{{id}}{{#each replies}}({{this}}){{/each}}")]
    struct Post {
        id: u32,
        replies: Vec<Post>,
    }
    #[service]
    trait Forum {
        fn sum_up(&self, thread: &Post) -> Result<()>;
    }
    let thread = |depth| {
        let last = Post {
            id: 0,
            replies: vec![],
        };
        (1..depth).fold(last, |post, id| Post {
            id,
            replies: vec![post],
        })
    };
    let model = model();
    let forum = ForumService::builder(model.clone()).build().unwrap();
    forum.sum_up(&thread(3)).unwrap();
    assert_eq!(model.last_request().last_text(), "2(1(0))");
    forum.sum_up(&thread(32)).unwrap();
    assert_snapshot!(failure(forum.sum_up(&thread(33))), @"Limit: the templates of a value and its parts nest blocks more than 32 deep");
}

#[test]
fn work_is_limited_even_if_nothing_is_written() {
    #[derive(Template)]
    #[template(blocks, "{{#each list}}{{/each}}")]
    struct Idle<'a> {
        list: &'a [u8],
    }
    #[service]
    trait Busy {
        #[user(
            blocks,
            "Go{{#each list as |a|}}{{#each list as |b|}}{{/each}}{{/each}}"
        )]
        fn nested(&self, list: &[u8]) -> Result<()>;
        #[user(blocks, "Go{{#each list as |a|}}{{idle}}{{/each}}")]
        fn through_a_value(&self, list: &[u8], idle: Idle<'_>) -> Result<()>;
        #[user(blocks, "Go{{#each list as |a|}}{{#if list.999}}{{/if}}{{/each}}")]
        fn by_looking_up(&self, list: &[u8]) -> Result<()>;
    }
    let limits = Limits::new().with_template_steps(5_000);
    let busy = BusyService::builder(model())
        .limits(limits)
        .build()
        .unwrap();
    let run = |list| {
        [
            busy.nested(list),
            busy.through_a_value(list, Idle { list }),
            busy.by_looking_up(list),
        ]
    };
    assert!(run(&[0; 30]).iter().all(Result::is_ok));
    for result in run(&[0; 100]) {
        assert_eq!(
            failure(result),
            "Limit: the template takes more than 5000 steps, the template_steps limit"
        );
    }
}

#[test]
fn examples_go_through_the_same_blocks() {
    #[service]
    trait Judge {
        #[user(
            blocks,
            "Fresh?{{#each fruits}} {{this}}{{/each}}{{#if day}} on day {{day}}{{/if}}"
        )]
        #[examples([((["fig", "plum"], Some(9)), false)])]
        fn is_fresh(&self, fruits: &[&str], day: Option<u8>) -> Result<bool>;
    }
    let model = model();
    let judge = JudgeService::builder(model.clone()).build().unwrap();
    judge.is_fresh(&["pear"], None).unwrap();
    assert_snapshot!(model.last_request(), @r"
    [user]
    Fresh? fig plum on day 9

    [assistant]
    false

    [user]
    Fresh? pear
    You must answer strictly in the following format: one of [true, false]
    ");
}

#[test]
fn a_prompt_opts_in_before_or_after_its_templates() {
    let model = model();
    let service = Service::builder(model.clone()).build().unwrap();
    let variables = json!({ "tone": "dry", "list": [1, 2] });
    let examples = [(json!({ "list": [7] }), "seven")];
    let prompt = || {
        Prompt::template("{{#each list}}<{{this}}>{{/each}}")
            .with_variables(&variables)
            .with_examples(&examples)
    };
    let template = "{{#if tone}}Be {{tone}}.{{/if}}";
    let first = prompt().with_blocks().with_system(template);
    for prompt in [first, prompt().with_system(template).with_blocks()] {
        service.ask::<String>(prompt).unwrap();
        let request = model.last_request();
        let texts: Vec<_> = request
            .messages()
            .iter()
            .map(|message| message.text())
            .collect();
        assert_eq!(texts, ["Be dry.", "<7>", "seven", "<1><2>"]);
    }
    service
        .ask::<String>(Prompt::text(template).with_blocks())
        .unwrap();
    assert_eq!(model.last_request().last_text(), template);
}

#[service]
trait Tutor {
    fn teach(&self, #[memory_id] pupil: &str, question: &str, #[var] topics: &[&str])
    -> Result<()>;
}

#[test]
fn a_builder_opts_in_for_its_system_templates() {
    let model = model();
    let builder = || {
        TutorService::builder(model.clone())
            .memory(Memory::in_process())
            .system("Teach{{#each topics}} {{@number}}{{/each}}.")
            .system_for(|pupil| {
                (pupil == "ada").then_some("{{#if topics}}Only {{topics.0}}.{{/if}}")
            })
    };
    let tutor = builder().blocks().build().unwrap();
    tutor.teach("bob", "Why?", &["sums", "maps"]).unwrap();
    assert_eq!(system(&model), "Teach 1 2.");
    tutor.teach("ada", "Why?", &["sums"]).unwrap();
    assert_eq!(system(&model), "Only sums.");
    // A chosen template that comes out empty gives way to the next.
    tutor.teach("ada", "Why?", &[]).unwrap();
    assert_eq!(system(&model), "Teach.");

    builder()
        .build()
        .unwrap()
        .teach("bob", "Why?", &[])
        .unwrap();
    assert_eq!(
        system(&model),
        "Teach{{#each topics}} {{@number}}{{/each}}."
    );
    assert_snapshot!(failure(builder().blocks().system("{{#if topics}}").build()), @"Config: `{{#if topics}}` on line 1 of the template is never closed: add `{{/if}}`");
}

#[test]
fn the_injection_template_can_go_through_the_passages() {
    let model = model();
    let builder = |template: &'static str| {
        let retriever = retrieval::from_fn(|query| {
            query.push(PassageRef::new("Open at {{nine}}.").with_source("hours.md"))?;
            query.push(PassageRef::new("No dogs.")).map(drop)
        });
        let builder = Service::builder(model.clone()).retriever(retriever);
        builder.blocks().injection(template).build()
    };
    let template = "{{#each passages}}\n[{{@number}}] {{text}}{{#if source}} ({{source}}){{/if}}\n{{/each}}\n{{userMessage}}";
    builder(template)
        .unwrap()
        .ask::<String>(Prompt::text("When?"))
        .unwrap();
    assert_snapshot!(model.last_request().last_text(), @r"
    [1] Open at {{nine}}. (hours.md)
    [2] No dogs.
    When?
    ");
    let errors = [
        "{{#each passages}}{{text}}{{/each}}",
        "{{userMessage}}{{#each passages}}",
    ];
    assert_snapshot!(errors.map(|template| failure(builder(template))).join("\n"), @r"
    Config: the injection template must use {{userMessage}} and {{contents}} or {{sources}} or `passages`, and no other
    Config: `{{#each passages}}` on line 1 of the template is never closed: add `{{/each}}`
    ");
}
