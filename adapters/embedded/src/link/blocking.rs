use core::fmt;
use core::pin::pin;
use core::task::{Context, Poll, Waker};

use bespeak_providers::transport::Url;
use embedded_io::{ErrorType, Read, Write};

use super::AsyncLink;
use crate::Link;

/// Makes an [`AsyncLink`] the [`Link`] of a blocking [`Http`](crate::Http), by polling it.
///
/// Do not use it inside an executor's task: no other task would run, not even the network's.
pub struct Blocking<T, F> {
    inner: T,
    idle: F,
}

impl<L: AsyncLink, F: FnMut()> Blocking<L, F> {
    /// Calls `idle` whenever `link` has to wait. It must do whatever moves the link on, such as
    /// polling a smoltcp interface, and may also feed a watchdog.
    pub const fn new(link: L, idle: F) -> Self {
        Self { inner: link, idle }
    }

    /// Gives the link back, with any connection still open.
    pub fn into_inner(self) -> L {
        self.inner
    }
}

impl<L: AsyncLink, F: FnMut()> Link for Blocking<L, F> {
    type Stream<'a>
        = Blocking<L::Stream<'a>, &'a mut F>
    where
        Self: 'a;

    type Error = L::Error;

    fn open(&mut self, url: Url<'_>) -> Result<Self::Stream<'_>, L::Error> {
        let idle = &mut self.idle;
        let inner = finish(self.inner.open(url), idle)?;
        Ok(Blocking { inner, idle })
    }

    fn resume(&mut self) -> Option<Self::Stream<'_>> {
        let (inner, idle) = (self.inner.resume()?, &mut self.idle);
        Some(Blocking { inner, idle })
    }

    fn close(&mut self) {
        self.inner.close();
    }

    fn is_encrypted(&self) -> bool {
        self.inner.is_encrypted()
    }
}

impl<S: ErrorType, F> ErrorType for Blocking<S, F> {
    type Error = S::Error;
}

impl<S: embedded_io_async::Read, F: FnMut()> Read for Blocking<S, F> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, S::Error> {
        finish(self.inner.read(buffer), &mut self.idle)
    }
}

impl<S: embedded_io_async::Write, F: FnMut()> Write for Blocking<S, F> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, S::Error> {
        finish(self.inner.write(bytes), &mut self.idle)
    }

    fn flush(&mut self) -> Result<(), S::Error> {
        finish(self.inner.flush(), &mut self.idle)
    }
}

impl<T, F> fmt::Debug for Blocking<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Blocking").finish_non_exhaustive()
    }
}

fn finish<T>(future: impl Future<Output = T>, idle: &mut impl FnMut()) -> T {
    let mut future = pin!(future);
    let mut context = Context::from_waker(Waker::noop());
    loop {
        match future.as_mut().poll(&mut context) {
            Poll::Ready(output) => return output,
            Poll::Pending => idle(),
        }
    }
}
