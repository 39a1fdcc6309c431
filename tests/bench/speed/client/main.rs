//! Our client for the workload. `common` is the workload and its meter, which all clients share.

#[path = "../../common.rs"]
mod common;

use bespeak::Event;
use bespeak::memory::Memory;
use bespeak::message::Message;
use bespeak_bench::{Guide, GuideService, Travel};

fn main() -> bespeak::Result<()> {
    let args = common::args();
    let model = bespeak_ureq::openai_compatible(&args.base, common::MODEL)?;
    let memory = Memory::in_process();
    let guide = GuideService::builder(model.map_provider(|provider| provider.with_key("mock")))
        .system(common::SYSTEM)
        .tools(Travel::new(common::weather))
        .memory(memory.clone())
        .build()?;

    // Every turn must begin with the same history, so each has a conversation of its own.
    let message = |(is_user, text)| match is_user {
        true => Message::user(text),
        false => Message::assistant(text),
    };
    let history: Vec<_> = common::history().into_iter().map(message).collect();
    let (warm_up, measured) = (0..args.warm(), args.warm()..args.warm() + args.n);
    for conversation in 0..measured.end {
        memory.seed(conversation, &history)?;
    }

    let turn = |conversation| -> bespeak::Result<()> {
        if args.stream {
            let mut pieces = 0;
            let mut count = |event: Event| pieces += usize::from(matches!(event, Event::Text(_)));
            let text = guide.chat_aloud(conversation, common::USER, &mut count)?;
            assert!(pieces >= common::CHUNKS && text.len() >= common::CHUNKS * 5 - 1);
        } else {
            assert_eq!(guide.chat(conversation, common::USER)?, common::ANSWER);
        }
        Ok(())
    };
    warm_up.into_iter().try_for_each(turn)?;
    let meter = common::Meter::start(&args);
    measured.into_iter().try_for_each(turn)?;
    meter.report(&args);
    Ok(())
}
