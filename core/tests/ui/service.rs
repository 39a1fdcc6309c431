use bespeak::{Result, service};

#[service]
trait Templates {
    #[user("Hello,", "{{nmae}}!")]
    fn unknown_variable(&self, name: &str) -> Result<String>;

    #[user("Hello, {{name}}!")]
    fn unused_parameter(&self, name: &str, age: u8) -> Result<String>;

    #[user("  ")]
    fn empty_template(&self) -> Result<String>;

    #[user(file = "prompts/missing.txt")]
    fn missing_file(&self) -> Result<String>;

    #[user("Hello")]
    fn two_messages(&self, #[user] message: &str) -> Result<String>;

    #[system("Be {{tone}} about {{topic}}.")]
    fn no_message(&self, tone: &str, topic: &str) -> Result<String>;
}

#[service]
trait Signatures {
    fn no_result(&self, message: &str) -> String;

    async fn asynchronous(&self, message: &str) -> Result<String>;

    fn no_receiver(message: &str) -> Result<String>;

    #[memory]
    fn two_memories(&self, #[memory_id] id: &str, message: &str) -> Result<String>;

    #[parameters(temprature = 0.5)]
    fn misspelt(&self, message: &str) -> Result<String>;

    #[user("Hello")]
    fn with_a_body(&self) {}
}

#[derive(bespeak::Template)]
#[template("Cook {{dsih}}.")]
struct Recipe {
    dish: String,
}

fn main() {}
