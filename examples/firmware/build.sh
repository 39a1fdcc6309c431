# Builds the firmware of each row. Source it, and call `build`.

TARGET=thumbv7em-none-eabihf
ROWS=(house house-full greenhouse)

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(cd "$here/../.." && pwd)
source "$root/tests/bare-metal/targets.sh"
need_targets $TARGET

cd "$root"
export CARGO_TARGET_DIR=$(mkdir -p "${CARGO_TARGET_DIR:=target}" && cd "$CARGO_TARGET_DIR" && pwd)/bare-metal
cd "$here"

# build ROW: leaves the firmware at $elf.
build() {
    local file arguments
    case $1 in
    house) file=house arguments=(--bin house) ;;
    house-full) file=house arguments=(--bin house --features full) ;;
    greenhouse) file=greenhouse arguments=(--bin greenhouse --features own-vectors) ;;
    depth) file=examples/depth arguments=(--example depth) ;;
    *) fail "The rows are: ${ROWS[*]}" ;;
    esac
    cargo build --quiet --locked --release --target $TARGET "${arguments[@]}"
    elf=$CARGO_TARGET_DIR/$1.elf
    cp "$CARGO_TARGET_DIR/$TARGET/release/$file" "$elf"
}
