//! Prints how many times as long as serde_json it takes to read clean JSON into a struct.

use std::hint::black_box;
use std::time::Instant;

use bespeak::Describe;
use serde::Deserialize;

#[derive(Debug, PartialEq, Deserialize, Describe)]
struct Order {
    id: u64,
    customer: String,
    note: Option<String>,
    urgent: bool,
    delivery: Delivery,
    items: Vec<Item>,
}

#[derive(Debug, PartialEq, Deserialize, Describe)]
enum Delivery {
    Courier,
    Post,
}

#[derive(Debug, PartialEq, Deserialize, Describe)]
struct Item {
    name: String,
    count: u32,
    price: f64,
}

const ORDER: &str = r#"{
  "id": 48213,
  "customer": "Ada Lindqvist",
  "note": "Ring twice, and leave it with the \"concierge\" if nobody answers.",
  "urgent": true,
  "delivery": "Courier",
  "items": [
    {"name": "Umbrella, dark green", "count": 1, "price": 24.5},
    {"name": "Woollen gloves", "count": 2, "price": 17.95},
    {"name": "Pocket timetable", "count": 12, "price": 3.0}
  ]
}"#;

fn main() {
    let ours = || bespeak::output::read::<Order>(black_box(ORDER)).unwrap();
    let theirs = || serde_json::from_str::<Order>(black_box(ORDER)).unwrap();
    assert_eq!(ours(), theirs());

    // Few batches this short are interrupted, and the median ignores those that are.
    let mut ratios: Vec<_> = (0..1001).map(|_| time(ours) / time(theirs)).collect();
    ratios.sort_by(f64::total_cmp);
    println!("{:.3}", ratios[ratios.len() / 2]);
}

fn time(read: impl Fn() -> Order) -> f64 {
    let start = Instant::now();
    for _ in 0..100 {
        black_box(read());
    }
    start.elapsed().as_secs_f64()
}
