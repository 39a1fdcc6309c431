use bespeak::{Result, Template, service};

#[service]
trait NoOptIn {
    #[user("Hello{{#if name}}, friend{{/if}}. {{question}}")]
    fn only_in_a_tag(&self, name: &str, question: &str) -> Result<String>;

    #[system("{{#each rules}}- {{this}}{{/each}}")]
    fn unknown_variable(&self, #[user] message: &str, rules: &[&str]) -> Result<String>;

    #[user("{% for item in items %}{{ item }}{% endfor %}")]
    fn jinja(&self, items: &[&str]) -> Result<String>;
}

#[service]
trait Mistakes {
    #[user(blocks, "Items:", "{{#each items}}", "- {{this}}")]
    fn never_closed(&self, items: &[&str]) -> Result<String>;

    #[user(blocks, "{{#each items}}", "{{/if}}")]
    fn closes_another(&self, items: &[&str]) -> Result<String>;

    #[user(blocks, "{{#if count > 1}}many{{/if}}")]
    fn comparison(&self, count: u8) -> Result<String>;

    #[user(blocks, "{{#if nmae}}Hello{{/if}}")]
    fn unknown_condition(&self, name: &str) -> Result<String>;

    #[user(blocks, "{{#each items as |item|}}{{/each}}", "{{item}}")]
    fn name_after_its_loop(&self, items: &[&str]) -> Result<String>;

    #[user(blocks, "{{#each items}}{{price}} {{currency}}{{/each}}")]
    fn field_or_parameter(&self, items: &[&str], currency: &str) -> Result<String>;

    #[user(blocks = true, "Hello")]
    fn flag_with_a_value(&self) -> Result<String>;
}

#[derive(Template)]
#[template("{{#if note}}{{note}}{{else}}none{{/if}}")]
struct Note {
    note: Option<String>,
}

#[derive(Template)]
#[template(blocks, "{{#each itmes}}{{this}}{{/each}}")]
struct Order {
    items: Vec<String>,
}

fn main() {}
