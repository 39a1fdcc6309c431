//! Paused and durable turns, across processes. As in `processes`, each function here must be all that
//! its test does.

use std::collections::BTreeSet;
use std::time::Duration;
use std::{process, thread};

use bespeak::memory::Memory;
use bespeak::message::Role;
use bespeak::pause::{Paused, Progress, WaitingFor};
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::{ErrorKind, Result, service, tool};

use crate::Place;
use crate::processes::{Writer, orders};

#[service]
trait Payroll {
    fn run(&self, #[memory_id] id: &str, message: &str) -> Result<Progress<String>>;

    #[resumes(run)]
    fn resume(&self, #[memory_id] id: &str, turn: &Paused) -> Result<Progress<String>>;
}

/// The side effect is a line that the test reads, and that outlives the process.
#[tool]
fn pay(payment: &str) -> &'static str {
    thread::sleep(Duration::from_micros(500));
    println!("stored {payment} 0");
    thread::sleep(Duration::from_micros(500));
    "paid"
}

/// A turn makes three payments, in two rounds.
fn payroll(memory: &Memory, needs_approval: bool) -> PayrollService {
    let model = ScriptedModel::from_fn(|request| {
        let messages = request.messages();
        let start = messages
            .iter()
            .rposition(|m| m.role() == Role::User)
            .unwrap();
        let payment = |part| format!(r#"{{"payment": "{}/{part}"}}"#, messages[start].text());
        match messages.len() - start {
            1 => ScriptedReply::call("pay", payment("a")).with_call("pay", payment("b")),
            4 => ScriptedReply::call("pay", payment("c")),
            _ => ScriptedReply::text("Done."),
        }
    });
    let service = PayrollService::builder(model)
        .tools(PayTool)
        .memory(memory.clone());
    let service = service.approve(move |call| match call.arguments_json().contains("/a") {
        true if needs_approval => call.defer(),
        _ => Ok(()),
    });
    service.durable().build().unwrap()
}

/// Checks that each payment was made once, and that history has each turn once and whole.
fn assert_paid_once(memory: &Memory, conversation: &str, paid: &[String]) -> usize {
    let history = memory.all_messages(conversation).unwrap();
    let mut expected = Vec::new();
    for turn in history.chunks(7) {
        let texts: Vec<_> = turn[1..].iter().map(|message| message.text()).collect();
        assert_eq!(texts, ["", "paid", "paid", "", "paid", "Done."]);
        expected.extend(["a", "b", "c"].map(|part| format!("{}/{part}", turn[0].text())));
    }
    let mut paid = paid.to_vec();
    paid.sort();
    expected.sort();
    assert_eq!(paid, expected);
    assert_eq!(paid.iter().collect::<BTreeSet<_>>().len(), paid.len());
    assert!(memory.paused_turns(conversation).unwrap().is_empty());
    history.len() / 7
}

/// Two processes approve and resume the same twenty turns at once.
pub fn of_two_processes_one_resumes_each_turn<P: Place>() {
    const TURNS: usize = 20;
    if let Some((_, address)) = orders() {
        let memory = Memory::new(P::open(&address));
        let payroll = payroll(&memory, true);
        for mut turn in memory.paused_turns("ada").unwrap() {
            let waiting = turn
                .waiting()
                .find(|call| call.reason() == WaitingFor::Approval);
            if let Some(id) = waiting.map(|call| call.id().to_owned()) {
                turn.approve(&id).unwrap();
            }
            match payroll.resume("ada", &turn) {
                Ok(progress) => assert_eq!(progress.done().unwrap(), "Done."),
                Err(error) => assert_eq!(error.kind(), ErrorKind::Conflict, "{error}"),
            }
        }
        process::exit(0);
    }
    let place = P::create();
    let memory = place.memory();
    for number in 0..TURNS {
        let progress = payroll(&memory, true).run("ada", &format!("turn{number}"));
        progress.unwrap().paused().unwrap();
    }
    let mut writers = ["left", "right"].map(|name| Writer::spawn(name, &place));
    writers.iter_mut().for_each(Writer::start);
    let mut paid = Vec::new();
    for mut writer in writers {
        paid.extend(writer.acknowledgements().map(|(payment, _)| payment));
        assert!(writer.child.wait().unwrap().success());
    }
    assert_eq!(assert_paid_once(&memory, "ada", &paid), TURNS);
}

/// A process that runs durable turns gets SIGKILL at 50 random moments, and another finishes its turn.
pub fn a_killed_process_never_repeats_a_finished_tool<P: Place>() {
    if let Some((name, address)) = orders() {
        let memory = Memory::new(P::open(&address));
        match name.strip_prefix("recover ") {
            Some(orders) => recover(&memory, orders),
            None => (0..usize::MAX).for_each(|number| {
                let progress = payroll(&memory, false).run(&name, &format!("turn{number}"));
                progress.unwrap().done().unwrap();
            }),
        }
        process::exit(0);
    }
    let place = P::create();
    let memory = place.memory();
    let mut random = fastrand::Rng::with_seed(17);
    let (mut unfinished, mut interrupted) = (0, 0);
    for round in 0..50 {
        let conversation = format!("round{round}");
        let mut writer = Writer::spawn(&conversation, &place);
        writer.start();
        let awaited = random.usize(1..6);
        let mut paid: Vec<_> = writer.acknowledgements().take(awaited).collect();
        assert_eq!(paid.len(), awaited, "the writer failed");
        thread::sleep(Duration::from_micros(random.u64(..6_000)));
        writer.child.kill().unwrap();
        paid.extend(writer.acknowledgements());
        writer.child.wait().unwrap();

        for turn in memory.paused_turns(&conversation).unwrap() {
            unfinished += 1;
            interrupted += turn.waiting().count();
        }
        let ledger: Vec<_> = paid.iter().map(|(payment, _)| payment.as_str()).collect();
        let orders = format!("recover {conversation} {}", ledger.join(" "));
        let mut recoverer = Writer::spawn(&orders, &place);
        recoverer.start();
        paid.extend(recoverer.acknowledgements());
        assert!(recoverer.child.wait().unwrap().success());
        let paid: Vec<_> = paid.into_iter().map(|(payment, _)| payment).collect();
        assert_paid_once(&memory, &conversation, &paid);
    }
    assert!(
        unfinished > 0 && interrupted > 0,
        "no death fell inside a tool"
    );
}

/// `orders` are the conversation and the payments that were made. Only an interrupted call is looked
/// up among those: a finished one must not run again of itself.
fn recover(memory: &Memory, orders: &str) {
    let (conversation, ledger) = orders.split_once(' ').unwrap();
    // The server may still apply the last write of the dead process, which is then a conflict here.
    for _ in 0..3 {
        for mut turn in memory.paused_turns(conversation).unwrap() {
            turn.take_over();
            for call in turn.clone().waiting() {
                assert_eq!(call.reason(), WaitingFor::Interrupted);
                let payment = call.arguments_json().split('"').nth(3).unwrap();
                match ledger.split(' ').any(|paid| paid == payment) {
                    true => turn.succeed(call.id(), "paid").unwrap(),
                    false => turn.retry(call.id()).unwrap(),
                }
            }
            match payroll(memory, false).resume(conversation, &turn) {
                Ok(progress) => assert_eq!(progress.done().unwrap(), "Done."),
                Err(error) => assert_eq!(error.kind(), ErrorKind::Conflict, "{error}"),
            }
        }
    }
}
