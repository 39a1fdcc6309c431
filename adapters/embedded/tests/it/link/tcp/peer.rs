//! The other end of the cable: a DNS server and an HTTP server, which runs on simulated time.

use std::net::Ipv4Addr;

use smoltcp::iface::{Config, Interface, SocketHandle, SocketSet, SocketStorage};
use smoltcp::socket::{tcp, udp};
use smoltcp::time::Instant;
use smoltcp::wire::{EthernetAddress, IpCidr};

use super::SERVER;
use super::cable::Plug;
use crate::link::{reply_to, sized};

/// It echoes requests on port 80, except those that say `ignore`, and knows the name `model.test`.
pub(super) struct Peer {
    pub(super) millis: u32,
    pub(super) is_unplugged: bool,
    pub(super) connections: usize,
    plug: Plug,
    interface: Interface,
    sockets: SocketSet<'static>,
    dns: SocketHandle,
    clients: [Client; 3],
}

struct Client {
    socket: SocketHandle,
    is_counted: bool,
    request: Vec<u8>,
}

impl Peer {
    pub(super) fn new(mut plug: Plug) -> Self {
        let mut sockets = socket_set();
        let buffer =
            || udp::PacketBuffer::new(vec![udp::PacketMetadata::EMPTY; 4].leak(), bytes(999));
        let mut dns = udp::Socket::new(buffer(), buffer());
        dns.bind(53).unwrap();
        Self {
            millis: 0,
            is_unplugged: false,
            connections: 0,
            interface: interface(&mut plug, SERVER),
            plug,
            dns: sockets.add(dns),
            clients: [(); 3].map(|()| Client {
                socket: sockets.add(tcp_socket(1 << 16)),
                is_counted: false,
                request: Vec::new(),
            }),
            sockets,
        }
    }

    /// Lets 10 ms pass.
    pub(super) fn step(&mut self) {
        self.millis += 10;
        assert!(self.millis < 1_000_000, "the link hangs");
        if self.is_unplugged {
            while self.plug.next_frame().is_some() {}
            return;
        }
        self.serve_dns();
        self.serve_http();
        let now = Instant::from_millis(self.millis);
        self.interface.poll(now, &mut self.plug, &mut self.sockets);
    }

    pub(super) fn open_connections(&self) -> usize {
        let sockets = self.clients.iter().map(|client| client.socket);
        let is_open = |&handle: &_| self.sockets.get::<tcp::Socket<'_>>(handle).is_active();
        sockets.filter(is_open).count()
    }

    pub(super) fn hang_up(&mut self, how: fn(&mut tcp::Socket<'static>)) {
        for client in self.clients.iter().filter(|client| client.is_counted) {
            how(self.sockets.get_mut(client.socket));
        }
        let now = Instant::from_millis(self.millis);
        self.interface.poll(now, &mut self.plug, &mut self.sockets);
    }

    fn serve_dns(&mut self) {
        let socket = self.sockets.get_mut::<udp::Socket<'_>>(self.dns);
        let Ok((query, sender)) = socket.recv() else {
            return;
        };
        let mut answer = query.to_vec();
        if query[12..].starts_with(b"\x05model\x04test\0") {
            answer[2..8].copy_from_slice(&[0x81, 0x80, 0, 1, 0, 1]);
            answer.extend([0xC0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4]);
            answer.extend(SERVER.octets());
        } else {
            answer[2..4].copy_from_slice(&[0x81, 0x83]);
        }
        socket.send_slice(&answer, sender).unwrap();
    }

    fn serve_http(&mut self) {
        for client in &mut self.clients {
            let socket = self.sockets.get_mut::<tcp::Socket<'_>>(client.socket);
            if !socket.is_open() {
                socket.listen(80).unwrap();
                client.is_counted = false;
                client.request.clear();
            }
            if socket.may_send() && !client.is_counted {
                client.is_counted = true;
                self.connections += 1;
            }
            let _ = socket.recv(|bytes| (bytes.len(), client.request.extend(&*bytes)));
            if let Some(body) = reply_to(&client.request).filter(|body| !body.contains("ignore")) {
                client.request.clear();
                let _ = socket.send_slice(sized(&body).as_bytes());
            }
        }
    }
}

pub(super) fn interface(plug: &mut Plug, address: Ipv4Addr) -> Interface {
    let hardware = EthernetAddress([2, 0, 0, 0, 0, address.octets()[3]]);
    let mut interface = Interface::new(Config::new(hardware.into()), plug, Instant::ZERO);
    interface.update_ip_addrs(|all| all.push(IpCidr::new(address.into(), 24)).unwrap());
    interface
}

pub(super) fn socket_set() -> SocketSet<'static> {
    SocketSet::new(Vec::from([SocketStorage::EMPTY; 4]).leak())
}

pub(super) fn tcp_socket(size: usize) -> tcp::Socket<'static> {
    let buffer = || tcp::SocketBuffer::new(bytes(size));
    tcp::Socket::new(buffer(), buffer())
}

pub(super) fn bytes(len: usize) -> &'static mut [u8] {
    vec![0; len].leak()
}
