//! Makes a module of each page, so that a new page is tested without being listed.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=../../docs");
    let mut pages = vec![PathBuf::from("../../README.md")];
    for entry in fs::read_dir("../../docs")? {
        pages.push(entry?.path());
    }

    let mut modules = String::new();
    for page in pages {
        let name = page.file_stem().unwrap_or_default().to_string_lossy();
        let name = name.to_lowercase().replace('-', "_");
        let path = page.canonicalize()?;
        modules += &format!("#[doc = include_str!({path:?})]\nmod {name} {{}}\n");
    }
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out).join("pages.rs"), modules)?;
    fs::write(Path::new(&out).join("tutorial.rs"), tutorial()?)
}

/// The file that the tutorial's reader ends up with: its last program, and the test that follows it.
fn tutorial() -> io::Result<String> {
    let page = fs::read_to_string("../../docs/tutorial.md")?;
    let blocks: Vec<&str> = page
        .split("```")
        .filter_map(|block| Some(block.strip_prefix("rust")?.split_once('\n')?.1))
        .collect();
    Ok(blocks[blocks.len() - 2..].concat())
}
