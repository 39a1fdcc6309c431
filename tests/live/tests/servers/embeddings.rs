use bespeak::ErrorKind;
use bespeak::retrieval::{Purpose, embed};
use bespeak_ureq::{Client, Provider};

pub(crate) fn check(provider: Provider, refuses_long_texts: bool) {
    let model = Client::new().embedder_of(provider, "minilm").unwrap();
    let model = model.with_batch_size(2);
    let passages = ["The train is late.", "Soup needs salt.", "My dog barks."];
    let questions = ["railway delays", "cooking", "pets"];
    let passages = embed(&model, Purpose::Document, &passages).unwrap();
    let questions = embed(&model, Purpose::Query, &questions).unwrap();

    for (index, question) in questions.iter().enumerate() {
        assert_eq!(question.len(), 384);
        let score = |at: &usize| {
            question
                .iter()
                .zip(&passages[*at])
                .map(|(a, b)| a * b)
                .sum()
        };
        let nearest = (0..passages.len()).max_by(|a, b| f32::total_cmp(&score(a), &score(b)));
        assert_eq!(nearest, Some(index));
    }

    if refuses_long_texts {
        let error = embed(&model, Purpose::Document, &[&"word ".repeat(3000)]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::ContextTooLong, "{error}");
    }
}
