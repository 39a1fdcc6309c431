//! Every macro, where bespeak has another name, in the 2021 edition, beside a `Result` of its own.

pub type Result<T> = core::result::Result<T, Box<dyn std::error::Error>>;

#[derive(serde::Deserialize, llm::Describe)]
#[describe(crate = llm)]
pub struct Sum {
    pub total: i64,
}

#[derive(llm::Template)]
#[template(crate = llm, "Add {{a}} and {{b}}.")]
pub struct Question {
    pub a: i32,
    pub b: i32,
}

#[llm::service(crate = llm)]
pub trait Calculator {
    fn solve(&self, question: &Question) -> Result<Sum>;
}

/// Adds two numbers.
#[llm::tool(crate = llm)]
pub fn add(a: i32, b: i32) -> i64 {
    i64::from(a) + i64::from(b)
}

pub struct Constants;

#[llm::tools(crate = llm)]
impl Constants {
    /// A dozen.
    #[tool]
    fn dozen(&self) -> u8 {
        12
    }
}

#[test]
fn adds() -> Result<()> {
    use llm::testing::{ScriptedModel, ScriptedReply};

    let model = ScriptedModel::new([
        ScriptedReply::call("add", r#"{"a": 1, "b": 2}"#),
        ScriptedReply::text(r#"{"total": 3}"#),
    ]);
    let builder = CalculatorService::builder(model.clone());
    let calculator = builder.tools(AddTool).tools(Constants).build()?;
    assert_eq!(calculator.solve(&Question { a: 1, b: 2 })?.total, 3);
    assert_eq!(model.last_request().last_text(), "3");
    Ok(())
}
