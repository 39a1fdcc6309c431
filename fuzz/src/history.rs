//! The rules of a valid conversation.

use bespeak::message::{Message, Role};

/// Panics unless a provider would accept `messages`.
pub fn assert_valid(messages: &[Message]) {
    let has_system = messages
        .first()
        .is_some_and(|first| first.role() == Role::System);
    let messages = &messages[usize::from(has_system)..];
    assert!(
        messages
            .first()
            .is_none_or(|first| first.role() == Role::User)
    );
    let mut unanswered = Vec::new();
    for message in messages {
        assert_ne!(message.role(), Role::System);
        match message.tool_result() {
            Some(result) => assert_eq!(unanswered.remove(0), result.id()),
            None => {
                assert!(unanswered.is_empty());
                unanswered.extend(message.tool_calls().map(|call| call.id()));
            }
        }
    }
    assert!(unanswered.is_empty());
}
