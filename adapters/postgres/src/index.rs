use std::fmt;

use bespeak::{Error, ErrorKind, Result};
use bespeak_knowledge::Metadata;
use bespeak_knowledge::index::{
    Entry, Fingerprint, Hit, Index, Key, Lookup, Method, Needle, Stored,
};
use tokio_postgres::Row;
use tokio_postgres::types::Type;

use crate::Pool;
use crate::connection::{Connection, Parameter};
use crate::failure::Failure;
use crate::format::Tables;

/// `{index}` stands for the start of the tables' names.
const DEFINITION: &str = r#"
    CREATE EXTENSION IF NOT EXISTS vector;
    CREATE TABLE {index}_embedder (
        single     boolean PRIMARY KEY DEFAULT true CHECK (single),
        name       text NOT NULL,
        dimensions bigint NOT NULL
    );
    CREATE TABLE {index}_documents (
        document bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
        tenant   text COLLATE "C" NOT NULL,
        id       text COLLATE "C" NOT NULL,
        metadata jsonb NOT NULL,
        UNIQUE (tenant, id)
    );
    CREATE TABLE {index}_passages (
        document  bigint NOT NULL REFERENCES {index}_documents ON DELETE CASCADE,
        position  bigint NOT NULL,
        text      text NOT NULL,
        embedding vector NOT NULL,
        PRIMARY KEY (document, position)
    )"#;

/// The update locks the document's row, so that two replacements take turns.
const PUT_DOCUMENT: &str = "
    INSERT INTO {index}_documents (tenant, id, metadata) VALUES ($1, $2, $3::jsonb)
    ON CONFLICT (tenant, id) DO UPDATE SET metadata = excluded.metadata
    RETURNING document";

/// `$4` holds the vectors end to end, and `$5` is their length.
const PUT_PASSAGES: &str = "
    INSERT INTO {index}_passages (document, position, text, embedding)
    SELECT $1, position, text, ($4)[(n - 1) * $5 + 1 : n * $5]::vector
    FROM unnest($2, $3) WITH ORDINALITY AS given (position, text, n)";

/// The most passages in one statement, which keeps each well within the timeout.
const BATCH: usize = 128;

/// pgvector's HNSW takes longer vectors only at half precision.
const MAX_HNSW_DIMENSIONS: usize = 2000;

/// PostgreSQL cuts a name at 63 bytes.
const MAX_NAME: usize = 32;

/// Passages in PostgreSQL, found by their vectors with the pgvector extension.
///
/// Search is exact, unless you give the table an HNSW index, as `docs/stores.md` shows.
///
/// ```no_run
/// use bespeak_knowledge::Knowledge;
/// use bespeak_postgres::{Pool, PostgresIndex};
///
/// # fn open(embedder: impl bespeak::retrieval::Embedder + Send + Sync + 'static) -> bespeak::Result<()> {
/// let pool = Pool::connect("postgres://desk:secret@localhost/desk")?;
/// let index = PostgresIndex::open(&pool, "manuals")?;
/// let knowledge = Knowledge::builder(index).embedder(embedder).build()?;
/// # Ok(())
/// # }
/// ```
pub struct PostgresIndex {
    tables: Tables,
    prefix: String,
}

impl PostgresIndex {
    /// Opens the index `name`, and creates its tables and the extension if they are missing.
    ///
    /// A name has at most 32 of the characters `a` to `z`, `0` to `9` and `_`.
    pub fn open(pool: &Pool, name: &str) -> Result<Self> {
        let is_plain = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
        if !(1..=MAX_NAME).contains(&name.len()) || !name.bytes().all(is_plain) {
            let message = format_args!(
                "{name:?} cannot name an index: use 1 to {MAX_NAME} of a-z, 0-9 and _"
            );
            return Err(Error::new(ErrorKind::Config, message));
        }
        let prefix = format!("bespeak_{name}");
        let tables = Tables {
            pool: pool.clone(),
            name: format!("index {name}"),
            version: 1,
            error_kind: ErrorKind::Retrieval,
        };
        let tables = tables.create(&DEFINITION.replace("{index}", &prefix))?;
        Ok(Self { tables, prefix })
    }

    fn transact<T>(&self, work: impl FnOnce(&Session<'_>) -> Result<T, Failure>) -> Result<T> {
        let prefix = &self.prefix;
        self.tables
            .transact(|connection| work(&Session { connection, prefix }))
    }
}

impl Index for PostgresIndex {
    fn supports(&self, method: Method) -> bool {
        method == Method::Vectors
    }

