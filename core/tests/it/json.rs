//! Our JSON writer and reader, with serde_json and core as the oracles.

use bespeak::json;
use bespeak::output::read;
use proptest::prelude::*;
use serde_json::Value;

use crate::support::seeded;

fn any_json() -> impl Strategy<Value = Value> {
    let text = r#"(["'\\,:{}\[\]/* \n]|null|value|<think>|```|.){0,8}"#;
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        text.prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

/// The digits alone, which do not depend on where an exponent begins to be used.
fn digits(number: &str) -> String {
    let mantissa = number.split('e').next().unwrap();
    mantissa.replace(['.', '-'], "").trim_matches('0').into()
}

#[test]
fn floats_at_the_edges_round_correctly() {
    let half_of_the_least = format!("{:.1100}", 5e-324_f64).replace(
        "4940656458412465441765687928682213723",
        "2470328229206232720882843964341106862",
    );
    let texts = [
        "0",
        "-0.0",
        "1e-400",
        "5e-324",
        "2.4703282292062327e-324",
        "2.4703282292062328e-324",
        "2.2250738585072011e-308",
        "1.7976931348623157e308",
        "9007199254740993",
        "9007199254740993.0000000000000000000001",
        "16777217",
        "16777217.000001",
        "7.006492321624085e-46",
        "7.0064923216240854e-46",
        "1.17549435e-38",
        "3.4028235e38",
        "0.1",
        "1e23",
        &half_of_the_least,
    ];
    for text in texts {
        assert_eq!(
            read::<f64>(text).unwrap().to_bits(),
            text.parse::<f64>().unwrap().to_bits(),
            "{text}"
        );
        let single = Some(text.parse::<f32>().unwrap()).filter(|single| single.is_finite());
        assert_eq!(
            read::<f32>(text).ok().map(f32::to_bits),
            single.map(f32::to_bits),
            "{text}"
        );
    }
    let written = json::value(&(
        0.0,
        -0.0,
        100.0,
        0.00001,
        1e-7,
        1e16,
        0.3_f32,
        f64::NAN,
        f64::MAX,
        5e-324,
    ))
    .to_string();
    assert_eq!(
        written,
        "[0.0,-0.0,100.0,0.00001,1e-7,1e16,0.3,null,1.7976931348623157e308,5e-324]"
    );
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn floats_are_written_in_the_fewest_digits(bits: u64) {
        let (double, single) = (f64::from_bits(bits), f32::from_bits(bits as u32));
        prop_assume!(double.is_finite() && single.is_finite());
        let [wide, narrow] = [json::value(&double).to_string(), json::value(&single).to_string()];
        prop_assert_eq!((wide.parse(), narrow.parse()), (Ok(double), Ok(single)));
        prop_assert_eq!(digits(&wide).len(), digits(&format!("{double:e}")).len());
        prop_assert_eq!(digits(&narrow).len(), digits(&format!("{single:e}")).len());
    }

    #[test]
    fn floats_are_read_as_core_reads_them(text in "-?[1-9][0-9]{0,24}(\\.[0-9]{1,24})?(e-?[0-3]?[0-9]{1,2})?") {
        prop_assert_eq!(read::<f64>(&text).ok(), text.parse().ok().filter(|x: &f64| x.is_finite()));
        prop_assert_eq!(read::<f32>(&text).ok(), text.parse().ok().filter(|x: &f32| x.is_finite()));
    }

    #[test]
    fn what_we_write_serde_json_reads(value in any_json()) {
        let written = json::value(&value).to_string();
        prop_assert_eq!(json::is_object(&written), value.is_object());
        prop_assert_eq!(serde_json::from_str::<Value>(&written).unwrap(), value);
    }

    #[test]
    fn valid_json_reads_as_serde_json_reads_it(value in any_json()) {
        for text in [format!("{value}"), format!("{value:#}")] {
            prop_assert_eq!(read::<Value>(&text).ok(), Some(value.clone()), "{}", text);
        }
    }

    #[test]
    fn cut_off_json_is_never_read(value in any_json(), cut: prop::sample::Index) {
        let text = serde_json::json!({ "a": [value.to_string().replace(['}', ']'], ""), 1] }).to_string();
        let start = &text[..text.floor_char_boundary(cut.index(text.len()))];
        prop_assert!(read::<Value>(start).is_err(), "{}", start);
    }
}
