use bespeak::memory::Memory;
use bespeak_postgres::{Pool, PoolBuilder, PostgresStore};
use insta::assert_snapshot;
use store_tests::server::{error_text, pem, silent_port};
use store_tests::{Place, fixture};

use crate::Database;

fn trusting(url: String) -> PoolBuilder {
    Pool::builder(url).root_certificates(pem("authority.crt"))
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn is_used_with_a_private_authority() {
    for query in ["", "?sslmode=verify-full&channel_binding=require"] {
        let database = Database::create();
        let pool = trusting(database.address() + query).connect().unwrap();
        let memory = Memory::new(PostgresStore::open(&pool).unwrap());
        fixture::write(&memory);
        fixture::check(&memory);
        let select = "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
                      WHERE application_name = 'bespeak' AND datname = current_database()";
        assert_eq!(database.sql(select), "t");
    }
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn a_wrong_authority_or_name_is_refused() {
    let database = Database::create();
    let url = database.address();
    let errors = [
        Pool::builder(format!("{url}?sslmode=require")),
        Pool::builder(&url).root_certificates(pem("stranger.crt")),
        trusting(url.replace("localhost", "127.0.0.1")),
        trusting(format!("{url}?sslmode=disable")),
    ]
    .map(|builder| error_text(builder.connect()));
    assert_snapshot!(errors.join("\n"), @r#"
    Store: PostgreSQL at SERVER: error performing TLS handshake: invalid peer certificate: UnknownIssuer
    Store: PostgreSQL at SERVER: error performing TLS handshake: invalid peer certificate: UnknownIssuer
    Store: PostgreSQL at SERVER: error performing TLS handshake: invalid peer certificate: certificate not valid for name "127.0.0.1"; certificate is only valid for DnsName("localhost")
    Config: TLS for PostgreSQL cannot be set up: the URL has `sslmode=disable`
    "#);
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn a_client_certificate_signs_in() {
    let database = Database::holding("CREATE ROLE certified LOGIN");
    let builder = || {
        trusting(
            database
                .address()
                .replace("bespeak:open-sesame", "certified"),
        )
    };
    assert_snapshot!(error_text(builder().connect()), @"Store: PostgreSQL at SERVER: connection requires a valid client certificate");
    let certified = builder().client_certificate(pem("client.crt"), pem("client.key"));
    certified.connect().unwrap();
    database.sql("DROP ROLE certified");
}

#[test]
fn text_that_is_not_pem_is_refused() {
    let (_listener, port) = silent_port();
    let builder = Pool::builder(format!("postgres://127.0.0.1:{port}"));
    assert_snapshot!(error_text(builder.root_certificates("ca.pem").connect()), @"Config: TLS for PostgreSQL cannot be set up: `root_certificates` has no PEM certificate");
}
