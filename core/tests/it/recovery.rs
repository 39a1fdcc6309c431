//! No conversation gets stuck.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use bespeak::memory::Memory;
use bespeak::message::{Media, MediaKind, Message, Role, ToolCall};
use bespeak::model::{FinishReason, Usage};
use bespeak::testing::{RecordedRequest, ScriptedModel, ScriptedReply};
use bespeak::{ErrorKind, Event, Omission, Prompt, Result, Service, guard, tool};
use insta::assert_snapshot;
use proptest::prelude::*;

use crate::support::{assert_valid, failure, lines, say, seeded};

/// A conversation, asked plainly or with a stream.
struct Talk {
    service: Service,
    model: ScriptedModel,
    memory: Memory,
    omissions: Arc<Mutex<Vec<Omission>>>,
    is_streamed: bool,
}

/// Read a file of so many bytes.
#[tool]
fn read(bytes: usize) -> String {
    "x".repeat(bytes)
}

impl Talk {
    fn both(test: impl Fn(&dyn Fn(ScriptedModel) -> Self)) {
        for is_streamed in [false, true] {
            test(&|model| Self::new(model, is_streamed));
        }
    }

    fn new(model: ScriptedModel, is_streamed: bool) -> Self {
        let memory = Memory::in_process();
        let omissions = Arc::<Mutex<Vec<_>>>::default();
        let heard = Arc::clone(&omissions);
        let service = Service::builder(model.clone())
            .memory(memory.clone())
            .tools(ReadTool)
            .listener(move |event: Event| {
                if let Event::LeftOut(omission) = event {
                    heard.lock().unwrap().push(omission);
                }
            });
        Self {
            service: service.build().unwrap(),
            model,
            memory,
            omissions,
            is_streamed,
        }
    }

    /// The answer, and how many requests it took.
    fn say(&self, text: &str) -> (Result<String>, usize) {
        let before = self.model.requests().len();
        let mut shown = String::new();
        let mut screen = |event: Event| match event {
            Event::Text(text) => shown.push_str(text),
            Event::Withdrawn => shown.clear(),
            _ => {}
        };
        let prompt = Prompt::text(text).with_memory_id("ada");
        let answer: Result<String> = match self.is_streamed {
            true => self.service.ask(prompt.with_stream(&mut screen)),
            false => self.service.ask(prompt),
        };
        if self.is_streamed {
            assert_eq!(shown, answer.as_deref().unwrap_or(""));
        }
        let requests = self.model.requests().split_off(before);
        for request in &requests {
            assert_valid(request.messages());
        }
        (answer, requests.len())
    }

    fn seed(&self, user: Message, answer: &str) {
        let turn = [user, Message::assistant(answer)];
        self.memory.seed("ada", &turn).unwrap();
    }

    fn last_omission(&self) -> Omission {
        *self.omissions.lock().unwrap().last().unwrap()
    }
}

fn size(request: &RecordedRequest) -> usize {
    let messages = request.messages().iter();
    messages.map(|message| message.text().len()).sum()
}

