//! A connection that outlives one request, and then gives back what it borrowed.
//!
//! embedded-tls borrows its buffers for as long as a connection's type says, and never returns
//! them. Safe code could therefore keep one connection, but not make a second in the same buffers.
//! This is the crate's only `unsafe`.

#![expect(unsafe_code)]

use core::marker::PhantomData;
use core::ptr::NonNull;

use bespeak_providers::transport::Url;
use embedded_tls::{Aes128GcmSha256, TlsConnection};

use super::TlsBuffers;
use super::error::Cause;
use super::records::Records;
use crate::AsyncLink;

type Connection<'a, L> = TlsConnection<'a, Records<<L as AsyncLink>::Stream<'a>>, Aes128GcmSha256>;

pub(super) struct Session<'a, L: AsyncLink + 'a> {
    /// The only user of the two pointers while it is there. Unlike an `Option`, a `Vec` does not
    /// promise the compiler that the references inside last through a function that it is moved to.
    connection: heapless::Vec<Connection<'a, L>, 1>,
    link: NonNull<L>,
    buffers: NonNull<TlsBuffers>,
    borrows: PhantomData<(&'a mut L, &'a mut TlsBuffers)>,
}

impl<'a, L: AsyncLink> Session<'a, L> {
    pub(super) fn new(link: &'a mut L, buffers: &'a mut TlsBuffers) -> Self {
        Self {
            connection: heapless::Vec::new(),
            link: link.into(),
            buffers: buffers.into(),
            borrows: PhantomData,
        }
    }

    /// Replaces the connection with one to `url`, which has yet to shake hands.
    pub(super) async fn begin(
        &mut self,
        url: Url<'_>,
    ) -> Result<&mut Connection<'a, L>, Cause<L::Error>> {
        self.connection.clear();
        // SAFETY: both were lent for `'a`, and their last borrower has just been dropped. The new
        // references go only into this future, which holds `self`, and into `self.connection`.
        // `open` works for any lifetime, and so can keep its own nowhere but in the stream.
        let (link, buffers) = unsafe { (self.link.as_mut(), self.buffers.as_mut()) };
        let stream = Records::new(link.open(url).await.map_err(Cause::Link)?);
        let connection = TlsConnection::new(stream, &mut buffers.incoming, &mut buffers.outgoing);
        let _ = self.connection.push(connection);
        self.connection().ok_or(Cause::Closed)
    }

    /// The caller must not move the connection out.
    pub(super) fn connection(&mut self) -> Option<&mut Connection<'a, L>> {
        self.connection.first_mut()
    }

    pub(super) fn end(&mut self) {
        self.connection.clear();
        // SAFETY: the link was lent for `'a`, and its last borrower has just been dropped.
        unsafe { self.link.as_mut() }.close();
    }
}
