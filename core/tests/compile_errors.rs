//! The programmer's mistakes, and what the compiler says of them. `TRYBUILD=overwrite` updates the texts.

#[test]
fn mistakes_name_their_fix() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
