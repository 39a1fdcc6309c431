use std::collections::BTreeMap;
use std::fmt::Debug;

use bespeak::Describe;
use bespeak::output::{Format, read};
use bespeak::schema::{Dialect, Keyword, SchemaRef};
use bespeak::testing::ScriptedModel;
use bespeak::{Prompt, Service};
use insta::assert_snapshot;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::samples::Sampler;
use crate::types::{
    Adjacent, Age, Collections, Colour, External, Flattened, Foreign, Forest, Internal, Point,
    Scalars, Tree, Untagged,
};

const STRICT: Dialect = Dialect::new().with_strict(true);

fn json_schema<T: Describe>(dialect: Dialect) -> Value {
    serde_json::from_str(&SchemaRef::of::<T>().json_schema(dialect).to_string()).unwrap()
}

/// Compiling checks the schema against the metaschema.
fn validator(schema: &Value) -> impl Fn(&Value) -> Result<(), String> + use<> {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.enable_format_assertions();
    compiler.add_resource("urn:test", schema.clone()).unwrap();
    let index = compiler.compile("urn:test", &mut schemas).unwrap();
    move |value| {
        schemas
            .validate(value, index)
            .map_err(|error| format!("{error:#}"))
    }
}

/// Values that follow the schema are valid, deserialise, and read as serde_json reads them.
pub(crate) fn check<T: DeserializeOwned + Describe + Debug + 'static>(wrapper: Option<&str>) {
    for dialect in [Dialect::new(), STRICT] {
        let schema = json_schema::<T>(dialect);
        let validate = validator(&schema);
        let sample =
            Just(()).prop_perturb(|(), rng| Sampler { root: &schema, rng }.sample(&schema, 0));
        let config = Config {
            cases: 60,
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            ..Config::default()
        };
        let result = TestRunner::new(config).run(&sample, |sample| {
            prop_assert_eq!(validate(&sample), Ok(()));
            let model = ScriptedModel::new([sample.to_string()]);
            let service = Service::builder(model).format(Format::Native).build()?;
            let ours = format!("{:?}", service.ask::<T>(Prompt::text("Go"))?);

            let bare = wrapper.map_or(&sample, |key| &sample[key]).to_string();
            prop_assert_eq!(&format!("{:?}", read::<T>(&bare)?), &ours);
            // The strict form writes null for a field with a default, which serde alone refuses.
            if !dialect.is_strict() {
                prop_assert_eq!(format!("{:?}", serde_json::from_str::<T>(&bare)?), ours);
            }
            Ok(())
        });
        result.unwrap_or_else(|failure| panic!("{failure}\n{schema}"));
    }
}

#[test]
fn values_made_from_a_structs_schema_deserialise() {
    check::<Scalars>(None);
    check::<Collections>(None);
    check::<Forest>(None);
    check::<Tree<String>>(None);
    check::<Flattened>(None);
    check::<Foreign>(None);
    check::<BTreeMap<String, Point>>(None);
}

#[test]
fn values_made_from_any_other_schema_deserialise() {
    check::<External>(Some("value"));
    check::<Internal>(Some("value"));
    check::<Adjacent>(Some("value"));
    check::<Untagged>(Some("value"));
    check::<Option<Tree<u8>>>(Some("value"));
    check::<Vec<Internal>>(Some("values"));
    check::<(Age, Colour)>(Some("value"));
    check::<Value>(Some("value"));
}

#[test]
fn the_validator_and_the_reader_refuse_the_same_constraints() {
    let validate = validator(&json_schema::<Scalars>(Dialect::new()));
    let good = json!({
        "isSet": true, "initial": "a", "tiny": 1, "wide": 1, "count": 1, "ratio": 1.5, "sign": 1, "level": 1, "age": 150, "nothing": null,
    });
    assert!(validate(&good).is_ok() && read::<Scalars>(&good.to_string()).is_ok());
    let spoilers = json!({
        "initial": "ab", "tiny": 128, "wide": -1, "count": 0, "ratio": 1.5001, "code": "", "sign": 0, "language": "de",
        "n": "1234567", "age": 151, "extra": 1,
    });
    for (key, value) in spoilers.as_object().unwrap() {
        let mut bad = good.clone();
        bad[key] = value.clone();
        assert!(validate(&bad).is_err(), "{key}");
        let error = read::<Scalars>(&bad.to_string()).unwrap_err().to_string();
        assert!(error.contains(&format!("at `{key}`")), "{error}");
    }
}

#[test]
fn instructions() {
    let schemas = [
        SchemaRef::of::<Scalars>(),
        SchemaRef::of::<Collections>(),
        SchemaRef::of::<Foreign>(),
        SchemaRef::of::<Forest>(),
        SchemaRef::of::<Internal>(),
        SchemaRef::of::<Vec<Point>>(),
        SchemaRef::of::<Option<Colour>>(),
        SchemaRef::of::<heapless::Vec<Colour, 2>>(),
        SchemaRef::of::<BTreeMap<String, f64>>(),
    ];
    assert_snapshot!(
        schemas
            .map(|schema| schema.instruction().to_string())
            .join("\n")
    );
}

#[test]
fn the_strict_form_and_what_a_provider_cannot_take() {
    let picky = STRICT.without(Keyword::Range).without(Keyword::Length);
    assert_snapshot!(format!("{:#}", json_schema::<Scalars>(picky)));
    let fits = [
        SchemaRef::of::<Internal>(),
        SchemaRef::of::<Collections>(),
        SchemaRef::of::<Flattened>(),
    ];
    assert_eq!(fits.map(SchemaRef::fits_strict), [true, false, false]);
    assert_eq!(fits.map(SchemaRef::is_recursive), [true, false, false]);
}

#[test]
fn foreign_types_are_read_as_people_write_them_and_never_clipped() {
    fn shown<T: DeserializeOwned + Describe + ToString>(text: &str) -> Option<String> {
        read::<T>(text).ok().map(|value| value.to_string())
    }
    let huge = "9".repeat(60);
    let cases = [
        (
            shown::<jiff::civil::Date>("It was July 4th, 1968."),
            Some("1968-07-04"),
        ),
        (shown::<chrono::NaiveTime>("5 pm"), Some("17:00:00")),
        (
            shown::<jiff::Timestamp>("2020-01-12 12:00 +02:00"),
            Some("2020-01-12T10:00:00Z"),
        ),
        (shown::<jiff::civil::Date>("\"2020-01-12T12:00:00\""), None),
        (
            shown::<uuid::Uuid>("Use 67E55044-10B1-426F-9247-BB680E5FE0C8."),
            Some("67e55044-10b1-426f-9247-bb680e5fe0c8"),
        ),
        (
            shown::<rust_decimal::Decimal>("1234567890123456.789010"),
            Some("1234567890123456.789010"),
        ),
        (
            shown::<rust_decimal::Decimal>("It costs $1,200.5"),
            Some("1200.5"),
        ),
        (
            shown::<rust_decimal::Decimal>("\"0.12345678901234567890123456789\""),
            None,
        ),
        (shown::<dashu_int::IBig>(&huge), Some(&*huge)),
        (shown::<dashu_int::UBig>("-1"), None),
        (shown::<dashu_int::IBig>("1e999999"), None),
    ];
    for (read, expected) in cases {
        assert_eq!(read.as_deref(), expected);
    }
}
