//! A scalar among other words is read only where the reply's shape marks it as the answer.

use bespeak::Describe;
use bespeak::output::{read, read_as};
use bespeak::schema::JsonSchema;
use proptest::prelude::*;
use proptest::sample::select;
use serde::Deserialize;
use serde_json::json;

use crate::reading::{reads, refuses};

#[derive(Clone, Copy, Debug, Deserialize, Describe, PartialEq)]
enum Urgency {
    Low,
    Medium,
    High,
}

#[derive(Debug, Deserialize, Describe, PartialEq)]
enum Choice {
    A,
    B,
    C,
}

#[test]
fn a_marked_number_is_read() {
    reads(
        36,
        &[
            "6 × 6 = 36",
            "First 4 + 2 = 6, and 6 × 6 = 36.\n\nFinal answer: 36",
            "Each side is 6.\nThe area is 6 × 6.\n\n36",
            "36\n\nA side is 6, and 6 × 6 = 36.",
            "The side is 6. So the area is 36.",
            "With 6 rows of 6, she planted **36** trees.",
            "It follows that $A = \\boxed{36}$.",
            "<answer>36</answer>",
            "<working>Not 12, but 6 rows of 6.</working>\n36",
            "### Answer\n36\n\nI squared the side.",
            "Sorry for the confusion. The answer is 36.",
            "Sure! There are 36 tiles on the floor.",
            "The square of 6 is 36.",
            "I think it's 36.",
            "The total is 36. Let me know if you need more.",
            "Subtotal: 30\nTotal: 36",
            "Here it is:\n```\n36\n```",
            "36 km",
            "36<|im_end|>",
            "36 (six rows of six)",
            "Es sind 36 Fliesen.",
            "La réponse est 36.",
            "答えは36です。",
            "一共有36个。",
            "Ответ: 36",
            "３６",
            "The total comes to 36.",
            "I count 36 words.",
            "I would say 36",
            "一共有36个苹果。",
        ],
    );
    reads(-45.2, &["-€45.20", "$-45.20", "The balance is −$45.20."]);
    reads(1932, &["The bridge was opened in 1932."]);
    reads(1250.0, &["It costs $1,250.", "Total: 1,250"]);
}

#[test]
fn a_number_that_is_only_mentioned_is_refused() {
    refuses::<i64>(&[
        "The survey of 2021 leaves that out.",
        "See section 4.",
        "Send me page 12.",
        "W raporcie z 2021 roku brak danych.",
        "The year is 2021. No count is given.",
        "The figure comes from the **2021** survey. It has no total.",
        "Ann has 3 and Bob has 5.",
        "The price was 20. Then it doubled.",
        "People say it is 7.",
        "Is it 7?",
        "Error: 404",
        "Step 1: 48\nNow add the rest.",
        "It could be one of these:\n3\n4",
        "I cannot work it out.\n\n0",
        "The answer is 12. Actually, make that thirteen.",
        "Die Antwort ist 12. Ach, es sind 13.",
        "Total: 40\nAnswer: unknown",
        "42\n\nOr maybe 43.",
        "Answer: 12\nThat is not right, it is 13.",
        "Answer: 12\nOn second thought it's thirteen.",
        "I have 2 questions.",
        "My knowledge cutoff is 2023.",
        "HTTP status: 500",
        "\\boxed{36",
        "<answer>36",
        "It is 9.\n\nSource:\n[2]",
        "I was trained in 2023.",
        "The data was last updated in 2023.",
        "It was not built in 1932.",
        "It was built in 1932 or 1933.",
        "It was begun in 1923 and was opened in 1932.",
        "It was opened in 1932. Its length is missing.",
        "It was founded in 1200 BC.",
        "It was built in the 1930s.",
        "Perhaps it was built in 1932.",
        "My data was collected in 2021.",
        "It was mentioned in 4.",
        "When it comes to 2023, data is scarce.",
        "It never comes to 36.",
        "It comes to 36 million.",
        "It comes to about 30 to 36.",
        "I count 3 cats and 4 dogs.",
        "I count at least 36.",
        "I would say 36 or so.",
        "I would not say 36.",
        "I would say 36 is wrong.",
        "I would say 36 is too many.",
        "Some would say 36.",
        "It has no price, so 0.",
        "有3个半小时。",
        "有36个以上。",
        "有3个亿。",
        "有36个苹果吗",
        "没有36个苹果。",
        "有3个苹果和4个梨。",
        "有3个问题需要确认。",
    ]);
}

