//! The tutorial's test, which cannot be a doctest since it continues the block before it.

include!(concat!(env!("OUT_DIR"), "/tutorial.rs"));
