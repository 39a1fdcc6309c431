//! `bespeak-listing FILE.json` prints one line for each promise that a crate's API makes.

use std::error::Error;

/// No program can rely on a missing impl or on an unstable marker.
const NO_PROMISE: [&str; 4] = [
    " !core::",
    "::Freeze",
    "::UnsafeUnpin",
    "::StructuralPartialEq",
];

fn main() -> Result<(), Box<dyn Error>> {
    let json = std::env::args().nth(1).ok_or("name a rustdoc JSON file")?;
    let api = public_api::Builder::from_rustdoc_json(json)
        .omit_blanket_impls(true)
        .build()?;
    for item in api.items() {
        let line = item.to_string();
        if !NO_PROMISE.iter().any(|marker| line.contains(marker)) {
            println!("{line}");
        }
    }
    Ok(())
}
