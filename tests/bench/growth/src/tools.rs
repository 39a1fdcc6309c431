//! What a round of tool calls costs, and what running them side by side saves.

use std::time::{Duration, Instant};

use bespeak::memory::Memory;
use bespeak::message::{Role, ToolCall};
use bespeak::schema::JsonSchema;
use bespeak::tool::Tool;
use bespeak::{Model, Prompt, Result, Service, model};

use crate::meter::measure;

const REPEATS: usize = 200;

pub(crate) fn run() -> bool {
    println!("| Work | CPU µs, few | many | Ratio | Ratio of the sizes |\n|---|--:|--:|--:|--:|");
    let is_linear = compare("Calls in one reply", [13, 128], round)
        & compare("Tools from `tools_for`", [100, 1000], provided);

    let [in_turn, at_once] = [1, 4].map(waiting);
    println!("\nFour tools of 500 ms: {in_turn:.0?} in turn, {at_once:.0?} side by side");
    is_linear && at_once < Duration::from_millis(600)
}

fn compare(name: &str, sizes: [usize; 2], prepare: fn(usize) -> Service) -> bool {
    let [few, many] = sizes.map(|size| {
        let service = prepare(size);
        let cost = measure(&|| (0..REPEATS).try_for_each(|id| ask(&service, id)));
        assert_eq!(cost.outcome, "Ok");
        cost.millis * 1e3 / REPEATS as f64
    });
    let (ratio, linear) = (many / few, sizes[1] as f64 / sizes[0] as f64);
    println!("| {name}: {sizes:?} | {few:.0} | {many:.0} | {ratio:.1} | {linear:.1} |");
    ratio < 1.5 * linear
}

fn ask(service: &Service, id: usize) -> Result<()> {
    service.ask(Prompt::text("Go.").with_memory_id(&id))
}

fn calling(calls: usize) -> impl Model {
    model::from_fn(move |call| {
        let last = call.request().messages().last();
        let is_asked = last.is_some_and(|message| message.role() == Role::User);
        let mut reply = call.reply();
        (0..calls)
            .filter(|_| is_asked)
            .try_for_each(|_| reply.tool_call(ToolCall::new("", "work", "{}")))
    })
}

fn work(name: &str, time: Duration) -> Tool {
    Tool::new(name, "", JsonSchema::object(), move |_| {
        if !time.is_zero() {
            std::thread::sleep(time);
        }
        Ok(())
    })
}

fn round(calls: usize) -> Service {
    let service = Service::builder(calling(calls)).tools(work("work", Duration::ZERO));
    service.memory(Memory::in_process()).build().unwrap()
}

/// Names with a dot travel under an alias, which takes a hash to make.
fn provided(count: usize) -> Service {
    let names = (0..count).map(|number| format!("server.tool{number}"));
    let tools: Vec<_> = names.map(|name| work(&name, Duration::ZERO)).collect();
    let service = Service::builder(calling(0)).tools_for(move |_, _| Ok(tools.clone()));
    service.memory(Memory::in_process()).build().unwrap()
}

fn waiting(at_once: usize) -> Duration {
    let service = Service::builder(calling(4)).tools(work("work", Duration::from_millis(500)));
    let service = service.parallel_tools(at_once).build().unwrap();
    let start = Instant::now();
    service.ask::<()>(Prompt::text("Go.")).unwrap();
    start.elapsed()
}
