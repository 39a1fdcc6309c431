//! Reading a response from a connection. ureq-proto parses the head, and knows where the body ends.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use ureq::Error;
use ureq::http::{Request, Response};
use ureq_proto::BodyMode;
use ureq_proto::client::state::{RecvBody, RecvResponse};
use ureq_proto::client::{Call, RecvBodyResult, RecvResponseResult, SendRequestResult};

use super::Timeouts;
use super::connection::{Connection, Deadline};
use super::pool::Pool;

const MAX_HEAD_BYTES: usize = 64 << 10;

/// Reads the head of a response to any method but `HEAD`. Its connection goes to the `pool` once
/// the body has been read, and is closed if the body is dropped before that.
pub(super) fn read_response(
    mut connection: Connection,
    pool: &Arc<Pool>,
    deadline: Deadline,
) -> Result<Response<BodyReader>, Error> {
    let mut call = awaiting_response()?;
    let head = read_head(&mut call, &mut connection, &deadline)?;
    let mut body = BodyReader {
        unread: None,
        pool: Arc::clone(pool),
        deadline,
    };
    match call.proceed() {
        Some(RecvResponseResult::RecvBody(call)) => body.unread = Some((call, connection)),
        Some(RecvResponseResult::Cleanup(call)) if !call.must_close_connection() => {
            body.release(connection);
        }
        _ => {}
    }
    Ok(head.map(|()| body))
}

/// ureq-proto logs every byte that it writes, so it must not write a request that has a key. It
/// reads only after it has written, and so is given an empty `GET`, which goes nowhere.
fn awaiting_response() -> Result<Call<RecvResponse>, Error> {
    let mut call = Call::new(Request::new(()))?.proceed();
    call.write(&mut [0; 32])?;
    match call.proceed()? {
        Some(SendRequestResult::RecvResponse(call)) => Ok(call),
        _ => Err(Error::Other("ureq-proto expects a longer request".into())),
    }
}

fn read_head(
    call: &mut Call<RecvResponse>,
    connection: &mut Connection,
    deadline: &Deadline,
) -> Result<Response<()>, Error> {
    let mut needs_input = true;
    loop {
        if needs_input && !connection.receive(deadline)? {
            return Err(closed_early());
        }
        let input = connection.input();
        let (used, head) = call.try_response(input, false)?;
        needs_input = used == 0;
        let len = if needs_input { input.len() } else { used };
        if len > MAX_HEAD_BYTES {
            return Err(Error::LargeResponseHeader(len, MAX_HEAD_BYTES));
        }
        connection.consume(used);
        // An informational response is consumed, and gives no head.
        if let Some(head) = head {
            return Ok(head);
        }
    }
}

/// A response's body, without its framing.
pub(super) struct BodyReader {
    /// `None` once the body has ended.
    unread: Option<(Call<RecvBody>, Connection)>,
    pool: Arc<Pool>,
    deadline: Deadline,
}

impl BodyReader {
    /// Reads what has arrived, waiting for at least one byte. Returns 0 at the end of the body.
    pub(super) fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Error> {
        while let Some((call, connection)) = &mut self.unread {
            let (used, len) = call.read(connection.input(), buffer)?;
            connection.consume(used);
            let ends_by_closing = call.body_mode() == BodyMode::CloseDelimited;
            if call.can_proceed() && !ends_by_closing {
                self.end();
                return Ok(len);
            }
            if len > 0 || buffer.is_empty() {
                return Ok(len);
            }
            if used == 0 && !receive_body(connection, &self.deadline)? {
                // Some servers hang up after the last chunk, without the empty line that follows it.
                if !ends_by_closing && !call.is_ended_chunked() {
                    return Err(closed_early());
                }
                self.unread = None;
            }
        }
        Ok(0)
    }

    /// Reads the little that follows a stream's last event, so that the connection can be reused.
    pub(super) fn skip_rest(&mut self) {
        /// About what a new connection would cost.
        const PATIENCE: Duration = Duration::from_millis(100);
        const READS: usize = 4;
        if self.unread.is_some() {
            self.deadline.shorten_to(PATIENCE);
            (0..READS).any(|_| matches!(self.read(&mut [0; 256]), Ok(0) | Err(_)));
        }
    }

    pub(super) fn timeouts(&self) -> &Timeouts {
        &self.deadline.timeouts
    }

    fn end(&mut self) {
        if let Some((call, connection)) = self.unread.take()
            && let Some(RecvBodyResult::Cleanup(call)) = call.proceed()
            && !call.must_close_connection()
        {
            self.release(connection);
        }
    }

    fn release(&self, mut connection: Connection) {
        // Bytes beyond the response would be taken for the next one.
        if connection.input().is_empty() {
            self.pool.put(connection);
        }
    }
}

/// Within a body, a connection that is reset counts as closed.
fn receive_body(connection: &mut Connection, deadline: &Deadline) -> Result<bool, Error> {
    use ErrorKind::{ConnectionAborted, ConnectionReset, UnexpectedEof};
    match connection.receive(deadline) {
        Err(Error::Io(error))
            if matches!(
                error.kind(),
                UnexpectedEof | ConnectionAborted | ConnectionReset
            ) =>
        {
            Ok(false)
        }
        outcome => outcome,
    }
}

fn closed_early() -> Error {
    Error::Io(io::Error::from(ErrorKind::UnexpectedEof))
}
