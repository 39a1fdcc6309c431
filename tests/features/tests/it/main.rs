//! Core with its optional features.

mod flattened;
mod forms;
mod samples;
mod schemas;
mod types;
