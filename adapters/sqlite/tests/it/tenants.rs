//! Each tenant has terms of its own, which are weighed against the whole file, and kana have one width.

use bespeak_knowledge::index::Method;
use bespeak_knowledge::{Document, Filter, Key, Knowledge};
use store_tests::{Place, knowledge};

use crate::File;
use crate::index::{VERSION_1, found, holding};

pub(crate) const VERSION_2: &[u8] = include_bytes!("../fixtures/passages-v2.db");
const VERSION_3: &[u8] = include_bytes!("../fixtures/passages-v3.db");

fn scored(knowledge: &Knowledge, question: &str, filter: &Filter) -> Vec<String> {
    let hits = knowledge.search(question, filter).unwrap();
    let hits = hits
        .iter()
        .map(|hit| format!("{} {:.5}", hit.text(), hit.score()));
    hits.collect()
}

fn version(file: &File) -> i64 {
    let select = "SELECT version FROM bespeak_formats";
    file.sql().query_row(select, [], |row| row.get(0)).unwrap()
}

#[test]
fn opens_every_version_as_version_3() {
    for bytes in [VERSION_1, VERSION_2, VERSION_3] {
        let file = File::holding(bytes);
        let keywords = file.searching_by(Method::Keywords);
        assert_eq!(version(&file), 3);
        let acme = Filter::tenant("acme");
        assert_eq!(
            scored(&keywords, "red wallets", &acme),
            ["A red wallet. 1.13084"]
        );
        assert_eq!(
            found(&keywords, "red wallets"),
            ["Two red umbrellas from the Café."]
        );
        knowledge::check(|| file.index());
        assert!(keywords.remove(Key::new("acme", "safe.md")).unwrap());
        assert!(scored(&keywords, "wallet", &acme).is_empty());
    }
}

#[test]
fn upgrading_widens_the_kana_that_were_stored() {
    let file = File::holding(VERSION_1);
    let as_version_1_stored_it = "
        INSERT INTO bespeak_passages SELECT 9, document, 3, 'ｶﾒﾗ' FROM bespeak_documents WHERE tenant = '';
        INSERT INTO bespeak_terms (rowid, terms) VALUES (9, 'ｶﾒ ﾒﾗ ｶ ﾒ ﾗ')";
    file.sql().execute_batch(as_version_1_stored_it).unwrap();
    let keywords = file.searching_by(Method::Keywords);
    for question in ["カメラ", "ｶﾒﾗ"] {
        assert_eq!(found(&keywords, question), ["ｶﾒﾗ"]);
    }
}

#[test]
fn a_failed_upgrade_leaves_version_1() {
    let file = File::holding(VERSION_1);
    let fail =
        "CREATE TRIGGER fail BEFORE INSERT ON bespeak_formats BEGIN SELECT raise(ABORT, 'no'); END";
    file.sql().execute_batch(fail).unwrap();
    assert!(bespeak_sqlite::SqliteIndex::open(file.path()).is_err());
    assert_eq!(version(&file), 1);

    file.sql().execute_batch("DROP TRIGGER fail").unwrap();
    let keywords = file.searching_by(Method::Keywords);
    assert_eq!(
        scored(&keywords, "wallet", &Filter::tenant("acme")).len(),
        1
    );
}

#[test]
fn kana_match_in_either_width() {
    let spellings = ["バッグ", "ﾊﾞｯｸﾞ", "ハ\u{3099}ック\u{3099}"];
    for stored in spellings {
        let passage = format!("黒い{stored}です");
        let knowledge = holding(&[&passage, "ハンカチ"]);
        for question in spellings {
            assert_eq!(found(&knowledge, question), [passage.as_str()]);
        }
    }
}

