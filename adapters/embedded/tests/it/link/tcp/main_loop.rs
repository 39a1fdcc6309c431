//! smoltcp beneath `AsyncHttp`, in a loop that has a socket of its own.

use std::cell::RefCell;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use bespeak::poll::PollBuffer;
use bespeak::{Result, Stack, service};
use bespeak_embedded::{AsyncHttp, SmoltcpLink};
use bespeak_providers::{ChatModel, Provider};
use smoltcp::socket::{dns, tcp};
use smoltcp::time::Instant;

use super::cable::Plug;
use super::peer::{Peer, interface, socket_set, tcp_socket};
use super::{BOARD, SERVER};

#[service]
trait Echo {
    fn say(&self, text: &str) -> Result<String>;
}

#[test]
fn a_call_may_be_dropped_after_any_poll_and_the_loops_own_socket_carries_on() {
    let mut plug = Plug::default();
    let peer = RefCell::new(Peer::new(plug.other_end()));
    let (mut interface, mut sockets) = (interface(&mut plug, BOARD), socket_set());
    let dns = sockets.add(dns::Socket::new(&[SERVER.into()], vec![None].leak()));
    let (tcp, mut own) = (sockets.add(tcp_socket(1024)), tcp_socket(1024));
    // With a clock that stands still, this is the first port that the link would pick.
    own.connect(interface.context(), (SERVER, 80), 0xC001)
        .unwrap();
    let own = sockets.add(own);

    let (interface, sockets) = (RefCell::new(interface), RefCell::new(sockets));
    let link = SmoltcpLink::new(&interface, &sockets, tcp, || 0).with_dns(dns);
    let (mut bytes, buffer) = ([0; 512], PollBuffer::<Stack<512>>::new());
    let http = AsyncHttp::new(link, &mut bytes);
    let provider = Provider::openai_basic("http://model.test/v1");
    let model = ChatModel::new(http.transport(), provider, "smol");
    let echo = EchoService::builder(model)
        .buffer(&buffer)
        .build_inline()
        .unwrap();

    for polls in 0.. {
        let text = format!("After {polls} polls");
        let mut call = pin!(http.call(&buffer, || echo.say(&text)));
        for _ in 0..polls {
            peer.borrow_mut().step();
            let (now, sockets) = (Instant::from_millis(peer.borrow().millis), &sockets);
            interface
                .borrow_mut()
                .poll(now, &mut plug, &mut sockets.borrow_mut());
            if let Poll::Ready(answer) = call.as_mut().poll(&mut Context::from_waker(Waker::noop()))
            {
                assert_eq!(answer.unwrap(), text);
                let state = sockets.borrow().get::<tcp::Socket<'_>>(own).state();
                assert_eq!(state, tcp::State::Established);
                assert_eq!(peer.borrow().open_connections(), 2);
                assert!(peer.borrow().connections > 2);
                return;
            }
        }
    }
}
