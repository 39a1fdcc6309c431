//! Text of a certain form: patterns, addresses and URLs.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use bespeak::output::read;
use bespeak::schema::{Dialect, Keyword, SchemaRef};
use bespeak::service::Answer;
use bespeak::testing::{ScriptedModel, call_tool};
use bespeak::{Describe, Limits, Prompt, Service, tool};
use insta::assert_snapshot;
use serde::Deserialize;
use url::Url;

#[derive(Debug, PartialEq, Deserialize, Describe)]
struct Flight {
    #[describe(pattern = "^[A-Z]{3}$")]
    from: heapless::String<3>,
    #[describe(pattern = r"^\d+$")]
    number: Option<String>,
}

#[derive(Debug, PartialEq, Deserialize, Describe)]
struct Airport(#[describe(pattern = "^[A-Z]{3}$")] String);

#[derive(Debug, PartialEq, Deserialize, Describe)]
struct Probe {
    host: Ipv4Addr,
    via: Vec<SocketAddr>,
    #[describe(pattern = "^https:")]
    report: Url,
    every: Duration,
}

fn json_only<T: Answer>(reply: &str) -> Option<T> {
    let builder = Service::builder(ScriptedModel::new([reply])).json_only();
    let service = builder.limits(Limits::new().with_answer_retries(0)).build();
    service.unwrap().ask(Prompt::text("?")).ok()
}

#[test]
fn a_pattern_is_a_keyword_where_the_provider_takes_it_and_words_elsewhere() {
    let schema = SchemaRef::of::<Flight>();
    let dialects = [Keyword::Range, Keyword::ComplexPattern, Keyword::Pattern];
    let forms = dialects.map(|lacking| {
        schema
            .json_schema(Dialect::new().without(lacking))
            .to_string()
    });
    assert_snapshot!(format!("{}{}", forms.join("\n"), schema.instruction()), @r#"
    {"type":"object","properties":{"from":{"type":"string","pattern":"^[A-Z]{3}$","maxLength":3},"number":{"type":["string","null"],"pattern":"^\\d+$"}},"required":["from"]}
    {"type":"object","properties":{"from":{"type":"string","pattern":"^[A-Z]{3}$","maxLength":3},"number":{"type":["string","null"],"description":"Type: string (pattern: ^\\d+$)"}},"required":["from"]}
    {"type":"object","properties":{"from":{"type":"string","description":"Type: string (pattern: ^[A-Z]{3}$) with at most 3 characters","maxLength":3},"number":{"type":["string","null"],"description":"Type: string (pattern: ^\\d+$)"}},"required":["from"]}
    You must answer strictly in the following JSON format: {
    "from": (type: string (pattern: ^[A-Z]{3}$) with at most 3 characters),
    "number": (type: string (pattern: ^\d+$) or null)
    }
    "#);
}

#[test]
fn both_readers_check_a_pattern() {
    let good = r#"{"from":"\u0047RZ","number":"12"}"#;
    assert_eq!(read::<Flight>(good).unwrap().from, "GRZ");
    assert_eq!(json_only::<Flight>(good), read(good).ok());
    for bad in [r#"{"from":"grz"}"#, r#"{"from":"GRZ","number":"12a"}"#] {
        assert!(read::<Flight>(bad).is_err(), "{bad}");
        assert_eq!(json_only::<Flight>(bad), None);
    }
    assert_eq!(read::<Airport>("GRZ\n").unwrap().0, "GRZ");
    assert!(read::<Airport>("Graz").is_err());
}

#[test]
fn a_parameter_can_have_a_pattern() {
    #[tool]
    fn depart(#[describe(pattern = "^[A-Z]{3}$")] from: &str) -> String {
        from.into()
    }
    let result = |arguments| {
        call_tool(&DepartTool, "depart", arguments)
            .unwrap()
            .result()
            .to_owned()
    };
    assert_eq!(result(r#"{"from":"GRZ"}"#), "GRZ");
    assert_snapshot!(result(r#"{"from":"Graz"}"#), @"The arguments are not valid: at `from`: the value does not fit; expected string (pattern: ^[A-Z]{3}$). Correct them and call again.");
}

#[test]
fn addresses_urls_and_durations_are_fields() {
    let schema = SchemaRef::of::<Probe>();
    let strict = schema.json_schema(Dialect::new().with_strict(true));
    assert_snapshot!(format!("{strict}{}", schema.instruction()), @r#"
    {"type":"object","properties":{"host":{"type":"string","format":"ipv4"},"via":{"type":"array","items":{"type":"string","description":"Type: string (an IP address and a port, such as 192.0.2.1:80 or [2001:db8::1]:80)"}},"report":{"type":"string","pattern":"^https:"},"every":{"type":"object","properties":{"secs":{"type":"integer","minimum":0},"nanos":{"type":"integer","minimum":0,"maximum":999999999}},"required":["secs","nanos"],"additionalProperties":false}},"required":["host","via","report","every"],"additionalProperties":false}
    You must answer strictly in the following JSON format: {
    "host": (type: string (an IPv4 address, such as 192.0.2.1)),
    "via": (type: array of string (an IP address and a port, such as 192.0.2.1:80 or [2001:db8::1]:80)),
    "report": (type: string (pattern: ^https:)),
    "every": (type: Duration: {
    "secs": (type: integer of at least 0),
    "nanos": (type: integer in range [0, 999999999])
    })
    }
    "#);
    let reply = r#"{"host":"10.0.0.1","via":["[::1]:80"],"report":"https://a.example/b","every":{"secs":90,"nanos":5}}"#;
    let expected: Probe = serde_json::from_str(reply).unwrap();
    assert_eq!(read::<Probe>(reply).unwrap(), expected);
    assert_eq!(json_only::<Probe>(reply), Some(expected));
    assert_snapshot!(read::<Probe>(&reply.replace("10.0.0.1", "localhost")).unwrap_err(), @"the reply could not be read: at `host`: the value does not fit; expected string (an IPv4 address, such as 192.0.2.1)");
    assert!(read::<Probe>(&reply.replace("https:", "http:")).is_err());
}

#[test]
fn addresses_and_urls_are_whole_answers() {
    let model = ScriptedModel::new(["`10.0.0.1`\n"]);
    let service = Service::builder(&model).build_inline().unwrap();
    let address: IpAddr = service.ask(Prompt::text("Which?")).unwrap();
    assert_eq!(address, Ipv4Addr::new(10, 0, 0, 1));
    assert_snapshot!(model.last_request().last_text(), @r"
    Which?
    You must answer strictly in the following format: string (an IP address, such as 192.0.2.1 or 2001:db8::1)
    ");
    assert_eq!(read::<Ipv6Addr>("::1").unwrap(), Ipv6Addr::LOCALHOST);
    assert_eq!(
        read::<Vec<Ipv4Addr>>(r#"["1.2.3.4"]"#).unwrap(),
        [Ipv4Addr::new(1, 2, 3, 4)]
    );
    assert_eq!(read::<SocketAddr>("[::1]:80").unwrap().port(), 80);
    assert_eq!(
        read::<Url>("https://a.example/b?c[]=1").unwrap().query(),
        Some("c[]=1")
    );
    assert!(read::<Url>("https://a.example/b is the page").is_err());
}

#[test]
fn a_decimal_keeps_its_scale() {
    for (text, expected) in [
        ("$1,200.50", "1200.50"),
        ("It costs 3.00.", "3.00"),
        (".50", "0.50"),
        ("0.00", "0.00"),
        ("100", "100"),
    ] {
        let amount: rust_decimal::Decimal = bespeak::output::read(text).unwrap();
        assert_eq!(amount.to_string(), expected);
    }
}