#[test]
fn without_tenants_the_scores_are_those_of_fts5() {
    let file = File::create();
    let knowledge = Knowledge::builder(file.index()).build().unwrap();
    let passages = [
        "red red red hat",
        "a red scarf of fine wool",
        "hat",
        "b",
        "c",
        "d d",
    ];
    knowledge
        .add(&Document::from_passages("a", passages))
        .unwrap();

    let sql = file.sql();
    let select = "SELECT format('%s %.5f', text, -rank) FROM bespeak_terms('red OR hat')
                  JOIN bespeak_passages ON passage = bespeak_terms.rowid ORDER BY rank";
    let mut select = sql.prepare(select).unwrap();
    let rows = select.query_map([], |row| row.get(0)).unwrap();
    let wanted: Vec<String> = rows.map(Result::unwrap).collect();
    assert_eq!(wanted.len(), 3);
    assert_eq!(scored(&knowledge, "red hat", &Filter::new()), wanted);
}

#[test]
fn a_small_tenants_word_is_weighed_against_the_whole_file() {
    let index = File::create();
    let knowledge = Knowledge::builder(index.index()).min_keyword_score(1.0);
    let knowledge = knowledge.build().unwrap();
    let add = |tenant, texts: [&str; 2]| {
        let document = Document::from_passages("a", texts).with_tenant(tenant);
        knowledge.add(&document).unwrap();
    };
    add("acme", ["Refunds take five days.", "Shipping is free."]);
    for tenant in ["b", "c", "d"] {
        add(tenant, ["We open at nine.", "Parking is behind the shop."]);
    }
    assert_eq!(
        scored(&knowledge, "refunds", &Filter::tenant("acme")),
        ["Refunds take five days. 1.64912"]
    );
}

/// Without tenants the scores are FTS5's own, as they were for all tenants in version 1.
#[test]
fn tenants_change_no_score() {
    let texts = [
        "I use the umbrella as a hat",
        "It is the hat that is used by us",
        "The Café has umbrellas, umbrellas!",
        "one glove, as agreed",
        "the key 黒いバッグ",
        "the yellow ties aतed aⒶb",
        "nothing else",
    ];
    let (together, apart) = (File::create(), File::create());
    let [together, apart] = [&together, &apart].map(|file| {
        Knowledge::builder(file.index())
            .max_passages(9)
            .build()
            .unwrap()
    });
    let tenants = ["a", "b", "c"];
    for (text, tenant) in texts.into_iter().zip(tenants.into_iter().cycle()) {
        let document = Document::from_passages(text, [text]);
        let labelled = document.clone().with_metadata("of", tenant);
        together.add(&labelled).unwrap();
        // What was replaced or removed counts no longer.
        for id in [text, "gone"] {
            let draft = Document::from_passages(id, ["umbrella keys", "a cafe"]);
            apart.add(&draft.with_tenant(tenant)).unwrap();
        }
        apart.remove(Key::new(tenant, "gone")).unwrap();
        apart.add(&document.with_tenant(tenant)).unwrap();
    }
    for question in texts {
        for (one, other) in [("a", "a"), ("b", "c")] {
            assert_eq!(
                scored(&apart, question, &Filter::tenant(one).or_tenant(other)),
                scored(
                    &together,
                    question,
                    &Filter::new().with_any_of("of", [one, other])
                ),
                "{question}"
            );
        }
    }
    assert!(scored(&apart, "umbrella", &Filter::tenant("nobody")).is_empty());
}

#[test]
fn a_tenant_that_gets_a_departed_ones_number_finds_nothing_of_it() {
    let knowledge = holding(&["x"]);
    let note = |tenant, text| Document::from_passages("a", [text]).with_tenant(tenant);
    knowledge.add(&note("old", "secret plan")).unwrap();
    knowledge.remove(Key::new("old", "a")).unwrap();
    knowledge.add(&note("new", "open plan")).unwrap();
    assert!(scored(&knowledge, "secret", &Filter::tenant("new")).is_empty());
    assert_eq!(scored(&knowledge, "plan", &Filter::tenant("new")).len(), 1);
}