    fn replace(&self, entry: &Entry<'_>) -> Result<()> {
        if entry.fingerprint().dimensions() == 0 {
            return Err(vectors_only());
        }
        self.transact(|session| {
            session.claim(entry.fingerprint())?;
            let metadata = serde_json::to_string(entry.metadata()).map_err(Failure::other)?;
            let (tenant, id) = (entry.key().tenant(), entry.key().id());
            let parameters = [text(&tenant), text(&id), (&metadata, Type::TEXT)];
            let rows = session.query(PUT_DOCUMENT, &parameters)?;
            let row = rows
                .first()
                .ok_or_else(|| Failure::other("the document was not stored"))?;
            session.put_passages(row.try_get(0)?, entry)
        })
    }

    fn remove(&self, key: &Key) -> Result<bool> {
        let delete = "DELETE FROM {index}_documents WHERE tenant = $1 AND id = $2 RETURNING true";
        let (tenant, id) = (key.tenant(), key.id());
        let removed =
            self.transact(|session| session.query(delete, &[text(&tenant), text(&id)]))?;
        Ok(!removed.is_empty())
    }

    fn list(&self, tenant: &str) -> Result<Vec<String>> {
        self.transact(|session| {
            let select = "SELECT id FROM {index}_documents WHERE tenant = $1";
            let rows = session.query(select, &[text(&tenant)])?;
            rows.iter().map(|row| Ok(row.try_get(0)?)).collect()
        })
    }

    fn search(&self, lookup: &Lookup<'_>) -> Result<Vec<Hit>> {
        let Needle::Vector(vector, fingerprint) = lookup.needle() else {
            return Err(vectors_only());
        };
        self.transact(|session| {
            let Some(stored) = session.fingerprint()? else {
                return Ok(Vec::new());
            };
            fingerprint.check(&stored)?;
            let order = session.quickest_order(vector.len())?;
            let mut rows = session.nearest(vector, lookup, order)?;
            // An HNSW index filters only its first candidates.
            if rows.len() < lookup.limit() {
                rows = session.nearest(vector, lookup, Order::Exact)?;
            }
            let mut hits = rows.iter().map(hit).collect::<Result<Vec<_>, _>>()?;
            hits.sort_by(|a, b| b.score().total_cmp(&a.score()));
            Ok(hits)
        })
    }

    fn stored(&self, key: &Key) -> Result<Option<Stored>> {
        // One statement, so that it sees one version of the document.
        let select = "
            SELECT text, embedding::real[], CASE WHEN position = 0 THEN metadata::text END AS metadata
            FROM {index}_passages JOIN {index}_documents USING (document)
            WHERE tenant = $1 AND id = $2 ORDER BY position";
        self.transact(|session| {
            let rows = session.query(select, &[text(&key.tenant()), text(&key.id())])?;
            let (Some(first), Some(fingerprint)) = (rows.first(), session.fingerprint()?) else {
                return Ok(None);
            };
            let mut stored = Stored::new(fingerprint, metadata(first, key)?);
            for row in &rows {
                stored.push(row.try_get::<_, &str>(0)?, Some(row.try_get(1)?));
            }
            Ok(Some(stored))
        })
    }
}

impl fmt::Debug for PostgresIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PostgresIndex")
            .field("pool", &self.tables.pool)
            .field("tables", &self.prefix)
            .finish()
    }
}

/// How a search sorts passages, which decides whether an HNSW index can serve it.
enum Order {
    Exact,
    ByVector,
    ByHalfVector,
}

/// A transaction on one index's tables.
struct Session<'a> {
    connection: &'a Connection,
    prefix: &'a str,
}

