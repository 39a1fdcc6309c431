use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use bespeak::stream::Events;
use bespeak::{Error, ErrorKind, Result};
use bespeak_tokio::{Async, Update, block_on};
use futures_util::StreamExt;
use insta::assert_snapshot;
use tokio::runtime::Builder;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::sleep;

use crate::support::{drop_at, soon};

/// Without a bound, these would hold every blocking thread while they wait for one.
#[tokio::test]
async fn by_default_more_calls_than_blocking_threads_can_all_use_files() {
    let (started, gate) = (Arc::new(AtomicUsize::new(0)), Arc::new(Semaphore::new(0)));
    let service = Async::new((started.clone(), gate.clone()));
    let start = |_| {
        service.stream(|(started, gate), _| {
            started.fetch_add(1, SeqCst);
            block_on(async {
                let _ = gate.acquire().await;
                tokio::fs::try_exists("Cargo.toml").await.unwrap()
            })
        })
    };
    let calls: Vec<_> = (0..600).map(start).collect();
    soon(async {
        while started.load(SeqCst) < 256 {
            sleep(Duration::from_millis(5)).await;
        }
    })
    .await;
    assert!(soon(tokio::fs::try_exists("Cargo.toml")).await.unwrap());
    assert_eq!(started.load(SeqCst), 256);

    gate.close();
    for mut call in calls {
        let end = soon(call.next()).await;
        assert!(matches!(end, Some(Update::End(Ok(true)))));
    }
}

#[test]
fn a_call_that_is_dropped_while_it_waits_for_a_permit_or_a_thread_never_starts() {
    for (max_calls, threads) in [(1, 8), (8, 1)] {
        let mut builder = Builder::new_current_thread();
        let runtime = builder.enable_time().max_blocking_threads(threads).build();
        runtime.unwrap().block_on(async {
            let count = Async::new(AtomicUsize::new(0)).with_max_calls(max_calls);
            let (release, released) = oneshot::channel::<()>();
            let first = count.stream(|_, _| block_on(released));

            let second = count.call(|count| Ok::<_, Error>(count.fetch_add(1, SeqCst)));
            drop_at(sleep(Duration::from_millis(50)), second).await;
            drop(release);
            soon(first.count()).await;

            let third = count.call(|count| Ok::<_, Error>(count.load(SeqCst)));
            assert_eq!(soon(third).await.unwrap(), 0);
        });
    }
}

#[tokio::test]
async fn a_clone_with_its_own_bound_does_not_wait_for_the_others() {
    let busy = Async::new(7).with_max_calls(1);
    let _stuck = busy.stream(|_, _| block_on(std::future::pending::<()>()));
    let free = busy.clone().with_max_calls(usize::MAX);
    let answer = free.call(|seven| Ok::<_, Error>(*seven));
    assert_eq!(soon(answer).await.unwrap(), 7);
}

#[tokio::test]
async fn a_bound_of_zero_is_an_error() {
    let service = Async::new(()).with_max_calls(0);
    let answer = soon(service.call(|()| Ok::<_, Error>(()))).await;
    assert_snapshot!(answer.unwrap_err(), @"no call can run, since `with_max_calls` was given zero");
}

#[tokio::test]
async fn a_call_inside_a_call_fails_at_once_if_their_bound_is_reached() {
    fn inner(service: &Async<u8>) -> Result<u8> {
        block_on(service.call(|seven| Ok(*seven)))?
    }
    let ways: [fn(Async<u8>) -> Result<u8>; 3] = [
        |same| inner(&same),
        |same| Events::spawn(move |_| inner(&same)).finish(),
        |same| block_on(Async::new(()).call(move |()| inner(&same)))?,
    ];
    for way in ways {
        let nested = async |max_calls| {
            let service = Async::new(7).with_max_calls(max_calls);
            let same = service.clone();
            soon(service.call(move |_| way(same))).await
        };
        assert_eq!(nested(2).await.unwrap(), 7);
        let error = nested(1).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Busy);
        assert!(error.to_string().ends_with("through `Async::blocking`"));
    }
}
