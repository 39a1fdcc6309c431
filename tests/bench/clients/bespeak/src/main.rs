//! The workload through bespeak.

#[path = "../../workload.rs"]
mod workload;

use bespeak::Event;
use bespeak::memory::Memory;
use bespeak::message::Message;
use bespeak_bench::{Guide, GuideService, Travel};

fn main() -> bespeak::Result<()> {
    let args = workload::args();
    let model = bespeak_ureq::openai_compatible(&args.base, workload::MODEL)?;
    let memory = Memory::in_process();
    let guide = GuideService::builder(model.map_provider(|provider| provider.with_key("mock")))
        .system(workload::SYSTEM)
        .tools(Travel::new(workload::weather))
        .memory(memory.clone())
        .build()?;

    // Every turn must begin with the same history, so each has a conversation of its own.
    let message = |(is_user, text)| match is_user {
        true => Message::user(text),
        false => Message::assistant(text),
    };
    let history: Vec<_> = workload::history().into_iter().map(message).collect();
    let (warm_up, measured) = (0..args.warm(), args.warm()..args.warm() + args.repeats);
    for conversation in 0..measured.end {
        memory.seed(conversation, &history)?;
    }

    let turn = |conversation| -> bespeak::Result<()> {
        if args.stream {
            let mut pieces = 0;
            let mut count = |event: Event| pieces += usize::from(matches!(event, Event::Text(_)));
            let text = guide.chat_aloud(conversation, workload::USER, &mut count)?;
            assert!(pieces >= workload::CHUNKS && text.len() >= workload::CHUNKS * 5 - 1);
        } else {
            assert_eq!(guide.chat(conversation, workload::USER)?, workload::ANSWER);
        }
        Ok(())
    };
    warm_up.into_iter().try_for_each(turn)?;
    let meter = workload::Meter::start(&args);
    measured.into_iter().try_for_each(turn)?;
    meter.report(&args);
    Ok(())
}
