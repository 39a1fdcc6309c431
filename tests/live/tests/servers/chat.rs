use std::ops::ControlFlow;

use bespeak::memory::Memory;
use bespeak::message::{Message, Role};
use bespeak::model::{Chat, FinishReason, Response};
use bespeak::{Describe, ErrorKind, Event, Listener, Outcome, Parameters, Result, service, tools};
use bespeak_ureq::ChatModel;
use serde::Deserialize;

#[derive(Debug, PartialEq, Deserialize, Describe)]
pub(crate) struct Person {
    name: String,
    age: u8,
}

#[service]
pub(crate) trait Assistant {
    #[user("{{it}} Give his name and age.")]
    #[no_tools]
    fn person(&self, text: &str) -> Result<Person>;

    #[no_tools]
    fn chat(&self, #[memory_id] id: u8, message: &str) -> Result<String>;

    fn look_up(&self, #[memory_id] id: u8, question: &str) -> Result<Outcome<String>>;

    fn look_up_aloud(
        &self,
        #[memory_id] id: u8,
        question: &str,
        #[stream] events: &mut dyn Listener,
    ) -> Result<Outcome<String>>;
}

pub(crate) struct Atlas;

#[tools]
impl Atlas {
    /// How many bridges a city has.
    #[tool]
    fn bridges(&self, city: &str) -> Option<u16> {
        (city == "Graz").then_some(731)
    }
}

pub(crate) const BRIDGES: &str = "How many bridges are in Graz?";

pub(crate) fn greedy(max_tokens: u32) -> Parameters {
    let parameters = Parameters::new().with_temperature(0.0);
    parameters.with_max_tokens(max_tokens)
}

fn assistant(model: ChatModel, memory: &Memory) -> AssistantService {
    let builder = AssistantService::builder(model).parameters(greedy(60));
    builder.tools(Atlas).memory(memory.clone()).build().unwrap()
}

pub(crate) fn ask(model: &ChatModel, question: &str) -> Result<Response> {
    let messages = [Message::user(question)];
    Chat::new(&messages).with_parameters(greedy(30)).send(model)
}

fn collect(pieces: &mut Vec<String>) -> impl FnMut(Event<'_>) {
    |event| {
        if let Event::Text(text) = event {
            pieces.push(text.to_owned());
        }
    }
}

pub(crate) fn answers_alike_plain_and_streamed(model: ChatModel) {
    let question = "What is the capital of France?";
    let (messages, mut pieces) = ([Message::user(question)], Vec::new());
    let chat = Chat::new(&messages).with_parameters(greedy(30));
    let streamed = chat.with_stream(&mut collect(&mut pieces)).send(&model);
    let (streamed, plain) = (streamed.unwrap(), ask(&model, question).unwrap());

    assert!(pieces.len() > 1, "{pieces:?}");
    for completion in [plain, streamed] {
        assert!(
            completion.message().text().contains("Paris"),
            "{completion:?}"
        );
        assert_eq!(completion.message().text(), pieces.concat());
        assert_eq!(completion.finish_reason(), FinishReason::Stop);
        assert_eq!(completion.metadata().model(), Some("smol"));
        let usage = completion.usage();
        assert!(usage.input() > 10 && usage.output() > 1, "{usage:?}");
    }
}

pub(crate) fn fills_a_struct(model: ChatModel) {
    let person = assistant(model, &Memory::in_process()).person("Emil is 42 years old.");
    let (name, age) = ("Emil".to_owned(), 42);
    assert_eq!(person.unwrap(), Person { name, age });
}

pub(crate) fn calls_a_tool_plain_and_streamed(model: ChatModel) {
    let (memory, mut pieces) = (Memory::in_process(), Vec::new());
    let assistant = assistant(model, &memory);
    let plain = assistant.look_up(0, BRIDGES).unwrap();
    let streamed = assistant.look_up_aloud(1, BRIDGES, &mut collect(&mut pieces));
    let streamed = streamed.unwrap();

    assert!(pieces.concat().contains("731"), "{pieces:?}");
    for (id, outcome) in [(0, plain), (1, streamed)] {
        let [call] = outcome.tool_executions() else {
            panic!("not one call: {outcome:?}");
        };
        assert_eq!((call.name(), call.result()), ("bridges", "731"));
        assert!(outcome.value().contains("731"), "{outcome:?}");
        let history = memory.messages(id).unwrap();
        let roles: Vec<_> = history.iter().map(Message::role).collect();
        assert_eq!(
            roles,
            [Role::User, Role::Assistant, Role::Tool, Role::Assistant]
        );
    }
}

pub(crate) fn remembers(model: ChatModel) {
    let memory = Memory::in_process();
    let earlier = [
        Message::user("My cat is Mango."),
        Message::assistant("Noted."),
    ];
    memory.seed(0, &earlier).unwrap();
    let answer = assistant(model, &memory).chat(0, "What is my cat's name?");
    assert!(answer.as_ref().unwrap().contains("Mango"), "{answer:?}");
}

pub(crate) fn stops_at_the_token_limit(model: ChatModel) {
    let messages = [Message::user("Tell me a long story.")];
    let chat = Chat::new(&messages).with_parameters(greedy(16));
    let completion = chat.send(&model).unwrap();
    assert_eq!(completion.usage().output(), 16);
    assert_eq!(completion.finish_reason(), FinishReason::Length);
}

pub(crate) fn goes_on_after_a_cancelled_stream(model: ChatModel) {
    let mut impatient = |event: Event| match event {
        Event::Text(_) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    let messages = [Message::user("Tell me a long story.")];
    let result = Chat::new(&messages)
        .with_stream(&mut impatient)
        .send(&model);
    assert_eq!(result.unwrap_err().kind(), ErrorKind::Cancelled);
    let next = ask(&model, "What is the capital of France?").unwrap();
    assert!(next.message().text().contains("Paris"), "{next:?}");
}

pub(crate) fn refuses_too_long_a_prompt(model: ChatModel) {
    let error = ask(&model, &"word ".repeat(3000)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::ContextTooLong, "{error}");
}

pub(crate) fn moves(first: ChatModel, second: ChatModel) {
    let memory = Memory::in_process();
    assistant(first, &memory).look_up(0, BRIDGES).unwrap();
    let answer = assistant(second, &memory).chat(0, "How many was that?");
    assert!(answer.as_ref().unwrap().contains("731"), "{answer:?}");
}
