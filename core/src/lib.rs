//! Typed language-model services.
#![no_std]
