use bespeak::ErrorKind;
use bespeak::memory::Memory;
use bespeak_tokio::{Async, Update};
use futures_util::{FutureExt, StreamExt};
use insta::{allow_duplicates, assert_snapshot};
use tokio::runtime::Builder;

use crate::support::{Desk, Stuck, history, soon};

#[test]
fn a_runtime_that_is_dropped_cancels_its_calls_and_waits_for_their_turns() {
    for mut builder in [Builder::new_current_thread(), Builder::new_multi_thread()] {
        let runtime = builder.enable_all().build().unwrap();
        let (stuck, memory) = (Stuck::default(), Memory::in_process());
        let desk = Async::new(stuck.desk(&memory)).with_max_calls(1);

        // Both streams outlive the runtime, so it is not their dropping that cancels.
        let (running, queued) = runtime.block_on(async {
            let running = desk.stream(|desk, _| desk.chat("ada", "Pay twice."));
            soon(stuck.began.notified()).await;
            (running, desk.stream(|desk, _| desk.chat("ada", "Again.")))
        });
        drop(runtime);

        allow_duplicates! {
            assert_snapshot!(history(&memory), @"
            User: Pay twice.
            Assistant:
            Tool: the call was cancelled; the work had begun, and may have taken effect
            Tool: not run
            Assistant: (This turn ended with an error, before an answer was given.)
            ");
        }
        for mut updates in [running, queued] {
            let Some(Some(Update::End(Err(error)))) = updates.next().now_or_never() else {
                panic!("the stream should have failed");
            };
            assert_eq!(error.kind(), ErrorKind::Cancelled);
        }
    }
}
