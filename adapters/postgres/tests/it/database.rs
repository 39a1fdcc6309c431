use bespeak_postgres::PostgresStore;
use postgres::{Client, NoTls};
use store_tests::{Place, server, unique_name};

/// A database of its own, whose collation does not sort by bytes.
pub(crate) struct Database {
    pub(crate) name: String,
}

impl Database {
    pub(crate) fn with_options(options: &str) -> Self {
        let name = unique_name();
        administer(&format!(
            "CREATE DATABASE {name} TEMPLATE template0 {options}"
        ));
        Self { name }
    }
}

impl Place for Database {
    type Store = PostgresStore;

    fn create() -> Self {
        Self::with_options("LOCALE_PROVIDER icu ICU_LOCALE 'en'")
    }

    fn address(&self) -> String {
        url(&self.name)
    }

    fn open(address: &str) -> PostgresStore {
        PostgresStore::connect(address).unwrap()
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            administer(&format!("DROP DATABASE {} (FORCE)", self.name));
        }
    }
}

fn url(database: &str) -> String {
    format!("{}/{database}", server::variable("BESPEAK_POSTGRES_URL"))
}

fn administer(sql: &str) {
    let mut client = Client::connect(&url("postgres"), NoTls).unwrap();
    client.batch_execute(sql).unwrap();
}
