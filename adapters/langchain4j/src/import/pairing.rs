//! Which tool result answers which call.

use std::collections::{HashMap, VecDeque};
use std::iter;

use super::json::compact;
use super::record::{Body, Outcome, Record};
use crate::repair::Log;
use crate::{Repair, RepairKind};

/// A call: the index of its message, and its place among that message's calls.
type Place = (usize, usize);

pub(super) type Pairs<'a> = HashMap<Place, (&'a Record<'a>, &'a Outcome)>;

/// Pairs by id, however far apart the two are, since concurrent turns interleave in LangChain4j.
/// A result with no id answers a call of the message just before it, by name and then in order.
pub(super) fn pair<'a>(records: &'a [Record<'a>], repairs: &mut Vec<Repair>) -> Pairs<'a> {
    let mut pairs = Pairs::new();
    let mut by_id: HashMap<&str, VecDeque<Place>> = HashMap::new();
    // Every call is also under the empty name, for a result that has none.
    let mut by_name: HashMap<&str, VecDeque<Place>> = HashMap::new();
    // The call that the next result answers if nothing is out of order.
    let mut expected = None;

    for record in records {
        let index = record.index;
        let Body::Result(outcome) = &record.body else {
            (by_name, expected) = (HashMap::new(), Some((index, 0)));
            let Body::Ai(reply) = &record.body else {
                continue;
            };
            for (place, call) in iter::repeat(index).zip(0..).zip(&reply.calls) {
                let namesakes = by_id.entry(&call.id).or_default();
                // Some models reuse ids, and a result then belongs to the latest use.
                if namesakes.front().is_some_and(|older| older.0 != index) {
                    namesakes.clear();
                }
                namesakes.push_back(place);
                for name in [call.name.as_str(), ""] {
                    by_name.entry(name).or_default().push_back(place);
                }
            }
            continue;
        };

        let candidates = match outcome.id.as_str() {
            "" => by_name.get_mut(outcome.name.as_str()),
            id => by_id.get_mut(id),
        };
        let place = candidates.and_then(|candidates| {
            iter::from_fn(|| candidates.pop_front()).find(|place| !pairs.contains_key(place))
        });
        let mut log = Log { repairs, index };
        let Some(place) = place else {
            let what = "removed a tool result that answers no call";
            log.removal(RepairKind::OrphanedResult, what, compact(record.source));
            continue;
        };
        if expected.is_some_and(|next: Place| next.0 == place.0 && next.1 <= place.1) {
            expected = Some((place.0, place.1 + 1));
        } else {
            let what = format!("moved a tool result to its call in message {}", place.0 + 1);
            log.note(RepairKind::MovedResult, what);
        }
        pairs.insert(place, (record, outcome));
    }
    pairs
}
