//! A model's reply, read as several types. Valid JSON reads as serde_json reads it, and whatever is
//! read survives being written and read again. What `json_only` takes, the tolerant reader takes too.

#![no_main]

use std::fmt::Debug;

use bespeak::output::read;
use bespeak::{Describe, Limits, Prompt, Result, Service, model};
use bespeak_fuzz::{Everything, Mood, Shape, has_shape};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

fn check<T: DeserializeOwned + Serialize + Describe + PartialEq + Debug>(text: &str) {
    let ours = read::<T>(text);
    let as_value = |value: &T| serde_json::to_value(value).unwrap();
    if let (Ok(theirs), Ok(written)) = (serde_json::from_str::<T>(text), serde_json::from_str(text))
        && has_shape(&written, &as_value(&theirs), 24)
        // A repeated key hides an earlier value, which may have any shape.
        && text.matches(':').count() == written.to_string().matches(':').count()
    {
        assert_eq!(ours.as_ref().ok(), Some(&theirs), "{ours:?}");
    }
    if let Ok(value) = ours
        && has_shape(&as_value(&value), &as_value(&value), 24)
    {
        assert_eq!(
            read::<T>(&serde_json::to_string(&value).unwrap()).unwrap(),
            value
        );
    }
}

fn read_json_only(text: &str) -> Result<Everything> {
    Service::builder(model::from_fn(|call| call.reply().text(text)))
        .json_only()
        .limits(Limits::new().with_answer_retries(0))
        .build_inline()?
        .ask(Prompt::text("Go"))
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    // Only the tolerant reader takes an unknown key for a field in another case.
    if let Ok(exact) = read_json_only(text)
        && let Ok(written) = serde_json::from_str(text)
    {
        // serde_json refuses `-0` as an integer.
        if !text.contains("-0") {
            assert_eq!(serde_json::from_str(text).ok().as_ref(), Some(&exact));
        }
        if has_shape(&written, &serde_json::to_value(&exact).unwrap(), 24) {
            assert_eq!(read::<Everything>(text).unwrap(), exact);
        }
    }
    check::<Everything>(text);
    check::<Vec<Everything>>(text);
    check::<Value>(text);
    check::<Vec<String>>(text);
    check::<Vec<i32>>(text);
    check::<Option<Mood>>(text);
    check::<Shape>(text);
    check::<f64>(text);
    check::<bool>(text);
});
