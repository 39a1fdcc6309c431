//! A call that waits, as an application shows it to whoever decides.

use serde::{Serialize, Serializer};

use super::write_struct;
use crate::pause::{Waiting, WaitingFor};

impl Serialize for Waiting<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write_struct!(serializer, "Waiting" {
            "id": self.id(),
            "name": self.name(),
            "arguments": self.arguments_json(),
            "reason": self.reason(),
        })
    }
}

impl Serialize for WaitingFor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(match self {
            Self::Approval => "approval",
            Self::Result => "result",
            Self::Interrupted => "interrupted",
        })
    }
}
