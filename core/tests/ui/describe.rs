use bespeak::Describe;

#[derive(Describe)]
struct CustomReader {
    #[serde(deserialize_with = "read_age")]
    age: u8,
}

#[derive(Describe)]
#[serde(remote = "Elsewhere")]
struct Remote;

#[derive(Describe)]
struct Backwards {
    #[describe(min = 5, max = 1)]
    stars: u8,
}

#[derive(Describe)]
struct Misspelt {
    #[describe(maximum = 5)]
    stars: u8,
}

#[derive(Describe)]
struct Patterns {
    #[describe(pattern = "^(?=a)")]
    ahead: String,
}

#[derive(Describe)]
struct Flags {
    #[describe(pattern = "(?i)a")]
    any_case: String,
}

#[derive(Describe)]
struct Foreign {
    since: std::time::Instant,
}

fn main() {}
