fn main() {
    println!("cargo::rustc-link-search={}", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::rustc-link-arg=-Tlink.x");
    // Merges identical functions.
    println!("cargo::rustc-link-arg-bin=greenhouse=--icf=all");
    // Merges texts that end alike.
    println!("cargo::rustc-link-arg-bin=greenhouse=-O2");
    println!("cargo::rerun-if-changed=memory.x");
}
