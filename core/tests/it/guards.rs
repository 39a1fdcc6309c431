use std::sync::{Arc, Mutex};

use bespeak::guard::{self, Review};
use bespeak::memory::{Flow, Memory};
use bespeak::retrieval::{self, PassageRef};
use bespeak::testing::ScriptedModel;
use bespeak::{Error, ErrorKind, Result, service};
use insta::assert_snapshot;

use crate::support::{Chat, ChatService, Notebook, failure, lines, note, say, stored};

#[service]
#[system("Be kind.")]
trait Forum {
    #[moderate]
    fn post(&self, #[memory_id] id: &str, message: &str) -> Result<String>;
    #[moderate(all)]
    fn post_checked(&self, #[memory_id] id: &str, message: &str) -> Result<String>;
    #[moderate]
    fn in_flow(&self, #[memory_id] flow: &Flow, message: &str) -> Result<String>;
    fn unchecked(&self, message: &str) -> Result<u8>;
}

fn moderator(review: &mut Review<'_>) -> Result<()> {
    match review
        .texts()
        .find(|text| text.contains("rude") || text.contains("offline"))
    {
        Some("offline") => Err(Error::new(ErrorKind::Connection, "no route")),
        Some(_) => review.flag("harassment"),
        None => Ok(()),
    }
}

#[test]
fn refused_input_goes_nowhere() {
    let (model, memory) = (ScriptedModel::new(["1"]), Memory::in_process());
    let forum = ForumService::builder(model.clone())
        .memory(memory.clone())
        .moderator(guard::from_fn(moderator))
        .retriever(retrieval::from_fn(|search| {
            assert_eq!(search.scope().method(), "unchecked");
            Ok(())
        }))
        .input_guard(|input| {
            if input.text() == "spam" {
                input.refuse("no spam")
            } else {
                Ok(())
            }
        })
        .build()
        .unwrap();
    let errors = ["rude", "offline", "spam"].map(|message| {
        assert!(
            memory
                .flow("a", message, |flow| forum.in_flow(flow, message))
                .is_err()
        );
        failure(forum.post("a", message))
    });
    assert_snapshot!(errors.join("\n"), @r"
    Flagged: the moderator flagged the input: harassment
    Connection: no route
    Guard: the input was refused: no spam
    ");
    assert!(model.requests().is_empty());
    assert!(memory.conversations(None, 9).unwrap().is_empty());
    assert_eq!(forum.unchecked("rude").unwrap(), 1);
}

#[test]
fn on_request_all_but_tool_messages_are_moderated() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let record = Arc::clone(&seen);
    let (model, memory) = (
        ScriptedModel::new([note("rude"), say("Noted."), say("Fine.")]),
        Memory::in_process(),
    );
    let forum = ForumService::builder(model.clone())
        .memory(memory.clone())
        .tools(Notebook::default())
        .retriever(retrieval::from_fn(|search| {
            let text = if search.question() == "Three" {
                "a rude passage"
            } else {
                "a passage"
            };
            search.push(PassageRef::new(text)).map(drop)
        }))
        .moderator(guard::from_fn(move |review| {
            record
                .lock()
                .unwrap()
                .push(review.texts().collect::<Vec<_>>().join(" | "));
            moderator(review)
        }))
        .build()
        .unwrap();
    forum.post("a", "One").unwrap();
    forum.post_checked("a", "Two").unwrap();
    assert_snapshot!(seen.lock().unwrap().join("\n"), @r"
    One
    Two
    Be kind. | One | Noted. | a passage
    ");

    assert_eq!(
        forum.post_checked("a", "Three").unwrap_err().kind(),
        ErrorKind::Flagged
    );
    assert_eq!(
        (model.requests().len(), memory.messages("a").unwrap().len()),
        (3, 6)
    );
}

#[test]
fn rewritten_input_is_what_is_moderated_sent_and_stored() {
    let (model, memory) = (ScriptedModel::new(["ok"]), Memory::in_process());
    let forum = ForumService::builder(model.clone())
        .memory(memory.clone())
        .moderator(guard::from_fn(moderator))
        .input_guard(|input| input.rewrite(input.text().replace("rude", "****")))
        .input_guard(|input| input.rewrite(format_args!("{}!", input.text())));
    forum.build().unwrap().post("a", "so rude").unwrap();
    assert_eq!(model.last_request().last_text(), "so ****!");
    assert_eq!(stored(&memory, "a"), "[user] so ****!\n[assistant] ok");
}

#[test]
fn output_guards_pass_rewrite_ask_again_or_refuse() {
    let guarded = |replies: &[&str]| {
        let (model, memory) = (ScriptedModel::new(replies.to_vec()), Memory::in_process());
        let chat = ChatService::builder(model.clone())
            .memory(memory.clone())
            .output_guard(|output| match output.text() {
                "long" => output.ask_again("Shorter, please."),
                "leak" => output.refuse("a secret"),
                text => output.rewrite(text.to_uppercase()),
            })
            .output_guard(|output| {
                assert_eq!(
                    output.value::<String>().unwrap(),
                    &output.text().to_uppercase()
                );
                Ok(())
            });
        (
            chat.build().unwrap().chat("a", "Hi"),
            model,
            stored(&memory, "a"),
        )
    };

    let (answer, model, history) = guarded(&["long", "ok"]);
    assert_eq!(
        (&*answer.unwrap(), &*history),
        ("OK", "[user] Hi\n[assistant] OK")
    );
    assert_snapshot!(lines(model.last_request().messages()), @r"
    [user] Hi
    [assistant] long
    [user] Shorter, please.
    ");
    for (replies, expected) in [
        (&["leak"][..], "the answer was refused: a secret"),
        (
            &["long"; 3],
            "the answer was not accepted: Shorter, please.",
        ),
    ] {
        let (answer, _, history) = guarded(replies);
        let error = answer.unwrap_err();
        assert_eq!(
            (error.kind(), &*error.to_string(), error.reply()),
            (ErrorKind::Guard, expected, Some(replies[0]))
        );
        assert_eq!(history, "");
    }
}

#[test]
fn an_output_guard_sees_the_typed_value_and_its_rewrite_is_read() {
    let ask = |reply: &str| {
        let builder =
            ForumService::builder(ScriptedModel::new([reply])).memory(Memory::in_process());
        let builder = builder
            .moderator(guard::from_fn(moderator))
            .output_guard(|output| match output.value::<u8>() {
                Some(0) => output.rewrite("nought"),
                Some(&number) => output.rewrite(number.min(10)),
                None => Ok(()),
            });
        builder.build()?.unchecked("How many?")
    };
    assert_eq!(ask("It is 99.").unwrap(), 10);
    assert_snapshot!(failure(ask("0")), @"Guard: a guard's rewritten answer could not be read: no answer was found; expected integer in range [0, 255]");
}

#[test]
fn a_refusal_holds_when_its_error_is_dropped() {
    let model = ScriptedModel::new(["leak"]);
    let forum = ForumService::builder(model.clone())
        .memory(Memory::in_process())
        .input_guard(|input| {
            if input.text() == "spam" {
                let _ = input.refuse("no spam");
            }
            input.rewrite(input.text().trim())
        })
        .moderator(guard::from_fn(|review| {
            let _ = moderator(review);
            Ok(())
        }))
        .output_guard(|output| {
            let _ = output.refuse("a secret");
            Ok(())
        })
        .build()
        .unwrap();
    let errors = ["spam", "rude", "Hi"].map(|message| failure(forum.post("a", message)));
    assert_snapshot!(errors.join("\n"), @r"
    Guard: the input was refused: no spam
    Flagged: the moderator flagged the input: harassment
    Guard: the answer was refused: a secret
    ");
    assert_eq!(model.requests().len(), 1);
}
