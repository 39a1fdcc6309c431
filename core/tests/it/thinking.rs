//! Reasoning that comes in a reply's text is not the answer, the stream's text or history.

use bespeak::memory::Memory;
use bespeak::message::Message;
use bespeak::testing::ScriptedModel;
use bespeak::{ErrorKind, Event, Listener, Result, model, service};

use crate::reading::{reads, refuses};

#[service]
trait Talk {
    fn say(
        &self,
        #[memory_id] id: &str,
        text: &str,
        #[stream] events: &mut dyn Listener,
    ) -> Result<String>;
    fn raw(&self, text: &str) -> Result<Message>;
    fn names(&self, text: &str) -> Result<Vec<String>>;
}

/// Checks the answer, the screen and history, with the reply written `size` characters at a time.
#[track_caller]
fn check(reply: &'static str, size: usize, reasoning: &str, answer: &str) {
    let model = model::from_fn(move |call| {
        let characters: Vec<char> = reply.chars().collect();
        let mut reply = call.reply();
        (characters.chunks(size)).try_for_each(|piece| reply.text(&String::from_iter(piece)))
    });
    let memory = Memory::in_process();
    let talk = TalkService::builder(model)
        .memory(memory.clone())
        .build()
        .unwrap();
    let mut screen = (String::new(), String::new());
    let said = talk.say("ada", "Hi", &mut |event: Event| match event {
        Event::Reasoning(piece) => screen.0 += piece,
        Event::Text(piece) => screen.1 += piece,
        Event::Withdrawn => screen = Default::default(),
        _ => {}
    });
    assert_eq!(said.unwrap(), answer, "{reply:?} by {size}");
    assert_eq!((&*screen.0, &*screen.1), (reasoning, answer), "by {size}");
    assert_eq!(memory.messages("ada").unwrap()[1].text(), answer);
}

const SIZES: [usize; 6] = [1, 2, 3, 4, 7, 1000];

#[test]
fn reasoning_is_set_apart_however_the_reply_is_split() {
    let harmony = "<|channel|>analysis<|message|>a < b<|end|><|start|>assistant\
        <|channel|>final<|message|>Hé [1]<|return|>";
    for (reply, reasoning) in [
        ("\n<think>a < b</think>\n\nHé [1]", "a < b"),
        ("<thought>a</thought> <thought>é</thought>Hé [1]", "aé"),
        ("[THINK] a [b][/THINK]Hé [1]", " a [b]"),
        (harmony, "a < b"),
        ("Use `a` <b>.\n</think>\n\nHé [1]", "Use `a` <b>.\n"),
        ("Greet.</think>Hé [1]", "Greet."),
        ("Steps: greet.\n</think>\nHé [1]", "Steps: greet.\n"),
        ("</think>\r\nHé [1]", ""),
    ] {
        for size in SIZES {
            check(reply, size, reasoning, "Hé [1]");
        }
        reads("Hé [1]".to_owned(), &[reply]);
    }
}

#[test]
fn an_answer_that_talks_about_tags_stays_whole() {
    for reply in [
        "<think> and </think> enclose reasoning.",
        "[THINK] is one such marker.",
        "Reasoning ends at </think> as a rule.",
        "It ends with:\n\n</think>\n\nThen comes the answer.",
        "See this.\n```\nsome thought\n</think>\nan answer\n```",
        "Like so.\n<think>\na thought\n</think>\nan answer",
        "Ends:         \n\n\n\n\n\n\n</think>\n\nThen comes the answer.",
        "Like <think> so, and more.\n</think>\nan answer",
        "The tag is this one.\n</think>\n",
        "It goes last.\n</think> is its name.",
        "  <thin",
        r#"{"log": "Done.</think>Hello"}"#,
        "<tool_call> is how some models begin one.",
    ] {
        for size in SIZES {
            check(reply, size, "", reply);
        }
    }
}

#[test]
fn a_reply_that_ends_in_its_reasoning_is_cut_off() {
    let talk = TalkService::builder(ScriptedModel::new(["<think>Ada and"]));
    let talk = talk.memory(Memory::in_process()).build().unwrap();
    assert_eq!(talk.names("Who?").unwrap_err().kind(), ErrorKind::Truncated);
    refuses::<String>(&["<think>Ada and"]);
}

#[test]
fn a_tool_call_in_the_text_is_no_answer_but_a_message_is_as_it_came() {
    let call = "<think>Look.</think><tool_call>\n{\"name\": \"find\"}\n</tool_call>";
    let talk = TalkService::builder(ScriptedModel::new([call, "Found it.", call]));
    let talk = talk.memory(Memory::in_process()).build().unwrap();
    assert_eq!(
        talk.say("ada", "Hi", &mut |_: Event| ()).unwrap(),
        "Found it."
    );
    assert_eq!(talk.raw("Hi").unwrap().text(), call);
}
