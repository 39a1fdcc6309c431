//! bespeak-postgres, against a real server.

mod connecting;
mod database;
#[cfg(feature = "knowledge")]
mod index;
mod pooling;
mod store;
#[cfg(feature = "tls")]
mod tls;

use database::Database;
use postgres::{Client, NoTls, SimpleQueryMessage};
use store_tests::Place;

impl Database {
    fn holding(sql: &str) -> Self {
        let database = Self::create();
        database.sql(sql);
        database
    }

    fn client(&self) -> Client {
        Client::connect(&self.address(), NoTls).unwrap()
    }

    /// Runs statements, and gives their rows as lines.
    fn sql(&self, sql: &str) -> String {
        let answers = self.client().simple_query(sql).unwrap();
        let lines = answers.iter().filter_map(|answer| {
            let SimpleQueryMessage::Row(row) = answer else {
                return None;
            };
            let values = (0..row.len()).map(|column| row.get(column).unwrap_or("NULL"));
            Some(values.collect::<Vec<_>>().join(" | "))
        });
        lines.collect::<Vec<_>>().join("\n")
    }
}
