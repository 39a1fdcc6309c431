//! Both TCP links pass the same tests, on a network that exists only in memory.

mod cable;
mod main_loop;
mod peer;

use std::cell::RefCell;
use std::net::Ipv4Addr;
use std::pin::pin;
use std::sync::{Mutex, PoisonError};
use std::task::{Context, Waker};
use std::time::Duration;

use bespeak_embedded::{Blocking, EmbassyLink, Http, SmoltcpLink, TcpLimits};
use bespeak_providers::transport::Transport;
use embassy_net::{Ipv4Cidr, StackResources, StaticConfigV4};
use embassy_time::MockDriver;
use smoltcp::socket::{dns, tcp};
use smoltcp::time::Instant;

use super::echo;
use cable::Plug;
use peer::{Peer, bytes, interface, socket_set, tcp_socket};

const BOARD: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 2);
const SERVER: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 1);
const URL: &str = "http://127.0.0.1/v1";

struct Bench<'a> {
    http: &'a dyn Transport,
    peer: &'a RefCell<Peer>,
    /// Lets 10 ms pass at both ends.
    step: &'a dyn Fn(),
}

impl Bench<'_> {
    fn answers(&self, url: &str, text: &str) {
        assert_eq!(echo(self.http, url, text).unwrap(), text);
    }

    /// The error, and the whole seconds that it took.
    fn failure(&self, url: &str, text: &str) -> (String, u32) {
        let start = self.peer.borrow().millis;
        let error = echo(self.http, url, text).unwrap_err();
        let cause = error.to_string().rsplit_once(": ").unwrap().1.to_owned();
        let seconds = (self.peer.borrow().millis - start) / 1000;
        (format!("{:?}: {cause}", error.kind()), seconds)
    }

    fn wait(&self, seconds: u32) {
        (0..seconds * 100).for_each(|_| (self.step)());
    }
}

