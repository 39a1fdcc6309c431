//! Measures the stack that reading takes at the default JSON depth limit of 32.

#![no_std]
#![no_main]

use bespeak::model::{self, Model};
use bespeak::{Result, Stack, service};
use board::usage;
use cortex_m_semihosting::hprintln;

type Two<T> = [[T; 1]; 1];
type Six<T> = Two<Two<Two<T>>>;
type Thirty<T> = Six<Six<Six<Six<Six<T>>>>>;

#[service]
trait Deep {
    /// With the object that wraps an answer, this has 32 levels.
    fn ask(&self, question: &str) -> Result<Thirty<[f32; 1]>>;
}

/// Answers with `leaf` inside 31 arrays inside an object.
fn nesting(leaf: &'static str) -> impl Model {
    model::from_fn(move |call| {
        let mut reply = call.reply();
        reply.text(r#"{"values":"#)?;
        (0..31).try_for_each(|_| reply.text("["))?;
        reply.text(leaf)?;
        (0..31).try_for_each(|_| reply.text("]"))?;
        reply.text("}")
    })
}

#[inline(never)]
fn json_only() -> Result<()> {
    let builder = DeepService::builder(nesting("0.1")).json_only();
    let deep = builder.buffer(Stack::<2048>).build_inline()?;
    deep.ask("?").map(drop)
}

#[inline(never)]
fn tolerant() -> Result<()> {
    let builder = DeepService::builder(nesting("'0.1',")).format(bespeak::output::Format::Native);
    let deep = builder.buffer(Stack::<2048>).build_inline()?;
    deep.ask("?").map(drop)
}

#[cortex_m_rt::entry]
fn main() -> ! {
    // The mark only rises, so the thriftier reader goes first.
    board::finish(json_only().and_then(|()| {
        hprintln!("json_only: stack_bytes={}", usage::stack());
        tolerant()?;
        hprintln!("tolerant: stack_bytes={}", usage::stack());
        Ok(())
    }))
}
