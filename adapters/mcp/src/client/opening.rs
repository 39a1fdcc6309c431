//! Starting a server, and finding out which revision it speaks.
//!
//! ```text
//! server/discover ── a result, or an error that names 2026-07-28 ──▶ stateless
//!        └── another error, silence, or death ──▶ initialize ──▶ handshake
//!                                                     └── refused after silence ──▶ server/discover
//! ```

use std::prelude::rust_2024::*;
use std::sync::Arc;
use std::time::Duration;

use bespeak::{Error, ErrorKind, Result};

use super::link::{Answer, Link, Question, Timer};
use super::pipe::Pipe;
use super::session::{CLIENT_INFO, Session};
use super::settings::{Settings, Target};
use crate::json::Json;
use crate::protocol::{HANDSHAKE, STATELESS, UNSUPPORTED_VERSION, handshake_revision};

/// Some servers ignore what they do not know. One that is merely slow to start loses nothing by this.
const SILENCE: Duration = Duration::from_secs(3);

pub(super) fn open(settings: &Arc<Settings>, timer: Timer) -> Result<Session> {
    let mut session = start(settings)?;
    match agree(&mut session, settings, timer) {
        Ok(()) => Ok(session),
        Err(error) => {
            session.link.give_up();
            Err(error)
        }
    }
}

fn start(settings: &Arc<Settings>) -> Result<Session> {
    bespeak::cancel::check()?;
    let link: Box<dyn Link> = match &settings.target {
        Target::Program(program) => Box::new(Pipe::spawn(program, settings)?),
        Target::Streams(dial) => Box::new(Pipe::dial(dial, settings)?),
        #[cfg(feature = "http")]
        Target::Http(address) => Box::new(super::http::Http::new(address, settings)),
    };
    Ok(Session::new(link, settings.clone()))
}

fn agree(session: &mut Session, settings: &Arc<Settings>, timer: Timer) -> Result<()> {
    let is_pipe = !settings.target.is_http();
    let patience = if is_pipe {
        timer.at_most(SILENCE.min(timer.left() / 2))
    } else {
        timer
    };
    let mut was_silent = false;
    match discover(session, settings, patience) {
        Ok(true) => return Ok(()),
        Ok(false) => {}
        Err(error) if is_pipe && error.kind() == ErrorKind::Timeout => {
            bespeak::cancel::check()?;
            was_silent = true;
        }
        // Some servers exit when anything but `initialize` comes first.
        Err(error) if is_pipe && error.kind() == ErrorKind::Connection => {
            *session = start(settings)?;
        }
        Err(error) if is_about_the_probe(&error) => {}
        Err(error) => return Err(error),
    }

    session.version = HANDSHAKE[0];
    let params = format!(
        r#""protocolVersion":"{}","capabilities":{{}},"clientInfo":{CLIENT_INFO}"#,
        session.version
    );
    match session.ask_in_opening(Question::new("initialize", &params), timer)? {
        Answer::Result(result) => {
            let version = result.view().get("protocolVersion");
            let known = handshake_revision(version);
            session.version = known.ok_or_else(|| unknown_revision(settings, version))?;
            session.introduction = result;
            session.notify("notifications/initialized", timer)
        }
        Answer::Refusal(refusal) => {
            let may_be_stateless = was_silent || refusal.code == UNSUPPORTED_VERSION;
            match may_be_stateless && discover(session, settings, timer)? {
                true => Ok(()),
                false => Err(refusal.into_error(settings, "initialize")),
            }
        }
    }
}

/// Whether the server speaks the stateless revision.
fn discover(session: &mut Session, settings: &Settings, timer: Timer) -> Result<bool> {
    session.version = STATELESS;
    // A refusal that lists the very revision that was asked for gets one more try.
    for _ in 0..2 {
        match session.ask_in_opening(Question::new("server/discover", ""), timer)? {
            Answer::Result(result) => {
                let versions = result.view().get("supportedVersions");
                let is_stateless = versions.is_array() && has_stateless(versions, settings)?;
                session.introduction = result;
                return Ok(is_stateless);
            }
            Answer::Refusal(refusal) => {
                let versions = refusal.data.view().get("supported");
                let is_listing = refusal.code == UNSUPPORTED_VERSION && versions.is_array();
                if !is_listing || !has_stateless(versions, settings)? {
                    break;
                }
            }
        }
    }
    Ok(false)
}

/// It is an error if there is no handshake revision to fall back on either.
fn has_stateless(versions: Json<'_>, settings: &Settings) -> Result<bool> {
    if versions.items().any(|version| version.is(STATELESS)) {
        return Ok(true);
    }
    let fallback = versions.items().find_map(handshake_revision);
    fallback
        .map(|_| false)
        .ok_or_else(|| unknown_revision(settings, versions))
}

/// Whether an HTTP status may only mean that the server did not understand `server/discover`.
fn is_about_the_probe(error: &Error) -> bool {
    matches!(
        error.status(),
        Some(202 | 400 | 404..=406 | 415 | 422 | 500 | 501)
    )
}

fn unknown_revision(settings: &Settings, theirs: Json<'_>) -> Error {
    let (theirs, oldest) = (
        settings.excerpt(theirs.raw()),
        HANDSHAKE[HANDSHAKE.len() - 1],
    );
    let what =
        format_args!("speaks the revision {theirs}, and this client {oldest} to {STATELESS}");
    settings.error(ErrorKind::Unsupported, what)
}
