//! What a hook, a listener or a model can tell of the call that it serves.

use std::sync::{Arc, Mutex};

use bespeak::cancel::Cancel;
use bespeak::memory::Memory;
use bespeak::message::Message;
use bespeak::model::{self, Chat};
use bespeak::testing::ScriptedModel;
use bespeak::{ErrorKind, Event, Prompt, Result, Service, service};

struct Tenant(&'static str);

#[service]
trait Desk {
    #[system("Be brief.")]
    fn chat(
        &self,
        #[memory_id] id: &str,
        message: &str,
        #[context] tenant: &Tenant,
    ) -> Result<String>;
}

#[test]
fn a_request_hook_knows_whose_call_it_changes() {
    let model = ScriptedModel::new(["Hello"]);
    let builder = DeskService::builder(model.clone()).memory(Memory::in_process());
    let desk = builder.on_request(|call| {
        let scope = call.scope();
        let tenant = scope.context::<Tenant>()?.0;
        call.rewrite_system(|old, out| write!(out, "{old} {tenant} {}", scope.method()))
    });
    desk.build()
        .unwrap()
        .chat("ada", "Hi", &Tenant("acme"))
        .unwrap();
    assert_eq!(
        model.last_request().messages()[0].text(),
        "Be brief. acme chat"
    );
}

#[test]
fn a_shared_listener_can_tell_concurrent_calls_apart() {
    let texts = Arc::new(Mutex::new(Vec::new()));
    let log = texts.clone();
    let echo = ScriptedModel::from_fn(|request| request.last_text().to_owned());
    let builder = DeskService::builder(echo).memory(Memory::in_process());
    let builder = builder.scoped_listener(move |scope, event| match event {
        Event::Request(request) => assert_eq!(request.scope().memory_id(), scope.memory_id()),
        Event::Text(text) => {
            let (id, tenant) = (
                scope.memory_id().unwrap(),
                scope.context::<Tenant>().unwrap().0,
            );
            log.lock().unwrap().push(format!("{id} {tenant} {text}"));
        }
        _ => {}
    });
    let desk = builder.build().unwrap();
    std::thread::scope(|threads| {
        threads.spawn(|| desk.chat("ada", "one", &Tenant("acme")).unwrap());
        threads.spawn(|| desk.chat("bob", "two", &Tenant("zeta")).unwrap());
    });
    let mut texts = texts.lock().unwrap();
    texts.sort();
    assert_eq!(*texts, ["ada acme one", "bob zeta two"]);
}

#[test]
fn outside_a_service_the_scope_is_empty() {
    let model = model::from_fn(|call| {
        let scope = call.scope();
        call.reply()
            .text(&format!("{:?} {:?}", scope.service(), scope.memory_id()))
    });
    let response = Chat::new(&[Message::user("Hi")]).send(&model).unwrap();
    assert_eq!(response.message().text(), r#""" None"#);
}

#[test]
fn a_model_that_knows_nothing_of_cancelling_stops_at_its_next_piece() {
    let cancel = Cancel::new();
    let button = cancel.clone();
    let model = model::from_fn(move |call| {
        let mut reply = call.reply();
        let slot = reply.start_call()?;
        reply.call_arguments(slot, "{")?;
        button.cancel();
        reply.call_arguments(slot, "}")?;
        panic!("the model went on");
    });
    let service = Service::builder(model).build().unwrap();
    let answer = cancel.run(|| service.ask::<String>(Prompt::text("Go")));
    assert_eq!(answer.unwrap_err().kind(), ErrorKind::Cancelled);
}
