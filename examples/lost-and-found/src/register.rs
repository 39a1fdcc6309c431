//! The desk's reports, in SQLite.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bespeak::tools;
use rusqlite::{Connection, Params, Result, Row, params};

use crate::report::{Details, Report};

#[derive(Clone)]
pub struct Register(Arc<Mutex<Connection>>);

impl Register {
    pub fn open(path: &Path) -> Result<Self> {
        let connection = Connection::open(path)?;
        connection.execute_batch(
            "CREATE TABLE IF NOT EXISTS reports (
                 number INTEGER PRIMARY KEY,
                 visitor TEXT NOT NULL,
                 lost INTEGER NOT NULL,
                 item TEXT, colour TEXT, place TEXT, phone TEXT
             )",
        )?;
        Ok(Self(Arc::new(Mutex::new(connection))))
    }

    /// The newest of the visitor's reports that still lack something.
    pub fn open_report(&self, visitor: &str) -> Result<Option<Report>> {
        let query = "SELECT * FROM reports WHERE visitor = ? ORDER BY number DESC";
        let reports = self.select(query, [visitor])?;
        Ok(reports
            .into_iter()
            .find(|report| report.question().is_some()))
    }

    /// Stores a new or changed report, and gives its number.
    pub fn save(&self, visitor: &str, report: &Report) -> Result<i64> {
        let Details {
            item,
            colour,
            place,
            phone,
        } = &report.details;
        self.lock().query_row(
            "REPLACE INTO reports VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING number",
            params![
                report.number,
                visitor,
                report.lost,
                item,
                colour,
                place,
                phone
            ],
            |row| row.get(0),
        )
    }

    fn select(&self, query: &str, values: impl Params) -> Result<Vec<Report>> {
        self.lock()
            .prepare(query)?
            .query_map(values, read)?
            .collect()
    }

    fn lock(&self) -> MutexGuard<'_, Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[tools]
impl Register {
    /// Look for a thing among those that were handed in.
    #[tool]
    pub fn search_shelf(
        &self,
        /// What the thing is, such as "wallet".
        item: &str,
    ) -> Result<String> {
        let query = "SELECT * FROM reports WHERE NOT lost ORDER BY number DESC";
        let mut matches = Vec::new();
        for Report { details, .. } in self.select(query, [])? {
            if details
                .item
                .as_ref()
                .is_some_and(|name| is_alike(&item.to_lowercase(), name))
            {
                // The finder's phone number is not the owner's to see.
                let place = details.place.as_deref().unwrap_or("unknown");
                matches.push(format!("{} (found: {place})", details.thing()));
            }
        }
        matches.truncate(5);
        Ok(if matches.is_empty() {
            "No such thing has been handed in.".to_owned()
        } else {
            format!("On the shelf: {}.", matches.join("; "))
        })
    }
}

/// Whether `wanted` has the noun of `name`, which is its last word. Chinese has no spaces, so
/// there one only has to contain the other.
fn is_alike(wanted: &str, name: &str) -> bool {
    let singular = |word: &str| word.trim_end_matches('s').to_owned();
    let noun = name.rsplit(' ').next().unwrap_or(name);
    wanted.split_whitespace().any(|word| match word.is_ascii() {
        true => singular(word) == singular(noun),
        false => word.contains(noun) || noun.contains(word),
    })
}

fn read(row: &Row<'_>) -> Result<Report> {
    Ok(Report {
        number: row.get("number")?,
        lost: row.get("lost")?,
        details: Details {
            item: row.get("item")?,
            colour: row.get("colour")?,
            place: row.get("place")?,
            phone: row.get("phone")?,
        },
    })
}