fn on_both(limits: TcpLimits, test: impl Fn(&Bench<'_>)) {
    on_smoltcp(limits, &test);
    on_embassy(limits, &test);
}

fn on_smoltcp(limits: TcpLimits, test: &dyn Fn(&Bench<'_>)) {
    let mut plug = Plug::default();
    let peer = RefCell::new(Peer::new(plug.other_end()));
    let (interface, sockets) = (
        RefCell::new(interface(&mut plug, BOARD)),
        RefCell::new(socket_set()),
    );
    let tcp = sockets.borrow_mut().add(tcp_socket(1024));
    let one_query = vec![None].leak();
    let dns = sockets
        .borrow_mut()
        .add(dns::Socket::new(&[SERVER.into()], one_query));

    // It wraps during each test.
    let clock = || peer.borrow().millis.wrapping_sub(25);
    let link = SmoltcpLink::new(&interface, &sockets, tcp, clock).with_dns(dns);
    let plug = RefCell::new(plug);
    let step = || {
        peer.borrow_mut().step();
        let now = Instant::from_millis(peer.borrow().millis);
        (interface.borrow_mut()).poll(now, &mut *plug.borrow_mut(), &mut sockets.borrow_mut());
    };
    test(&Bench {
        http: &Http::new(Blocking::new(link.with_limits(limits), &step)),
        peer: &peer,
        step: &step,
    });
}

fn on_embassy(limits: TcpLimits, test: &dyn Fn(&Bench<'_>)) {
    // Embassy has one clock for the whole process.
    static CLOCK: Mutex<()> = Mutex::new(());
    let _clock = CLOCK.lock().unwrap_or_else(PoisonError::into_inner);

    let plug = Plug::default();
    let peer = RefCell::new(Peer::new(plug.other_end()));
    let config = embassy_net::Config::ipv4_static(StaticConfigV4 {
        address: Ipv4Cidr::new(BOARD, 24),
        gateway: None,
        dns_servers: [SERVER].into(),
    });
    let mut resources = StackResources::<2>::new();
    let (stack, mut runner) = embassy_net::new(plug, config, &mut resources, 1);

    let link = EmbassyLink::new(stack, bytes(1024), bytes(1024));
    let running = pin!(runner.run());
    let running = RefCell::new(running);
    let step = || {
        peer.borrow_mut().step();
        MockDriver::get().advance(embassy_time::Duration::from_millis(10));
        let _ = (running.borrow_mut().as_mut()).poll(&mut Context::from_waker(Waker::noop()));
    };
    test(&Bench {
        http: &Http::new(Blocking::new(link.with_limits(limits), &step)),
        peer: &peer,
        step: &step,
    });
}

#[test]
fn one_connection_carries_many_requests_longer_than_its_buffers() {
    for url in [URL, "http://model.test:80/v1"] {
        on_both(TcpLimits::new(), |bench| {
            bench.answers(url, "One");
            bench.answers(url, &"Hello! ".repeat(3000));
            bench.wait(200);
            bench.answers(url, "Three");
            assert_eq!(bench.peer.borrow().connections, 1);
        });
    }
}

#[test]
fn the_link_reconnects_whether_it_has_noticed_a_hang_up_or_not() {
    on_both(TcpLimits::new(), |bench| {
        bench.answers(URL, "First");
        for how in [tcp::Socket::close, tcp::Socket::abort] {
            for seconds in [0, 1] {
                bench.peer.borrow_mut().hang_up(how);
                bench.wait(seconds);
                bench.answers(URL, "Again");
            }
        }
        assert_eq!(bench.peer.borrow().connections, 5);
    });
}

#[test]
fn each_failure_to_connect_is_named_and_leaves_the_link_usable() {
    on_both(TcpLimits::new(), |bench| {
        for (host, error, seconds) in [
            (
                "127.0.0.1:81",
                "Connection: the server refused the connection",
                0,
            ),
            (
                "127.0.0.9",
                "Timeout: the server did not answer in time",
                10,
            ),
            ("other.test", "Connection: DNS did not find the name", 0),
            ("model..test", "Connection: DNS did not find the name", 0),
            ("[::1]:80", "Connection: the link has no IPv6", 0),
            (
                "model.test:65536",
                "Connection: the port is not a number from 1 to 65535",
                0,
            ),
        ] {
            let failure = bench.failure(&format!("http://{host}/v1"), "Hi");
            assert_eq!(failure, (error.into(), seconds));
            bench.answers("http://model.test/v1", "Hi");
        }
    });
}

#[test]
fn a_query_that_times_out_gives_its_slot_back() {
    on_both(
        TcpLimits::new().with_connect(Duration::from_secs(3)),
        |bench| {
            bench.peer.borrow_mut().is_unplugged = true;
            for _ in 0..6 {
                let failure = bench.failure("http://model.test/v1", "Hi");
                assert_eq!(failure, ("Timeout: DNS did not answer in time".into(), 3));
            }
            bench.peer.borrow_mut().is_unplugged = false;
            bench.answers("http://model.test/v1", "Hi");
        },
    );
}

#[test]
fn a_silent_server_is_given_up_and_told_so() {
    on_both(
        TcpLimits::new().with_silence(Duration::from_secs(120)),
        |bench| {
            let failure = bench.failure(URL, "ignore this");
            assert_eq!(
                failure,
                ("Timeout: the silence limit was reached".into(), 120)
            );
            bench.answers(URL, "Hi");
            assert_eq!(bench.peer.borrow().open_connections(), 1);
        },
    );
}

#[test]
fn probes_find_a_connection_that_was_lost_while_idle() {
    let probing = TcpLimits::new().with_keep_alive(Some(Duration::from_secs(5)));
    for (limits, connections) in [(probing, 2), (probing.with_keep_alive(None), 1)] {
        on_both(limits, |bench| {
            bench.answers(URL, "Hi");
            bench.peer.borrow_mut().is_unplugged = true;
            bench.wait(16);
            bench.peer.borrow_mut().is_unplugged = false;
            bench.answers(URL, "Hi");
            assert_eq!(bench.peer.borrow().connections, connections);
        });
    }
}

#[test]
fn the_longest_limits_overflow_nothing() {
    let limits = TcpLimits::new().with_keep_alive(Some(Duration::MAX));
    let limits = limits
        .with_connect(Duration::MAX)
        .with_silence(Duration::MAX);
    on_both(limits, |bench| bench.answers(URL, "Hi"));
}
