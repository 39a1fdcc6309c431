use core::fmt::Debug;

/// The error is kept in the [`Region`](super::region::Region), so that results stay small.
pub(super) struct Failed;

pub(super) type Step<T = ()> = Result<T, Failed>;

/// Why the store failed.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure<'a> {
    #[error("could not {action} the flash at {address}: {cause:?}")]
    Driver {
        action: &'static str,
        address: u32,
        cause: &'a dyn Debug,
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
}
