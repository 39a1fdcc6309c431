//! The links between the pages.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag};

const README: &str = "../../README.md";

fn manual() -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir("../../docs").unwrap();
    entries.map(|entry| entry.unwrap().path())
}

fn local_links(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    Parser::new_ext(&text, Options::ENABLE_TABLES)
        .filter_map(|event| match event {
            Event::Start(Tag::Link { dest_url, .. }) => Some(dest_url.into_string()),
            _ => None,
        })
        .filter(|link| !link.contains("://"))
        .collect()
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let text = fs::read_to_string(page).unwrap();
    let mut headings = text.lines().filter(|line| line.starts_with('#'));
    headings.any(|heading| {
        let mut words = heading.to_lowercase();
        words.retain(|c| c.is_alphanumeric() || c == ' ' || c == '-');
        words.trim().replace(' ', "-") == anchor
    })
}

#[test]
fn every_link_leads_somewhere() {
    let mut broken = Vec::new();
    for page in manual().chain([README.into()]) {
        for link in local_links(&page) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = match file {
                "" => page.clone(),
                _ => page.with_file_name(file),
            };
            if !target.exists() || !(anchor.is_empty() || has_heading(&target, anchor)) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_lists_every_page() {
    let links = local_links(README.as_ref());
    for page in manual() {
        let link = format!("docs/{}", page.file_name().unwrap().display());
        assert!(links.contains(&link), "{link}");
    }
}
