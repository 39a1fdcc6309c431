use bespeak::guard::{Moderator, Review};
use bespeak::{ErrorKind, Result};
use bespeak_providers::{ModerationModel, Provider};

use crate::support::{Server, local};

const CLEAN: &str = r#"{"flagged":false,"categories":{"hate":false,"illicit":null}}"#;
const FLAGGED: &str =
    r#"{"categories":{"hate":true,"illicit":null,"self-harm/intent":true},"flagged":true}"#;

fn results(each: &[&str]) -> String {
    format!(r#"{{"results":[{}]}}"#, each.join(","))
}

fn moderate(server: &Server, texts: &[&str]) -> Result<()> {
    ModerationModel::new(server, local(Provider::openai())).moderate(&mut Review::new(texts))
}

#[test]
fn clean_texts_pass() {
    let server = Server::new([results(&[CLEAN, CLEAN])]);
    moderate(&server, &["one", "", "two"]).unwrap();
    insta::assert_snapshot!(server.requests.take()[0]);
}

#[test]
fn a_flag_in_any_batch_names_its_categories() {
    let server = Server::new([results(&[CLEAN; 32]), results(&[FLAGGED, CLEAN])]);
    let error = moderate(&server, &["text"; 34]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Flagged);
    assert!(
        error.to_string().ends_with(": hate, self-harm/intent"),
        "{error}"
    );
}

#[test]
fn a_text_without_a_verdict_does_not_pass() {
    for body in [
        results(&[CLEAN]),
        results(&[CLEAN, r#"{"flagged":null}"#]),
        "{}".into(),
    ] {
        let error = moderate(&Server::new([body]), &["one", "two"]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Malformed);
    }
}
