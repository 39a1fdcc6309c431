//! Toolboxes whose tools take `&mut self`, in a service whose methods take `&self`.

#![allow(missing_docs, reason = "only generated code names these")]

use core::cell::RefCell;

use super::{Invocation, ToolSpec, Tools};
use crate::error::error;
use crate::{Error, Result};

pub trait ToolsMut {
    const SPECS: &'static [ToolSpec<'static>];

    fn call(&mut self, invocation: &mut Invocation<'_>) -> Result<()>;
}

pub(super) fn busy() -> Error {
    error!(Busy, "the toolbox is already in use on this thread")
}

/// Give the service a reference to the cell to reach the same state between turns.
impl<T: ToolsMut> Tools for RefCell<T> {
    fn spec(&self, index: usize) -> Option<ToolSpec<'_>> {
        T::SPECS.get(index).copied()
    }

    fn call(&self, invocation: &mut Invocation<'_>) -> Result<()> {
        match self.try_borrow_mut() {
            Ok(mut tools) => tools.call(invocation),
            Err(_) => Err(busy()),
        }
    }
}
