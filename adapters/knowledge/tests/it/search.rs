use bespeak::Result;
use bespeak::retrieval::{Batch, Embedder, Purpose, Query};
use bespeak_knowledge::{Document, Filter, Knowledge, KnowledgeBuilder, MemoryIndex, Method};
use insta::assert_snapshot;

use crate::fakes::{Canned, Topics};
use crate::{by_vectors, errors, found, note};

const BOTH: Canned = Canned {
    by_vector: Some(&[("a", 0.9), ("b", 0.8), ("c", 0.2)]),
    by_keywords: Some(&[("d", 7.0), ("c", 5.0), ("b", 1.0)]),
};

fn hybrid() -> KnowledgeBuilder {
    Knowledge::builder(BOTH).embedder(Topics("topics"))
}

fn stocked(builder: KnowledgeBuilder) -> Result<Knowledge> {
    let knowledge = builder.build()?;
    let texts = ["wallet", "umbrella and wallet", "umbrella umbrella"];
    knowledge.add(&Document::from_passages("shelf.txt", texts))?;
    Ok(knowledge)
}

#[test]
fn a_retriever_gives_the_best_passages_with_their_sources() -> Result<()> {
    let knowledge = stocked(by_vectors().max_passages(2))?;
    let sources = Query::new("rain").run(&knowledge)?;
    let lines = sources.iter().map(|s| {
        let (source, score) = (s.source().unwrap(), s.score().unwrap());
        format!("{score:.2} {source}: {}", s.text())
    });
    assert_snapshot!(lines.collect::<Vec<_>>().join("\n"), @r"
    1.00 shelf.txt: umbrella umbrella
    0.71 shelf.txt: umbrella and wallet
    ");
    Ok(())
}

#[test]
fn the_minimum_score_leaves_weak_passages_out() -> Result<()> {
    let knowledge = stocked(by_vectors().min_score(0.8))?;
    assert_eq!(found(&knowledge, "rain"), ["umbrella umbrella"]);
    assert!(found(&knowledge, "door").is_empty());
    Ok(())
}

#[test]
fn a_question_with_nothing_in_it_finds_nothing() -> Result<()> {
    assert!(found(&hybrid().build()?, " \0\n").is_empty());
    assert!(found(&stocked(by_vectors())?, "off every topic").is_empty());
    Ok(())
}

#[test]
fn hybrid_search_sums_reciprocal_ranks() -> Result<()> {
    let hits = hybrid().build()?.search("key", &Filter::new())?;
    let scores: Vec<_> = hits.iter().map(|hit| (hit.text(), hit.score())).collect();
    let (first, second_and_third) = (1.0 / 61.0, 1.0 / 62.0 + 1.0 / 63.0);
    let wanted = [
        ("b", second_and_third),
        ("c", second_and_third),
        ("a", first),
        ("d", first),
    ];
    assert_eq!(scores, wanted);
    Ok(())
}

#[test]
fn fusion_looks_deeper_than_the_limit() -> Result<()> {
    assert_eq!(found(&hybrid().max_passages(1).build()?, "key"), ["b"]);
    Ok(())
}

#[test]
fn each_minimum_applies_to_its_own_ranking_before_fusion() -> Result<()> {
    let knowledge = hybrid().min_score(0.85).min_keyword_score(5.0).build()?;
    assert_eq!(found(&knowledge, "key"), ["a", "d", "c"]);
    Ok(())
}

#[test]
fn one_method_can_be_chosen() -> Result<()> {
    let by = |method| hybrid().search_by(method).build();
    assert_eq!(found(&by(Method::Vectors)?, "key"), ["a", "b", "c"]);
    assert_eq!(found(&by(Method::Keywords)?, "key"), ["d", "c", "b"]);
    let no_embedder = Knowledge::builder(BOTH).build()?;
    assert_eq!(found(&no_embedder, "key"), ["d", "c", "b"]);
    Ok(())
}

#[test]
fn long_vectors_of_any_scale_give_their_cosine() -> Result<()> {
    struct Asymmetric;

    impl Embedder for Asymmetric {
        fn name(&self) -> &str {
            "asymmetric"
        }

        fn embed(&self, batch: &mut Batch<'_>) -> Result<()> {
            batch.push(match batch.purpose() {
                Purpose::Query => [vec![0.0; 27], vec![1e-30; 9]].concat(),
                _ => vec![1e30; 36],
            });
            Ok(())
        }
    }

    let builder = Knowledge::builder(MemoryIndex::new()).embedder(Asymmetric);
    let knowledge = builder.build()?;
    knowledge.add(&note("a", "text"))?;
    let hits = knowledge.search("question", &Filter::new())?;
    assert_eq!(format!("{:.4}", hits[0].score()), "0.5000");
    Ok(())
}

#[test]
fn a_setting_that_cannot_work_fails_the_build() {
    let keywords_only = Canned {
        by_vector: None,
        ..BOTH
    };
    let builders = [
        Knowledge::builder(MemoryIndex::new()),
        Knowledge::builder(keywords_only).embedder(Topics("topics")),
        Knowledge::builder(BOTH).min_score(0.5),
        by_vectors().search_by(Method::Keywords),
        by_vectors().min_keyword_score(1.0),
        by_vectors().min_score(75.0),
        hybrid().min_keyword_score(f32::NAN),
        by_vectors().max_passages(0),
        by_vectors().passage_tokens(10).overlap_tokens(10),
    ];
    assert_snapshot!(errors(builders.map(KnowledgeBuilder::build)), @r"
    Config: searching by vectors needs an `embedder`
    Config: the index holds no vectors, so it cannot use an `embedder`
    Config: `min_score` is for a search by vectors; by keywords, use `min_keyword_score`
    Config: the index does not support the method given to `search_by`
    Config: `min_keyword_score` is for a search by keywords; by vectors, use `min_score`
    Config: `min_score` is a cosine, from -1 to 1
    Config: `min_keyword_score` must be a number
    Config: `max_passages` must be from 1 to 10,000
    Config: `passage_tokens` must be more than `overlap_tokens`
    ");
}