impl Session<'_> {
    fn query(&self, sql: &str, parameters: &[Parameter<'_>]) -> Result<Vec<Row>, Failure> {
        self.connection
            .query(&sql.replace("{index}", self.prefix), parameters)
    }

    fn fingerprint(&self) -> Result<Option<Fingerprint>, Failure> {
        let rows = self.query("SELECT name, dimensions FROM {index}_embedder", &[])?;
        let read = |row: &Row| Ok(Fingerprint::new(row.try_get::<_, &str>(0)?, count(row, 1)?));
        rows.first().map(read).transpose()
    }

    /// Keeps the first fingerprint, and holds every later one against it.
    fn claim(&self, fingerprint: &Fingerprint) -> Result<(), Failure> {
        let (name, dimensions) = (fingerprint.embedder(), fingerprint.dimensions() as i64);
        let insert = "INSERT INTO {index}_embedder (name, dimensions) VALUES ($1, $2)
                      ON CONFLICT DO NOTHING";
        self.query(insert, &[text(&name), (&dimensions, Type::INT8)])?;
        let stored = self.fingerprint()?;
        let stored = stored.ok_or_else(|| Failure::other("the embedder was not stored"))?;
        Ok(fingerprint.check(&stored)?)
    }

    fn put_passages(&self, document: i64, entry: &Entry<'_>) -> Result<(), Failure> {
        let delete = "DELETE FROM {index}_passages WHERE document = $1";
        self.query(delete, &[(&document, Type::INT8)])?;
        let dimensions = entry.fingerprint().dimensions() as i64;
        for batch in entry.chunks().collect::<Vec<_>>().chunks(BATCH) {
            let positions: Vec<_> = batch.iter().map(|chunk| chunk.position() as i64).collect();
            let texts: Vec<_> = batch.iter().map(|chunk| chunk.text()).collect();
            let vectors: Vec<_> = batch.iter().filter_map(|chunk| chunk.vector()).collect();
            self.query(
                PUT_PASSAGES,
                &[
                    (&document, Type::INT8),
                    (&positions, Type::INT8_ARRAY),
                    (&texts, Type::TEXT_ARRAY),
                    (&vectors.concat(), Type::FLOAT4_ARRAY),
                    (&dimensions, Type::INT8),
                ],
            )?;
        }
        Ok(())
    }

    /// Half precision is used only for the sake of an index, so that search is otherwise exact.
    fn quickest_order(&self, dimensions: usize) -> Result<Order, Failure> {
        let find = "SELECT FROM pg_index WHERE indrelid = '{index}_passages'::regclass
                    AND pg_get_indexdef(indexrelid) LIKE '%halfvec_ip_ops%'";
        if dimensions > MAX_HNSW_DIMENSIONS && !self.query(find, &[])?.is_empty() {
            return Ok(Order::ByHalfVector);
        }
        Ok(Order::ByVector)
    }

    /// The nearest of the passages that the filter admits, each with its exact distance.
    fn nearest(
        &self,
        vector: &[f32],
        lookup: &Lookup<'_>,
        order: Order,
    ) -> Result<Vec<Row>, Failure> {
        let tenants: Vec<_> = lookup.filter().tenants().collect();
        let conditions: Vec<_> = lookup.filter().conditions().collect();
        let mut parameters: Vec<Parameter<'_>> =
            vec![(&vector, Type::FLOAT4_ARRAY), (&tenants, Type::TEXT_ARRAY)];
        let mut filter = String::from("tenant = ANY ($2)");
        for (key, values) in &conditions {
            parameters.extend([text(key), (values, Type::TEXT_ARRAY)]);
            let last = parameters.len();
            filter += &format!(" AND metadata ->> ${} = ANY (${last})", last - 1);
        }
        // `<#>` is the negative dot product. The cast is the one that an HNSW index must have.
        let distance_as = |kind| format!("(embedding::{kind}({}) <#> $1::{kind})", vector.len());
        let distance = distance_as("vector");
        let order = match order {
            // No index can serve an ordering by a sum.
            Order::Exact => format!("{distance} + 0"),
            Order::ByVector => distance_as("vector"),
            Order::ByHalfVector => distance_as("halfvec"),
        };
        let select = format!(
            "SELECT tenant, id, position, text, metadata::text, {distance} AS distance
             FROM {{index}}_passages JOIN {{index}}_documents USING (document)
             WHERE {filter} ORDER BY {order} LIMIT {}",
            lookup.limit()
        );
        self.query(&select, &parameters)
    }
}

fn hit(row: &Row) -> Result<Hit, Failure> {
    let column = |name| row.try_get::<_, &str>(name);
    let key = Key::new(column("tenant")?, column("id")?);
    let metadata = metadata(row, &key)?;
    let distance: f64 = row.try_get("distance")?;
    let hit = Hit::new(key, count(row, 2)?, column("text")?);
    Ok(hit.with_metadata(metadata).with_score(-distance as f32))
}

fn metadata(row: &Row, key: &Key) -> Result<Metadata, Failure> {
    serde_json::from_str(row.try_get("metadata")?).map_err(|error| {
        let id = key.id();
        Failure::Other(format!("the metadata of {id:?} cannot be read: {error}"))
    })
}

fn count(row: &Row, column: usize) -> Result<usize, Failure> {
    usize::try_from(row.try_get::<_, i64>(column)?).map_err(Failure::other)
}

fn text<'a>(value: &'a &str) -> Parameter<'a> {
    (value, Type::TEXT)
}

fn vectors_only() -> Error {
    let message = "the PostgreSQL index searches by vectors only, so it needs an embedder";
    Error::new(ErrorKind::Config, message)
}
