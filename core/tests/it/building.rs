use std::panic::UnwindSafe;
use std::sync::Arc;

use bespeak::memory::{Memory, SHARED};
use bespeak::testing::ScriptedModel;
use bespeak::{Error, Outcome, Prompt, Result, Service, guard, service, tool};
use insta::assert_snapshot;

use crate::support::{Ask, AskService, Chat, ChatService, Notebook, failure};

fn model() -> ScriptedModel {
    ScriptedModel::from_fn(|_| "ok")
}

#[test]
fn memory_and_methods_must_agree() {
    assert_snapshot!(failure(ChatService::builder(model()).build()), @"Config: `chat` uses memory: give the builder .memory(…)");
    assert_snapshot!(failure(AskService::builder(model()).memory(Memory::in_process()).build()), @"Config: no method uses the memory: add a #[memory_id] parameter, or #[memory] to share one conversation");
    let twice = ChatService::builder(model())
        .memory(Memory::in_process())
        .memory(Memory::in_process());
    assert_snapshot!(failure(twice.build()), @"Config: the service was given memory twice");
}

#[test]
fn two_tools_cannot_share_a_name() {
    let builder = AskService::builder(model())
        .tools(Notebook::default())
        .tools(Notebook::default());
    assert_snapshot!(failure(builder.build()), @"Config: two tools are named `note`: rename one, or give its toolbox a prefix");
}

#[test]
fn a_method_gets_the_tools_that_it_names() {
    #[tool]
    fn whoami(#[memory_id] id: &str) -> &str {
        id
    }
    #[service]
    #[expect(dead_code, reason = "it is never built")]
    trait Named {
        #[tools("whoami")]
        fn ask(&self, message: &str) -> Result<String>;
    }
    assert_snapshot!(failure(NamedService::builder(model()).build()), @"Config: `ask` names the tool `whoami`, which the service does not have");
    assert_snapshot!(failure(NamedService::builder(model()).tools(WhoamiTool).build()), @"Config: `ask` names the tool `whoami`, which needs a memory id or a context that it does not have");
}

#[test]
fn moderation_needs_a_moderator() {
    #[service]
    #[moderate]
    #[expect(dead_code, reason = "it is never built")]
    trait Moderated {
        fn ask(&self, message: &str) -> Result<String>;
    }
    assert_snapshot!(failure(ModeratedService::builder(model()).build()), @"Config: `ask` is moderated: give the builder .moderator(…)");

    let idle = AskService::builder(model()).moderator(guard::from_fn(|_| Ok(())));
    assert_snapshot!(failure(idle.build()), @"Config: no method uses the moderator: mark one #[moderate]");
}

#[test]
fn an_injection_template_must_lose_nothing() {
    for template in [
        "{{contents}}",
        "{{userMessage}}",
        "{{userMessage}} {{contents}} {{x}}",
    ] {
        let error = failure(AskService::builder(model()).injection(template).build());
        assert!(
            error.starts_with("Config: the injection template must use"),
            "{error}"
        );
    }
}

#[test]
fn the_shared_conversation_cannot_be_joined_by_name() {
    #[service]
    trait Lobby {
        #[memory]
        fn say(&self, message: &str) -> Result<String>;
    }
    let memory = Memory::in_process();
    let lobby = LobbyService::builder(model())
        .memory(memory.clone())
        .build()
        .unwrap();
    lobby.say("Hello").unwrap();
    let service = Service::builder(model()).memory(memory.clone()).build();
    let prompt = Prompt::text("Hi").with_shared_memory();
    service.unwrap().ask::<String>(prompt).unwrap();
    assert_eq!(memory.messages(SHARED).unwrap().len(), 4);

    let chat = ChatService::builder(model())
        .memory(memory)
        .build()
        .unwrap();
    assert_snapshot!(failure(chat.chat(SHARED, "Hello")), @"InvalidInput: the memory id `bespeak:shared` is reserved");
}

#[test]
fn the_trait_stays_an_ordinary_one() {
    #[derive(Debug)]
    struct OwnError;

    impl From<Error> for OwnError {
        fn from(_: Error) -> Self {
            Self
        }
    }

    #[service]
    trait Builderish: Send + Sync {
        fn build(&self, message: &str) -> Result<Outcome<String>, OwnError>;
        #[cfg(any())]
        fn absent(&self, message: &NoSuchType) -> Result<String>;
    }

    struct Mock;

    impl Builderish for Mock {
        fn build(&self, _: &str) -> Result<Outcome<String>, OwnError> {
            Ok(Outcome::new("ok".into()))
        }
    }

    let real = BuilderishService::builder(model()).build().unwrap();
    let services: [Arc<dyn Builderish>; 2] = [Arc::new(Mock), Arc::new(real.clone())];
    for service in services {
        let answer = std::thread::spawn(move || service.build("Hi"))
            .join()
            .unwrap();
        assert_eq!(answer.unwrap().value(), "ok");
    }
}

#[test]
fn an_inline_service_may_borrow() {
    let (model, notebook) = (model(), Notebook::default());
    let service = AskService::builder(&model)
        .tools(&notebook)
        .build_inline()
        .unwrap();
    assert_eq!(service.ask("Hi").unwrap(), "ok");
}

#[test]
fn errors_are_small_and_can_travel() {
    fn check<T: Send + Sync + UnwindSafe + std::error::Error + 'static>() -> usize {
        size_of::<T>()
    }
    assert!(check::<Error>() < 128);
}

#[test]
fn a_toolbox_can_be_optional() {
    let offered = |notebook: Option<Notebook>| {
        let model = model();
        let service = AskService::builder(model.clone()).tools(notebook).build();
        service.unwrap().ask("Hi").unwrap();
        model.last_request().to_string().contains("note")
    };
    assert!(offered(Some(Notebook::default())));
    assert!(!offered(None));
}
