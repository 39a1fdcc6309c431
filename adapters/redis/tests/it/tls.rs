use bespeak::testing::check_store;
use bespeak_redis::{RedisStore, RedisStoreBuilder};
use insta::assert_snapshot;
use store_tests::Place;
use store_tests::server::{error_text, pem, variable};

use crate::keys::{self, Keys};
use crate::run;

fn url() -> String {
    variable("BESPEAK_REDIS_TLS_URL")
}

fn trusting(url: String) -> RedisStoreBuilder {
    RedisStore::builder(url).root_certificates(pem("authority.crt"))
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn is_used_with_a_private_authority() {
    let keys = Keys::create();
    check_store(&trusting(url()).prefix(&keys.prefix).connect().unwrap()).unwrap();
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn a_wrong_authority_or_name_is_refused() {
    let errors = [
        RedisStore::builder(url()),
        RedisStore::builder(url()).root_certificates(pem("stranger.crt")),
        RedisStore::builder(url()).root_certificates("authority.crt"),
        trusting(url().replace("localhost", "127.0.0.1")),
        trusting(keys::url()),
    ]
    .map(|builder| error_text(builder.connect()));
    assert_snapshot!(errors.join("\n"), @r#"
    Store: Redis at SERVER: invalid peer certificate: UnknownIssuer
    Store: Redis at SERVER: invalid peer certificate: UnknownIssuer
    Config: the Redis store is set up wrongly: `root_certificates` has no PEM certificate
    Store: Redis at SERVER: invalid peer certificate: certificate not valid for name "127.0.0.1"; certificate is only valid for DnsName("localhost")
    Config: the Redis store is set up wrongly: certificates need a rediss:// URL
    "#);
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn a_client_certificate_signs_in() {
    run(&["CONFIG", "SET", "tls-auth-clients", "yes"]);
    let certified = trusting(url()).client_certificate(pem("client.crt"), pem("client.key"));
    let (with, without) = (certified.connect(), trusting(url()).connect());
    run(&["CONFIG", "SET", "tls-auth-clients", "optional"]);
    with.unwrap();
    without.unwrap_err();
}