#[test]
fn nothing_that_could_change_a_number_is_left_over() {
    refuses::<f64>(&[
        "3 juta",
        "2 тыс.",
        "It is 4 billion.",
        "Es sind 4 Milliarden.",
        "Answer: 5 (in thousands)",
        "It is 7 below zero.",
        "It is 5 and a half.",
        "It takes 2 hours and 20 minutes.",
        "Answer: 10 or more",
        "Over **100** people came.",
        "max. 100",
        "meno 5",
        "- 5",
        "(45.20)",
        "≥ 5",
        "10 to 12",
        "10 - 12",
        "20以上",
        "The area is $4\\pi$.",
        "\\boxed{\\frac{1}{2}}",
        "Wert: 2,718",
        "Es kostet 1.200 €.",
        "€1.200",
        "Probability: 1/10",
    ]);
    refuses::<i32>(&["52.000", "Answer: 12/10", "3/5"]);
}

#[test]
fn a_rating_is_read_on_the_scale_that_was_asked_for() {
    reads(4, &["Rating: 4/5", "I would give it a 4 out of 10."]);
    let stars = JsonSchema::try_from(&json!({ "type": "integer", "maximum": 5 })).unwrap();
    assert_eq!(read_as::<u8>(&stars, "4/5").unwrap(), 4);
    assert!(read_as::<u8>(&stars, "Rating: 4/10").is_err());
}

#[test]
fn a_leading_yes_or_no_is_a_boolean() {
    reads(
        true,
        &[
            "Yes. It makes false promises.",
            "Yes, it does not match.",
            "**Yes** - the dates agree.",
            "Ja, das stimmt.",
            "是的。",
            "Да",
            "The review is kind, so true.",
            "I would say true",
            "The claim is true. Nobody has shown otherwise.",
            "It might look false at first.\n\nAnswer: yes",
        ],
    );
    reads(false, &["No, that is not true.", "Nein.", "Verdict: False"]);
    refuses::<bool>(&[
        "Yes and no.",
        "Yes, but only on Sundays.",
        "Yes, if it rains.",
        "Yes, it is false.",
        "No idea.",
        "No way to tell.",
        "No sé.",
        "Half true.",
        "I cannot tell, so false.",
        "It may be kind, so true.",
        "It is kind, so true?",
        "It is not so true.",
        "It is kind, so true or false.",
        "It is kind, so true. It is rude, so false.",
        "I would say true if it rained.",
        "I wouldn't say true.",
        "I would say no such thing.",
        "True ❌",
        "Ei ole true.",
        "Some think it is true. They are mistaken.",
        "It has a true ring to it.",
        "The flag was {\"result\": false}, so the check failed.",
    ]);
}

#[test]
fn a_variant_must_be_given_and_not_just_named() {
    reads(
        Urgency::High,
        &[
            "Urgency: High\nReason: stock is low in two shops.",
            "Reason: stock is low in two shops.\nUrgency: High",
            "High - a low battery shuts it down",
            "This is a high priority.",
            "I would classify this as high.",
            "Though the cost is low for now, I'd go with **High**.",
            "<urgency>high</urgency>",
            "High priority",
            "High 😟",
            "The ticket seems high.",
        ],
    );
    refuses::<Urgency>(&[
        "High: no",
        "High (unlikely)",
        "Low: 0.1\nHigh: 0.9",
        "Medium to High",
        "Medium/High",
        "Low, Urgent",
        "Critical. The cost is high.",
        "Urgency: Critical\nConfidence: High",
        "It is anything but low.",
        "Nie jest high.",
        "Tags:\n- Critical\n- High",
        "There are high walls.",
        "Excluded: High",
        "High 👎",
        "High 🙄",
        "Low 😊 High 😟",
        "High priority: no",
        "High priority?",
        "High walls",
        "Critical. High score.",
        "It hardly seems high.",
        "This hardly seems high.",
        "Nothing seems high.",
        "The ticket seems high. It is a prank.",
        "It looks high, yet it is a prank.",
        "It only sounds high.",
        "High: quite doubtful",
        "The cost is low. The danger is grave.",
    ]);
    reads(
        Choice::B,
        &[
            "B) Lyon",
            "**B**",
            "The answer is B because a river runs through it.",
            "Option B is correct.",
            "A is too far north.\n\nAnswer: (B)",
        ],
    );
    refuses::<Choice>(&["A city in France.", "A. Paris\nB. Lyon", "(A) is wrong."]);
}

