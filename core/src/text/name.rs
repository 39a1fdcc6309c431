//! The names that providers accept for a tool or a schema.

/// Whether every provider accepts `name`.
pub(crate) fn is_legal_name(name: &str) -> bool {
    let starts_well = name.bytes().next().is_some_and(can_start_name);
    starts_well && name.len() <= 64 && name.bytes().all(can_continue_name)
}

pub(crate) fn can_start_name(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

pub(crate) fn can_continue_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}
