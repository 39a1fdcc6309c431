use bespeak_knowledge::index::Method;
use bespeak_knowledge::{Document, Filter, Knowledge, testing};
use bespeak_sqlite::SqliteIndex;
use insta::assert_snapshot;
use store_tests::knowledge::{self, COLOURS};
use store_tests::{Place, fixture};

use crate::File;

pub(crate) const VERSION_1: &[u8] = include_bytes!("../fixtures/passages-v1.db");

impl File {
    pub(crate) fn index(&self) -> SqliteIndex {
        SqliteIndex::open(self.path()).unwrap()
    }

    pub(crate) fn searching_by(&self, method: Method) -> Knowledge {
        let builder = Knowledge::builder(self.index()).embedder(COLOURS);
        builder.search_by(method).build().unwrap()
    }
}

pub(crate) fn holding(passages: &[&str]) -> Knowledge {
    let index = SqliteIndex::open(":memory:").unwrap();
    let knowledge = Knowledge::builder(index).build().unwrap();
    let document = Document::from_passages("a", passages.iter().copied());
    knowledge.add(&document).unwrap();
    knowledge
}

pub(crate) fn found(knowledge: &Knowledge, question: &str) -> Vec<String> {
    let hits = knowledge.search(question, &Filter::new()).unwrap();
    hits.iter().map(|hit| hit.text().into()).collect()
}

#[test]
fn keeps_the_contract() {
    let mut files = Vec::new();
    testing::check_index(|| Ok(files.push_mut(File::create()).index())).unwrap();
}

#[test]
fn opens_version_1() {
    let file = File::holding(VERSION_1);
    let keywords = file.searching_by(Method::Keywords);
    for question in ["umbrella", "CAFE"] {
        assert_eq!(
            found(&keywords, question),
            ["Two red umbrellas from the Café."]
        );
    }
    for question in ["雨伞", "伞"] {
        assert_eq!(found(&keywords, question), ["有人捡到一把黑色雨伞"]);
    }
    knowledge::check(|| file.index());
    assert!(found(&keywords, "umbrella").is_empty());
}

#[test]
fn shares_a_file_with_a_store() {
    let file = File::create();
    fixture::write(&file.memory());
    knowledge::write(file.index());
    knowledge::check(|| file.index());
    fixture::check(&file.memory());
}

#[test]
fn finds_words_in_many_scripts() {
    let cases = [
        ("She was running late", "RUNS"),
        ("a résumé", "re\u{301}sume"),
        ("Потерян ЗОНТ", "зонт"),
        ("❤️scarf—wool", "gloves/scarf"),
        ("我的iPhone15丢了", "ｉＰｈｏｎｅ１５"),
        ("黑色雨伞。", "雨伞呢？"),
        ("今天下雨，伞在哪", "下雨"),
        ("駅でカメラを拾いました", "カメラ"),
        ("지갑을 잃어버렸어요", "지갑"),
        ("ฉันทำกระเป๋าหาย", "กระเป๋า"),
        ("मेरा चश्मा खो गया।", "गया"),
        ("فقدت مفتاح البيت", "مفتاح"),
    ];
    let knowledge = holding(&cases.map(|case| case.0));
    for (passage, question) in cases {
        assert_eq!(found(&knowledge, question), [passage], "{question}");
    }
}

#[test]
fn every_character_is_fit_for_a_question() {
    let knowledge = holding(&["umbrella", "scarf"]);
    let characters = ('\0'..'\u{3400}').chain('\u{fe00}'..'\u{10100}');
    let mut question: String = characters.flat_map(|c| [c, ' ']).collect();
    question += &"x".repeat(100_000);
    assert_eq!(found(&knowledge, &(question + " umbrella")), ["umbrella"]);
}

#[test]
fn a_long_question_scores_as_its_matching_words_do() {
    let knowledge = holding(&["apple zebra", "apple", "zebra", "b", "c", "d"]);
    let filler: String = (0..100).map(|n| format!("m{n} ")).collect();
    let scores = |question: &str| {
        let hits = knowledge.search(question, &Filter::new()).unwrap();
        hits.iter()
            .map(|hit| format!("{} {:.4}", hit.text(), hit.score()))
            .collect::<Vec<_>>()
    };
    assert_eq!(scores("apple zebra").len(), 3);
    assert_eq!(
        scores(&format!("apple {filler} zebra Apple")),
        scores("apple zebra")
    );
}

#[test]
fn a_word_that_most_passages_have_is_found_last() {
    let knowledge = holding(&["the hat", "the scarf", "an umbrella"]);
    assert_eq!(
        found(&knowledge, "the umbrella"),
        ["an umbrella", "the hat", "the scarf"]
    );
}

#[test]
fn replacing_a_document_leaves_scores_as_they_were() {
    let passages = ["red umbrella", "scarf", "hat", "glove"];
    let knowledge = holding(&passages);
    let search = || knowledge.search("umbrella", &Filter::new()).unwrap();
    let before = search();
    for _ in 0..5 {
        knowledge
            .add(&Document::from_passages("a", passages))
            .unwrap();
    }
    assert_eq!(search(), before);
}

#[test]
fn removing_leaves_no_rows() {
    let file = File::holding(VERSION_1);
    assert!(
        file.searching_by(Method::Vectors)
            .remove("shelf.md")
            .unwrap()
    );
    for table in ["documents", "passages", "vectors", "terms", "tenants"] {
        let select = format!("SELECT count(*) FROM bespeak_{table}");
        assert_eq!(
            file.sql().query_row(&select, [], |row| row.get(0)),
            Ok(1),
            "{table}"
        );
    }
}

#[test]
fn damage_and_newer_formats_are_errors() {
    let errors = [
        "UPDATE bespeak_vectors SET vector = x'0000'",
        "UPDATE bespeak_documents SET metadata = '[]'",
        "UPDATE bespeak_formats SET version = 4",
    ]
    .map(|sql| {
        let file = File::holding(VERSION_1);
        let knowledge = file.searching_by(Method::Vectors);
        file.sql().execute_batch(sql).unwrap();
        file.error(knowledge.search("red", &Filter::new()))
    });
    assert_snapshot!(errors.join("\n"), @r"
    Retrieval: desk.db: the vector of passage 1 is damaged
    Retrieval: desk.db: a document's metadata is damaged: invalid type: sequence, expected a map at line 1 column 0
    Retrieval: desk.db: its passages have format version 4, and this bespeak-sqlite reads version 3
    ");
}