#[test]
fn a_time_keeps_its_half_of_the_day() {
    let as_format = |format: &str, text: &str| {
        let schema = JsonSchema::try_from(&json!({ "type": "string", "format": format })).unwrap();
        read_as::<String>(&schema, text).ok()
    };
    let cases = [
        ("partial-time", "4:15 in the afternoon", Some("16:15:00")),
        ("partial-time", "4:15\u{202f}PM", Some("16:15:00")),
        ("partial-time", "We meet at 10:30.", Some("10:30:00")),
        ("partial-time", "This evening at 7:30.", None),
        ("partial-time", "Abends um 7:30.", None),
        ("partial-time", "7:30 wieczorem", None),
        ("partial-time", "7:30 (PM)", None),
        ("partial-time", "9:00-10:00", None),
        ("date-time", "2025-01-02 09:00-10:00", None),
        (
            "date-time",
            "2025-01-02T09:00-10:00",
            Some("2025-01-02T09:00:00-10:00"),
        ),
        ("date", "Two days before 2025-01-02.", None),
        (
            "date",
            "It was sent on 2025-01-02 and came a week later.",
            None,
        ),
    ];
    for (format, text, expected) in cases {
        assert_eq!(as_format(format, text).as_deref(), expected, "{text}");
    }
}

/// Ways to give `@` as the answer.
const ANSWERS: &[&str] = &[
    "@",
    "**@**",
    "Answer: @",
    "The answer is @.",
    "So the result is @.",
    "\\boxed{@}",
    "<answer>@</answer>",
    "{\"value\": \"@\"}",
];

/// Ways to name `@` without giving it as the answer.
const RIVALS: &[&str] = &[
    "",
    "It is not @.",
    "One might guess @ at first.",
    "Some say it is @.",
    "A wrong answer is @.",
    "Last year it was @, but things change.",
    "Example: @",
    "Confidence: @",
    "Previous: @",
    "Compare with **@** elsewhere.",
    "Is it @?",
    "If it rained, the answer would be @.",
    "Es ist nicht @.",
    "Nie jest to @.",
    "答案不是@。",
    "(see @)",
    "[@]",
];

fn dressed(answer: &str, rival: &str) -> impl Strategy<Value = String> + use<> {
    let (answer, rival) = (answer.to_owned(), rival.to_owned());
    let gaps = select(&["\n", "\n\n"][..]);
    (select(RIVALS), select(ANSWERS), select(RIVALS), gaps).prop_map(
        move |(before, given, after, gap)| {
            let [before, after] = [before, after].map(|text| text.replace('@', &rival));
            [before, given.replace('@', &answer), after].join(gap)
        },
    )
}

proptest! {
    #![proptest_config(crate::support::seeded(2000))]

    #[test]
    fn a_number_among_rivals_is_read_or_refused(
        (answer, text) in (-999..9999_i32, 1..500_i32).prop_flat_map(|(answer, offset)| {
            (Just(answer), dressed(&answer.to_string(), &(answer + offset).to_string()))
        })
    ) {
        prop_assert_eq!(read::<i32>(&text).unwrap_or(answer), answer);
    }

    #[test]
    fn a_word_among_rivals_is_read_or_refused(
        urgency in dressed("High", "Low"),
        truth in dressed("false", "true"),
    ) {
        prop_assert_eq!(read(&urgency).unwrap_or(Urgency::High), Urgency::High);
        prop_assert!(!read::<bool>(&truth).unwrap_or(false));
    }
}

/// Without this, a reader that refused everything would pass the properties.
#[test]
fn each_way_to_give_an_answer_is_read_beside_a_denied_rival() {
    for given in ANSWERS {
        let text = format!("It is not 8.\n\n{}", given.replace('@', "7"));
        reads(7, &[&text]);
    }
}

#[test]
fn what_is_taken_back_declined_or_left_open_is_refused() {
    refuses::<u32>(&[
        "The answer is 12.\n\nEdit: that was the wrong row.",
        "12\nDisregard this, I misread the table.",
    ]);
    refuses::<Vec<String>>(&[r#"You asked for ["tea"] but I cannot see the menu."#]);
    reads(
        vec!["tea".to_owned()],
        &[r#"Sorry for the wait. The list is ["tea"] as asked."#],
    );
    refuses::<Option<String>>(&["```json\n\"Harbour Cli", "```\nHarbour Cli"]);
    reads(
        Some("Harbour Clinic".to_owned()),
        &["```json\n\"Harbour Clinic\"\n```"],
    );
}

#[test]
fn an_opinion_may_run_into_a_character_of_several_bytes() {
    refuses::<u32>(&["I would say‘", "I'd say…"]);
}
