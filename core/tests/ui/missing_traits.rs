use bespeak::testing::ScriptedModel;
use bespeak::{Result, Service, service, tools};

struct Person;

#[service]
trait Extractor {
    fn extract(&self, text: &str) -> Result<Person>;

    fn greet(&self, person: &Person) -> Result<String>;
}

struct Counter(u32);

#[tools]
impl Counter {
    #[tool]
    fn count(&mut self) {
        self.0 += 1;
    }
}

fn main() {
    let _ = Service::builder(ScriptedModel::new([""])).tools(Counter(0));
}
