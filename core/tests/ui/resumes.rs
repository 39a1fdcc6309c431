use bespeak::pause::{Paused, Progress};
use bespeak::{Result, service};

#[service]
trait Support {
    fn chat(&self, #[memory_id] id: &str, #[context] user: &u8, text: &str) -> Result<Progress<String>>;

    #[resumes(talk)]
    fn of_nothing(&self, turn: &Paused) -> Result<String>;

    #[resumes(chat)]
    fn with_a_message(&self, #[memory_id] id: &str, turn: &Paused, text: &str) -> Result<String>;

    #[resumes(chat)]
    fn without_the_id(&self, #[context] user: &u8, turn: &Paused) -> Result<String>;

    #[resumes(chat)]
    fn without_the_context(&self, #[memory_id] id: &str, turn: &Paused) -> Result<String>;

    #[resumes(chat)]
    #[no_tools]
    fn with_attributes(&self, #[memory_id] id: &str, #[context] user: &u8, turn: &Paused) -> Result<String>;
}

fn main() {}
