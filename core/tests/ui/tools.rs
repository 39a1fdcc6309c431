use bespeak::{tool, tools};

struct Empty;

#[tools]
impl Empty {
    fn unmarked(&self) {}
}

struct Mistakes;

#[tools]
impl Mistakes {
    #[tool]
    fn consumes(self) {}

    #[tool]
    fn owns_context(&self, #[context] _user: String) {}

    #[tool]
    fn find(&self) {}

    #[tool(name = "find")]
    fn search(&self) {}
}

struct Unmarked;

impl Unmarked {
    #[tool]
    fn find(&self) {}
}

struct Awaiting;

#[tools]
impl Awaiting {
    #[tool]
    async fn method(&self) {}
}

#[tool]
async fn function() {}

fn main() {}
