//! Core, through its public API.

mod arguments;
mod asking;
mod blocks;
mod blocks_in_services;
mod buffers;
mod building;
mod faults;
mod guards;
mod history;
mod json;
mod json_only;
mod json_schemas;
mod long_windows;
mod memory;
mod models;
mod nesting;
mod reading;
mod recovery;
mod retrieval;
mod run_time;
mod side_effects;
mod streaming;
mod summaries;
mod support;
mod templates;
mod tools;
