use core::fmt::Debug;

use bespeak::{Error, ErrorKind};

/// A result within the store. `E` is the driver's error.
pub(super) type Result<T, E> = core::result::Result<T, Failure<E>>;

/// Why the store failed. It becomes an [`Error`], which is ten times as large, only on its way out.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure<E> {
    #[error("could not {action} the flash at {address}: {cause:?}")]
    Driver {
        action: &'static str,
        address: u32,
        cause: E,
    },
    #[error("the flash at {address} did not keep what was written; it may be worn out")]
    WornOut { address: u32 },
    #[error("the flash holds history of format version {version}, which needs a newer bespeak")]
    NewerFormat { version: u32 },
    #[error(
        "the history in flash is for another region, of {pages} pages of {page_size} bytes: \
         restore that, or format"
    )]
    OtherRegion { pages: u32, page_size: u32 },
    #[error("a turn of {len} bytes does not fit in flash that holds {limit} with headers")]
    LongTurn { len: usize, limit: u32 },
    #[error("the flash store must be formatted")]
    OutOfSequenceNumbers,
    #[error("a stored turn fails its checksum")]
    Checksum,
}

impl<E: Debug> Failure<E> {
    pub(super) fn driver(action: &'static str, address: u32, cause: E) -> Self {
        Self::Driver {
            action,
            address,
            cause,
        }
    }

    #[cold]
    pub(super) fn into_error(self) -> Error {
        Error::new(ErrorKind::Store, self)
    }
}
