//! A run-time JSON Schema and a reply, split at the first NUL. Every rendering is JSON, a value
//! that was read is read again from its own JSON, and a tool's parameters and arguments are JSON.

#![no_main]

use bespeak::output::read_as;
use bespeak::schema::{Dialect, JsonSchema, Keyword, SchemaRef};
use bespeak::testing::call_tool;
use bespeak::tool::{Tool, Tools};
use serde::de::IgnoredAny;
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (schema, reply) = input.split_once('\0').unwrap_or((input, "{}"));
    let Ok(owned) = schema.parse::<JsonSchema>() else {
        return;
    };
    let schema = SchemaRef::from(&owned);
    let omitted = [
        Keyword::Range,
        Keyword::Length,
        Keyword::ItemCount,
        Keyword::MapKeys,
        Keyword::PrefixItems,
    ];
    let picky = omitted
        .into_iter()
        .fold(Dialect::new().with_strict(true), Dialect::without);
    for dialect in [Dialect::new(), picky] {
        serde_json::from_str::<IgnoredAny>(&schema.json_schema(dialect).to_string()).unwrap();
    }
    let instruction = schema.instruction().to_string();
    assert!(instruction.is_empty() || instruction.starts_with("\nYou must"));

    assert!(
        owned
            .unchecked()
            .iter()
            .all(|pointer| pointer.starts_with('#'))
    );

    // A float that serde_json has rounded may cross a bound, and free text has no JSON form.
    if let Ok(value @ (Value::Object(_) | Value::Array(_))) = read_as::<Value>(schema, reply)
        && bespeak_fuzz::has_shape(&value, &value, 8)
        && !has_float(&value)
    {
        read_as::<Value>(schema, &value.to_string()).unwrap();
    }

    let echo = Tool::new("echo", "", owned, |call| {
        let arguments = call.arguments_json();
        call.succeed(arguments)
    });
    let parameters = echo.spec(0).unwrap().parameters().json_schema(picky);
    assert!(parameters.to_string().starts_with(r#"{"type":"object""#));
    if let Ok(execution) = call_tool(&echo, "echo", reply)
        && execution.succeeded()
    {
        serde_json::from_str::<IgnoredAny>(execution.result()).unwrap();
    }
});

fn has_float(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_float),
        Value::Object(entries) => entries.values().any(has_float),
        other => other.is_f64(),
    }
}
