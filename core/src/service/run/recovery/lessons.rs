//! What recovery found out about each conversation, so that its next turn need not find it out again.
//!
//! It is kept in the service, and so for one model, and only while the process runs.

use alloc::string::String;
use alloc::vec::Vec;
use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Run;
use crate::text::hash;
use crate::transcript::record::{Record, Records, tag};

/// Beyond this many conversations with a lesson, one is forgotten.
const MAX_LESSONS: usize = 10_000;

/// A size is found out afresh after this many requests, in case one odd message made it too small.
const BUDGET_LIFE: usize = 200;

#[derive(Debug, Default)]
pub(in crate::service) struct Lessons(Mutex<HashMap<String, Lesson>>);

#[derive(Debug, Default, PartialEq)]
struct Lesson {
    budget: Option<usize>,
    budget_age: usize,
    /// The turns that are sent without media or not at all, each with its tag.
    marks: Vec<(TurnHash, u8)>,
    flagged: Vec<TurnHash>,
    /// Whether the provider refused the conversation's latest request.
    was_refused: bool,
}

/// Stored turns have no id, so they are known by their bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
struct TurnHash(u32);

impl TurnHash {
    fn of(turn: Record<'_>) -> Self {
        Self(hash(0, turn.body))
    }
}

impl Lessons {
    fn lock(&self) -> MutexGuard<'_, HashMap<String, Lesson>> {
        // No code of the user's runs under the lock.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lets `change` work on a conversation's lesson. One that holds nothing is not kept.
    fn update(&self, conversation: &str, change: &mut dyn FnMut(&mut Lesson)) {
        let mut lessons = self.lock();
        let (id, mut lesson) = lessons.remove_entry(conversation).unzip();
        change(lesson.get_or_insert_default());
        if let Some(lesson) = lesson.filter(|lesson| *lesson != Lesson::default()) {
            if lessons.len() >= MAX_LESSONS
                && let Some(any) = lessons.keys().next().cloned()
            {
                lessons.remove(&any);
            }
            lessons.insert(id.unwrap_or_else(|| conversation.into()), lesson);
        }
    }
}

impl Run<'_> {
    fn with_lesson<R: Default>(&self, change: impl FnOnce(&mut Lesson) -> R) -> R {
        let (mut change, mut result) = (Some(change), None);
        if let Some(conversation) = self.setup.conversation {
            let mut change = |lesson: &mut _| result = change.take().map(|change| change(lesson));
            (self.setup.settings.lessons).update(conversation.id, &mut change);
        }
        result.unwrap_or_default()
    }

    pub(in crate::service::run) fn recall_lesson(&mut self) {
        let (budget, marks) = self.with_lesson(|lesson| (lesson.budget, lesson.marks.clone()));
        self.state.recovery.budget = budget;
        if !marks.is_empty() {
            self.transcript.mark_turns(&mut |turn| {
                let hash = TurnHash::of(turn);
                let mark = marks.iter().find(|mark| mark.0 == hash);
                mark.map(|mark| mark.1).filter(|_| turn.tag == tag::TURN)
            });
        }
    }

    /// Keeps what made the latest request succeed.
    pub(super) fn remember_lesson(&self) {
        let recovery = self.state.recovery;
        // A reply that is no longer than the one that was cut off may have fitted by chance.
        let output = self.state.last_reply.usage.output();
        let is_proven = recovery.cut_off_at.is_none_or(|cut_off| output > cut_off);
        let marked = Records(self.transcript.history())
            .filter(|turn| matches!(turn.tag, tag::TURN_WITHOUT_MEDIA | tag::TURN_REFUSED));
        let marks = marked.map(|turn| (TurnHash::of(turn), turn.tag)).collect();
        self.with_lesson(|lesson| {
            if recovery.shrinks > 0 && is_proven {
                lesson.budget = recovery.budget.max(recovery.budget_for_next_turn);
                lesson.budget_age = 0;
            }
            lesson.budget_age += usize::from(lesson.budget.is_some());
            if lesson.budget_age > BUDGET_LIFE {
                (lesson.budget, lesson.budget_age) = (None, 0);
            }
            lesson.marks = marks;
            lesson.was_refused = false;
        });
    }

    /// Notes that a request was refused, and tells whether the one before it was too.
    pub(super) fn note_refusal(&self) -> bool {
        self.with_lesson(|lesson| core::mem::replace(&mut lesson.was_refused, true))
    }

    pub(super) fn recall_flagged_turns(&mut self) {
        let flagged = self.with_lesson(|lesson| lesson.flagged.clone());
        if !flagged.is_empty() {
            self.transcript.mark_turns(&mut |turn| {
                let is_flagged = flagged.contains(&TurnHash::of(turn));
                is_flagged.then_some(tag::TURN_FLAGGED)
            });
            // Those that have left the window are forgotten.
            self.remember_flagged_turns();
        }
    }

    pub(super) fn remember_flagged_turns(&self) {
        let turns = Records(self.transcript.history());
        let flagged = turns.filter(|turn| turn.tag == tag::TURN_FLAGGED);
        let flagged = flagged.map(TurnHash::of).collect();
        self.with_lesson(|lesson| lesson.flagged = flagged);
    }
}
