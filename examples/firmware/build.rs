fn main() {
    println!("cargo::rustc-link-search={}", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::rustc-link-arg-bin=thermostat=--defsym=FLASH_LENGTH=512K");
    println!("cargo::rustc-link-arg=-Tlink.x");
    for firmware in ["greenhouse", "thermostat"] {
        // Merges identical functions.
        println!("cargo::rustc-link-arg-bin={firmware}=--icf=all");
        // Merges texts that end alike.
        println!("cargo::rustc-link-arg-bin={firmware}=-O2");
    }
    println!("cargo::rerun-if-changed=memory.x");
}
