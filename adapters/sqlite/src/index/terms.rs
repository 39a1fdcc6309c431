//! The table of terms, in which each tenant's are apart from the others'.
//!
//! A tenant's terms start with its number. To FTS5 they are then other words than a neighbour's, so a
//! search reads none of the neighbour's rows, however many there are.

use std::collections::BTreeSet;

use rusqlite::{Connection, OptionalExtension};

use super::words::{self, Kana};
use crate::failure::Failure;

/// Whose terms to search, and how many passages that covers.
pub(super) struct Scope {
    pub(super) prefixes: Vec<String>,
    pub(super) passages: i64,
    pub(super) kana: Kana,
}

impl Scope {
    pub(super) fn of<'a>(
        connection: &Connection,
        tenants: impl Iterator<Item = &'a str>,
    ) -> Result<Self, Failure> {
        let mut select = connection
            .prepare_cached("SELECT number, passages FROM bespeak_tenants WHERE tenant = ?")?;
        let mut scope = Self {
            prefixes: Vec::new(),
            passages: 0,
            kana: Kana::Widened,
        };
        for tenant in tenants.collect::<BTreeSet<_>>() {
            let row: Option<(i64, i64)> =
                select.query_row([tenant], |r| r.try_into()).optional()?;
            if let Some((number, passages)) = row {
                scope.prefixes.push(prefix(tenant, number));
                scope.passages += passages;
            }
        }
        Ok(scope)
    }

    /// In version 1 all tenants share their terms. A file stays so only where it cannot be written.
    pub(super) fn of_version_1(connection: &Connection) -> Result<Self, Failure> {
        let count = "SELECT count(*) FROM bespeak_passages";
        Ok(Self {
            prefixes: vec![String::new()],
            passages: connection.query_row(count, [], |row| row.get(0))?,
            kana: Kana::AsWritten,
        })
    }
}

/// Digits, which the stemmer takes for consonants that belong to no ending. The documents that have no
/// tenant need none.
fn prefix(tenant: &str, number: i64) -> String {
    match tenant {
        "" => String::new(),
        _ => format!("{number:08}"),
    }
}

/// Changes a tenant's count of passages by `change`, and gives its prefix.
pub(super) fn count(connection: &Connection, tenant: &str, change: i64) -> Result<String, Failure> {
    let number = connection
        .prepare_cached(
            "INSERT INTO bespeak_tenants (tenant, passages) VALUES (?1, ?2)
             ON CONFLICT DO UPDATE SET passages = passages + ?2 RETURNING number",
        )?
        .query_row((tenant, change), |row| row.get(0))?;
    connection
        .prepare_cached("DELETE FROM bespeak_tenants WHERE number = ? AND passages = 0")?
        .execute([number])?;
    Ok(prefix(tenant, number))
}

pub(super) fn insert(
    connection: &Connection,
    passage: i64,
    prefix: &str,
    text: &str,
) -> Result<(), Failure> {
    connection
        .prepare_cached("INSERT INTO bespeak_terms (rowid, terms) VALUES (?, ?)")?
        .execute((passage, words::of_passage(text, prefix)))?;
    Ok(())
}

/// From version 1, in which no term has a prefix and half-width kana stand as they were written.
pub(super) fn upgrade(connection: &Connection) -> Result<(), Failure> {
    connection.execute_batch(concat!(
        super::tenants_table!(),
        "; INSERT INTO bespeak_tenants (tenant, passages)
           SELECT tenant, count(*) FROM bespeak_documents JOIN bespeak_passages USING (document)
           GROUP BY tenant"
    ))?;
    let mut select = connection.prepare(
        "SELECT passage, text, tenant, number FROM bespeak_passages
         CROSS JOIN bespeak_documents USING (document) CROSS JOIN bespeak_tenants USING (tenant)
         ORDER BY passage",
    )?;
    let mut delete = connection.prepare("DELETE FROM bespeak_terms WHERE rowid = ?")?;
    for row in select.query_map([], |row| row.try_into())? {
        let (passage, text, tenant, number): (i64, String, String, i64) = row?;
        if !tenant.is_empty() || words::widened(&text) != text {
            delete.execute([passage])?;
            insert(connection, passage, &prefix(&tenant, number), &text)?;
        }
    }
    Ok(())
}
