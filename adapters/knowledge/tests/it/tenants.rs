use bespeak::Result;
use bespeak::retrieval::Query;
use bespeak_knowledge::{Filter, Key, Knowledge, KnowledgeBuilder};
use insta::assert_snapshot;

use crate::fakes::Canned;
use crate::{by_vectors, errors, note};

struct User {
    company: &'static str,
    roles: &'static [&'static str],
}

fn guarded() -> KnowledgeBuilder {
    by_vectors().filter(|call| {
        let user = call.context::<User>()?;
        Ok(Filter::tenant(user.company).with_any_of("role", user.roles.iter().copied()))
    })
}

fn stocked(builder: KnowledgeBuilder) -> Result<Knowledge> {
    let knowledge = builder.build()?;
    let owned = |tenant, id, role| {
        let document = note(id, &format!("{tenant} {role} key"));
        document.with_tenant(tenant).with_metadata("role", role)
    };
    let documents = [
        owned("acme", "faq", "staff"),
        owned("acme", "pay", "boss"),
        owned("globex", "faq", "staff"),
        note("faq", "nobody's key"),
    ];
    knowledge.add_all(&documents, |_| {})?;
    Ok(knowledge)
}

fn seen_by(
    knowledge: &Knowledge,
    company: &'static str,
    roles: &'static [&'static str],
) -> Result<String> {
    let user = User { company, roles };
    let sources = Query::new("door").with_context(&user).run(knowledge)?;
    let texts: Vec<_> = sources.iter().map(|source| source.text()).collect();
    Ok(texts.join(", "))
}

#[test]
fn the_context_decides_what_is_seen() -> Result<()> {
    let knowledge = stocked(guarded())?;
    let seen = |company, roles| seen_by(&knowledge, company, roles);
    assert_eq!(seen("acme", &["staff"])?, "acme staff key");
    assert_eq!(seen("globex", &["staff", "boss"])?, "globex staff key");
    assert_eq!(seen("acme", &[])?, "");
    assert_eq!(seen("initech", &["staff"])?, "");
    Ok(())
}

#[test]
fn a_context_that_is_missing_or_blank_is_an_error() -> Result<()> {
    let knowledge = stocked(guarded())?;
    let results = [
        Query::new("door").run(&knowledge).map(drop),
        Query::new("door")
            .with_context(&7)
            .run(&knowledge)
            .map(drop),
        seen_by(&knowledge, "", &["staff"]).map(drop),
    ];
    assert_snapshot!(errors(results), @r"
    Config: the call must be given a context of type `it::tenants::User`
    Config: the call must be given a context of type `it::tenants::User`
    InvalidInput: the filter is not valid: a tenant's name must not be empty or hold a NUL
    ");
    Ok(())
}

#[test]
fn a_forgotten_filter_shows_no_tenant() -> Result<()> {
    let knowledge = stocked(by_vectors())?;
    assert_eq!(seen_by(&knowledge, "acme", &["staff"])?, "nobody's key");
    Ok(())
}

#[test]
fn removal_stays_within_its_tenant() -> Result<()> {
    let knowledge = stocked(guarded())?;
    assert!(!knowledge.remove("pay")?);
    assert!(knowledge.remove(Key::new("acme", "faq"))?);
    assert_eq!(knowledge.list("acme")?, [Key::new("acme", "pay")]);
    assert_eq!(knowledge.list("globex")?, [Key::new("globex", "faq")]);
    Ok(())
}

#[test]
fn an_index_that_ignores_the_filter_leaks_nothing() -> Result<()> {
    let index = Canned {
        by_keywords: Some(&[("secret", 1.0)]),
        ..Canned::default()
    };
    let knowledge = Knowledge::builder(index).build()?;
    let filters = [Filter::tenant("acme"), Filter::new().with_value("a", "b")];
    let results = filters.map(|filter| knowledge.search("key", &filter));
    assert_snapshot!(errors(results), @r"
    Retrieval: the index gave a passage that the filter does not admit
    Retrieval: the index gave a passage that the filter does not admit
    ");
    Ok(())
}
