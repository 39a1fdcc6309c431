# Makes cargo able to build for bare-metal targets. Source it, and call `need_targets`.

tools=${BESPEAK_TOOLS:-$HOME/.cache/bespeak}
mkdir -p "$tools"
tools=$(cd "$tools" && pwd)

fail() { echo "$*" >&2 && exit 1; }

has_core() { compgen -G "$1/libcore-*.rlib" >/dev/null; }

# need_targets TARGET...: takes each from rustup, or else compiles its core and alloc once.
need_targets() {
    local version sysroot target flags missing=()
    version=$(rustc --version | awk '{ print $2 }')
    sysroot=$tools/sysroot-$(rustc -vV | awk '/^commit-hash/ { print substr($2, 1, 12) }')
    for target; do
        has_core "$(rustc --print target-libdir --target "$target")" && continue
        if ! has_core "$sysroot/lib/rustlib/$target/lib"; then
            rustup target add "$target" 2>/dev/null && continue
            missing+=("$target")
        fi
        flags=CARGO_TARGET_$(echo "$target" | tr 'a-z-' 'A-Z_')_RUSTFLAGS
        export "$flags=--sysroot=$sysroot"
    done
    [ ${#missing[@]} -eq 0 ] || compile_sysroot "$version" "$sysroot" "${missing[@]}"
}

# compile_sysroot VERSION SYSROOT TARGET...
compile_sysroot() {
    local version=$1 sysroot=$2 library build target
    shift 2
    echo "rustup cannot add $*; compiling from source into $sysroot" >&2
    library=$(rustc --print sysroot)/lib/rustlib/src/rust/library
    if [ ! -d "$library" ]; then
        library=$tools/rust-src-$version/lib/rustlib/src/rust/library
        [ -d "$library" ] ||
            micromamba create --quiet --yes --prefix "$tools/rust-src-$version" \
                --channel conda-forge "rust-src=$version" >&2 ||
            fail "Run \`rustup target add $*\`, or install micromamba to fetch Rust's source."
    fi

    # The standard library uses unstable features, and link-time optimisation needs its bitcode.
    build=$(mktemp -d "$tools/sysroot-build.XXXXXX")
    RUSTC_BOOTSTRAP=1 RUSTFLAGS='-Z force-unstable-if-unmarked -C embed-bitcode=yes' \
        cargo build --quiet --release --locked --manifest-path "$library/alloc/Cargo.toml" \
        --features compiler-builtins-mem --target-dir "$build" "${@/#/--target=}"
    for target; do
        mkdir -p "$sysroot/lib/rustlib/$target"
        mv "$build/$target/release/deps" "$sysroot/lib/rustlib/$target/lib"
    done
    rm -rf "$build"
}