/// A model that takes `limit` bytes of text. It reads a file when told "read N".
fn small_model(limit: usize, answer: &str) -> ScriptedModel {
    let answer = answer.to_owned();
    ScriptedModel::from_fn(move |request| {
        if size(request) > limit {
            return ScriptedReply::error(ErrorKind::ContextTooLong, "too long");
        }
        match request.last_text().strip_prefix("read ") {
            Some(bytes) => ScriptedReply::call("read", format!(r#"{{"bytes": {bytes}}}"#)),
            None => say(&answer),
        }
    })
}

#[test]
fn a_small_context_gets_as_much_recent_history_as_fits() {
    Talk::both(|talk| {
        let talk = talk(small_model(8192, &"word ".repeat(500)));
        let requests = (1..=12).map(|number| {
            let (answer, requests) = talk.say(&format!("question {number}"));
            answer.unwrap();
            requests
        });
        // Only the turn that first outgrows the context is asked twice.
        let requests: Vec<_> = requests.collect();
        assert_eq!(requests, [1, 1, 1, 1, 2, 1, 1, 1, 1, 1, 1, 1]);

        let sent = talk.model.last_request();
        assert_eq!(sent.messages()[0].text(), "question 9");
        assert_eq!(talk.last_omission().turns(), 7);
        assert_eq!(talk.memory.all_messages("ada").unwrap().len(), 24);
    });
}

#[test]
fn the_numbers_in_a_refusal_lead_straight_to_a_size_that_fits() {
    let model = ScriptedModel::from_fn(|request| match size(request) / 4 {
        tokens @ 2049.. => {
            let text = format!("400: request ({tokens} tokens) exceeds the context (2048 tokens)");
            ScriptedReply::error(ErrorKind::ContextTooLong, &text)
        }
        _ => say("fine"),
    });
    let talk = Talk::new(model, false);
    for _ in 0..9 {
        talk.seed(Message::user("and?"), &"word ".repeat(600));
    }
    assert_eq!(talk.say("hi").1, 2);
    assert_eq!(talk.model.last_request().messages().len(), 5);
}

#[test]
fn a_huge_result_is_cut_in_its_own_turn_and_later_ones_but_stored_whole() {
    Talk::both(|talk| {
        let talk = talk(small_model(8192, "fine"));
        let (answer, requests) = talk.say("read 100000");
        assert_eq!(answer.unwrap(), "fine");
        assert!(requests <= 2 + 8);
        let result = talk.model.last_request().last_text().to_owned();
        let (kept, mark) = result.split_once('\n').unwrap();
        assert!(kept.len() > 4000, "{}", kept.len());
        assert_eq!(mark, format!("[cut: {} more bytes]", 100_000 - kept.len()));

        let (answer, requests) = talk.say("hi");
        assert_eq!((answer.unwrap().as_str(), requests), ("fine", 1));
        let sent = talk.model.last_request();
        assert!(sent.messages()[2].text().ends_with("more bytes]"));
        assert_eq!(talk.last_omission().cut_results(), 1);
        assert_eq!(talk.last_omission().turns(), 0);

        let stored = talk.memory.all_messages("ada").unwrap();
        assert_eq!(stored[2].text().len(), 100_000);
    });
}

#[test]
fn a_huge_result_is_cut_without_memory_and_in_a_fixed_buffer() {
    let service = Service::builder(small_model(2000, "fine"))
        .tools(ReadTool)
        .buffer(bespeak::Stack::<12_000>)
        .build_inline();
    let answer: Result<String> = service.unwrap().ask(Prompt::text("read 10000"));
    assert_eq!(answer.unwrap(), "fine");
}

#[test]
fn only_a_message_that_is_too_long_by_itself_fails() {
    Talk::both(|talk| {
        let talk = talk(small_model(1000, "fine"));
        talk.say("one").0.unwrap();
        let (answer, _) = talk.say(&"long ".repeat(300));
        assert_eq!(
            failure(answer),
            "ContextTooLong: this message does not fit in the model's context, even without history: too long"
        );
        // That failure says nothing about history, which is sent whole again.
        assert_eq!(talk.say("two").1, 1);
        assert_eq!(talk.model.last_request().messages().len(), 3);
    });
}

/// As llama-server does, it takes any request that fits, and stops when its context is full.
fn crowded_model(context: usize, answer_len: usize) -> ScriptedModel {
    ScriptedModel::from_fn(move |request| {
        let Some(room) = context.checked_sub(size(request)) else {
            return ScriptedReply::error(ErrorKind::ContextTooLong, "too long");
        };
        let len = room.min(answer_len);
        let reply = say(&"a ".repeat(len / 2));
        let reply = reply.with_usage(Usage::new(size(request) as u64, len as u64));
        match len < answer_len {
            true => reply.with_finish_reason(FinishReason::Length),
            false => reply,
        }
    })
}

#[test]
fn a_reply_that_history_leaves_no_room_for_is_asked_for_again() {
    Talk::both(|talk| {
        let talk = talk(crowded_model(2048, 300));
        let requests = (0..30).map(|_| {
            let (answer, requests) = talk.say("go on");
            assert_eq!(answer.unwrap().len(), 300);
            requests
        });
        assert_eq!(requests.sum::<usize>(), 31);
    });
}

#[test]
fn a_reply_that_its_own_limit_cut_off_is_not_blamed_on_history() {
    let cut_off = say("a").with_usage(Usage::new(900, 64));
    let cut_off = cut_off.with_finish_reason(FinishReason::Length);
    let talk = Talk::new(ScriptedModel::from_fn(move |_| cut_off.clone()), false);
    (0..8).for_each(|_| talk.seed(Message::user("and?"), "more"));

    let limited = bespeak::Parameters::new().with_max_tokens(64);
    let prompt = Prompt::text("hi").with_memory_id("ada");
    let answer = talk.service.ask::<String>(prompt.with_parameters(&limited));
    assert_eq!(answer.unwrap_err().kind(), ErrorKind::Truncated);
    assert_eq!(talk.model.requests().len(), 1);

    // The provider's own limit shows when less history gains no room.
    let (answer, requests) = talk.say("hi");
    assert_eq!(answer.unwrap_err().kind(), ErrorKind::Truncated);
    assert_eq!(requests, 2);
}

fn picture(text: &str, url: &str) -> Message {
    Message::user(text).with_media(Media::url(MediaKind::Image, url))
}

#[test]
fn a_note_stands_in_for_an_image_that_has_expired() {
    Talk::both(|talk| {
        let talk = talk(ScriptedModel::from_fn(|request| {
            match request.to_string().contains("expired") {
                true => ScriptedReply::error(ErrorKind::BadRequest, "cannot download"),
                false => say("fine"),
            }
        }));
        talk.seed(picture("Look", "https://example.com/expired"), "A cat.");
        talk.seed(picture("", "https://example.com/fresh"), "A dog.");
        assert_eq!(talk.say("hi").1, 2);
        assert_eq!(talk.say("and?").1, 1);
        assert_eq!(
            lines(&talk.model.last_request().messages()[..3]),
            "[user] Look [image no longer available]\n[assistant] A cat.\n".to_owned()
                + &lines(&[picture("", "https://example.com/fresh")])
        );
        assert_eq!(talk.last_omission().media(), 1);
        let stored = talk.memory.all_messages("ada").unwrap();
        assert_eq!(stored[0], picture("Look", "https://example.com/expired"));
    });
}

#[test]
fn media_that_is_too_large_goes_before_the_turn_that_has_it() {
    Talk::both(|talk| {
        let talk = talk(ScriptedModel::from_fn(|request| {
            match request.to_string().contains("huge.png") {
                false => say("fine"),
                true => ScriptedReply::error(ErrorKind::ContextTooLong, "too large"),
            }
        }));
        talk.seed(Message::user("I am Ada. ".repeat(300)), "Hello.");
        talk.seed(
            picture("Pay this.", "https://example.com/huge.png"),
            "Paid.",
        );

        for most_requests in [5, 1] {
            let (answer, requests) = talk.say("Is it paid?");
            assert_eq!(answer.unwrap(), "fine");
            assert!(requests <= most_requests, "{requests}");
            let omission = talk.last_omission();
            assert_eq!((omission.turns(), omission.media()), (0, 1));
        }
    });
}

#[test]
fn calls_of_overlapping_turns_that_share_an_id_are_told_apart_when_that_is_refused() {
    for id in ["0", "call_0", "ид"] {
        let model = ScriptedModel::from_fn(|request| {
            let calls = request.messages().iter().flat_map(Message::tool_calls);
            let ids: Vec<_> = calls.map(|call| call.id()).collect();
            match BTreeSet::from_iter(&ids).len() == ids.len() {
                true => say("fine"),
                false => ScriptedReply::error(ErrorKind::BadRequest, "ids must be unique"),
            }
        });
        let talk = Talk::new(model, false);
        let call = ToolCall::new(id, "read", "{}");
        for result in ["first", "second", "third"] {
            let turn = [
                Message::user("Read."),
                Message::assistant("").with_tool_call(call),
                Message::tool_success(call, result),
                Message::assistant("Done."),
            ];
            talk.memory.seed("ada", &turn).unwrap();
        }
        let before = talk.memory.all_messages("ada").unwrap();

        let prompt = Prompt::text("And now?").with_memory_id("ada");
        assert_eq!(talk.service.ask::<String>(prompt).unwrap(), "fine");
        let [_refused, sent] = &talk.model.requests()[..] else {
            panic!("one more request should do");
        };
        assert_valid(sent.messages());
        assert_eq!(sent.messages().len(), 13);
        assert_eq!(sent.messages()[8..12], before[8..]);
        assert_eq!(talk.memory.all_messages("ada").unwrap()[..12], before);
    }
}

#[test]
fn a_conversation_can_move_to_a_model_without_images() {
    for (kind, text) in [
        (ErrorKind::Unsupported, "no images"),
        (ErrorKind::Server, "image input is not supported"),
    ] {
        Talk::both(|talk| {
            let talk = talk(ScriptedModel::from_fn(move |request| {
                match request
                    .messages()
                    .iter()
                    .any(|m| m.view().media().count() > 0)
                {
                    true => ScriptedReply::error(kind, text),
                    false => say("fine"),
                }
            }));
            (0..4).for_each(|_| talk.seed(picture("", "https://example.com/a"), "A cat."));
            assert_eq!(talk.say("hi").1, 3);
            assert_eq!(talk.say("and?").1, 1);
            assert_eq!(talk.last_omission().media(), 4);

            let image = Media::url(MediaKind::Image, "https://example.com/new");
            let prompt = Prompt::text("This?").with_memory_id("ada");
            let answer = talk.service.ask::<String>(prompt.with_media(&image));
            assert_eq!(answer.unwrap_err().kind(), kind);
        });
    }
}

#[test]
fn history_that_the_provider_keeps_refusing_is_left_out() {
    for (kind, poisoned, requests, kept) in [
        (ErrorKind::BadRequest, 2, 2, 4),
        (ErrorKind::ContentFilter, 0, 3, 0),
    ] {
        Talk::both(|talk| {
            let talk = talk(ScriptedModel::from_fn(move |request| {
                match request.to_string().contains("poison") {
                    true => ScriptedReply::error(kind, "no"),
                    false => say("fine"),
                }
            }));
            for number in 0..3 {
                let answer = if number == poisoned { "poison" } else { "ok" };
                talk.seed(Message::user(format!("question {number}")), answer);
            }
            let (first, first_requests) = talk.say("hi");
            assert_eq!((first.unwrap_err().kind(), first_requests), (kind, 1));
            assert_eq!(talk.say("hello?").1, requests);
            assert_eq!(talk.model.last_request().messages().len(), kept + 1);
            let (third, third_requests) = talk.say("good");
            assert_eq!((third.unwrap().as_str(), third_requests), ("fine", 1));
        });
    }
}

#[test]
fn a_message_that_a_flow_stored_cannot_get_every_later_one_filtered() {
    let filtered = say("Well").with_finish_reason(FinishReason::ContentFilter);
    let talk = Talk::new(
        ScriptedModel::from_fn(
            move |request| match request.to_string().contains("poison") {
                true => filtered.clone(),
                false => say("fine"),
            },
        ),
        false,
    );
    let flow = |text| {
        let ask = |flow: &_| {
            talk.service
                .ask::<String>(Prompt::text(text).with_memory_id(flow))
        };
        talk.memory.flow("ada", text, ask).is_ok()
    };
    let texts = ["one", "poison", "two", "poison again", "three"];
    assert_eq!(texts.map(flow), [true, false, true, false, true]);
    let sent = talk.model.last_request();
    let sent: Vec<_> = sent.messages().iter().map(Message::text).collect();
    assert_eq!(sent, ["one", "fine", "two", "fine", "three"]);
}

#[test]
fn a_flagged_turn_is_not_sent_and_the_message_is_answered() {
    for is_streamed in [false, true] {
        let reviews = Arc::new(AtomicUsize::new(0));
        let counted = Arc::clone(&reviews);
        let moderator = guard::from_fn(move |review| {
            counted.fetch_add(1, Ordering::Relaxed);
            match review.texts().any(|text| text.contains("rude")) {
                true => review.flag("rudeness"),
                false => Ok(()),
            }
        });
        let model = ScriptedModel::new(["a", "rude", "b", "rude too", "c", "d"]);
        let flagged = Arc::new(AtomicUsize::new(0));
        let heard = Arc::clone(&flagged);
        let service = Service::builder(model.clone())
            .memory(Memory::in_process())
            .moderator(moderator)
            .listener(move |event: Event| {
                if let Event::LeftOut(omission) = event {
                    heard.store(omission.flagged_turns(), Ordering::Relaxed);
                }
            });
        let service = service.build().unwrap();
        let ask = |text, system| {
            reviews.store(0, Ordering::Relaxed);
            let mut screen = |_: Event| ();
            let prompt = Prompt::text(text).with_system(system);
            let prompt = prompt.with_memory_id("ada").with_full_moderation();
            service.ask::<String>(match is_streamed {
                true => prompt.with_stream(&mut screen),
                false => prompt,
            })
        };
        for text in ["1", "2", "3", "4", "5", "6"] {
            ask(text, "Help.").unwrap();
        }
        assert_eq!(reviews.load(Ordering::Relaxed), 2);
        assert_eq!(flagged.load(Ordering::Relaxed), 2);
        let sent = model.last_request();
        let sent: Vec<_> = sent.messages().iter().map(Message::text).collect();
        assert_eq!(sent, ["Help.", "1", "a", "3", "b", "5", "c", "6"]);

        assert_eq!(ask("rude", "Help.").unwrap_err().kind(), ErrorKind::Flagged);
        assert_eq!(ask("7", "Be rude.").unwrap_err().kind(), ErrorKind::Flagged);
    }
}

#[test]
fn the_id_of_a_call_that_is_left_out_is_not_used_again() {
    let model = bespeak::model::from_fn(|call| {
        let request = call.request();
        let size: usize = request.messages().map(|m| m.text().len()).sum();
        let is_asked = request.messages().last().unwrap().role() == Role::User;
        match (size, is_asked) {
            (900.., _) => Err(bespeak::Error::new(ErrorKind::ContextTooLong, "too long")),
            (_, true) => (call.reply()).tool_call(ToolCall::new("same", "read", "{bytes: 1}")),
            (_, false) => call.reply().text(&"a".repeat(1000)),
        }
    });
    let memory = Memory::in_process();
    let service = Service::builder(model).tools(ReadTool);
    let service = service.memory(memory.clone()).build().unwrap();
    for _ in 0..3 {
        let prompt = Prompt::text("go").with_memory_id("ada");
        service.ask::<String>(prompt).unwrap();
    }
    assert_valid(&memory.all_messages("ada").unwrap());
}

#[test]
fn what_is_left_out_is_counted() {
    let talk = Talk::new(small_model(300, "fine"), false);
    talk.seed(Message::user("first"), &"a".repeat(400));
    talk.say("hi").0.unwrap();
    assert_snapshot!(
        format!("{:?}", talk.last_omission()),
        @"Omission { turns: 1, flagged_turns: 0, cut_results: 0, media: 0 }"
    );
}

fn random_turn() -> impl Strategy<Value = (usize, Vec<usize>, usize, bool)> {
    let len = || prop_oneof![4 => 1..300_usize, 2 => 300..5000_usize, 1 => 5000..120_000_usize];
    let results = proptest::collection::vec(len(), 0..4);
    (len(), results, len(), any::<bool>())
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_short_message_is_always_answered(
        turns in proptest::collection::vec(random_turn(), 0..10),
        limit in 400..20_000_usize,
        takes_images: bool,
        is_streamed: bool,
    ) {
        let model = ScriptedModel::from_fn(move |request| {
            let has_images = request.messages().iter().any(|m| m.view().media().count() > 0);
            match request.last_text() {
                _ if has_images && !takes_images => ScriptedReply::error(ErrorKind::BadRequest, "no"),
                _ if size(request) > limit => ScriptedReply::error(ErrorKind::ContextTooLong, "no"),
                "read" => ScriptedReply::call("read", r#"{"bytes": 30000}"#),
                _ => say("fine"),
            }
        });
        let talk = Talk::new(model, is_streamed);
        for (number, (question, results, answer, has_image)) in turns.into_iter().enumerate() {
            let question = "é".repeat(question);
            let mut messages = vec![match has_image {
                true => picture(&question, "https://example.com/a"),
                false => Message::user(&question),
            }];
            for (round, len) in results.into_iter().enumerate() {
                let id = format!("{number}-{round}");
                let call = ToolCall::new(&id, "read", "{}");
                messages.push(Message::assistant("").with_tool_call(call));
                messages.push(Message::tool_success(call, "語".repeat(len / 3)));
            }
            messages.push(Message::assistant("a".repeat(answer)));
            talk.memory.seed("ada", &messages).unwrap();
        }
        let before = talk.memory.all_messages("ada").unwrap();
        for (text, rounds) in [("hi", 1), ("read", 2), ("thanks", 1)] {
            let (answer, requests) = talk.say(text);
            prop_assert_eq!(answer.unwrap(), "fine");
            prop_assert!(requests <= rounds * 9 + 2, "{requests} requests");
        }
        prop_assert!(talk.memory.all_messages("ada").unwrap().starts_with(&before));
    }
}
