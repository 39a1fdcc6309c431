//! Core with its optional features.

mod samples;
mod schemas;
mod types;
