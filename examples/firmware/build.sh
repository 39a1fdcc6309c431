# Builds the firmware of each row. Source it, and call `build`.

TARGET=thumbv7em-none-eabihf
TERSE="'--cfg', 'bespeak_terse_errors'"
ROWS=(house house-terse house-full house-full-terse greenhouse greenhouse-mcp)

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(cd "$here/../.." && pwd)
source "$root/tests/bare-metal/targets.sh"
need_targets $TARGET

cd "$root"
export CARGO_TARGET_DIR=$(mkdir -p "${CARGO_TARGET_DIR:=target}" && cd "$CARGO_TARGET_DIR" && pwd)/bare-metal
cd "$here"

# build ROW: leaves the firmware at $elf. `-terse` after any row builds it with terse errors.
build() {
    local file arguments flags=
    case ${1%-terse} in
    house) file=house arguments=(--bin house) ;;
    house-full) file=house arguments=(--bin house --features full) ;;
    greenhouse) file=greenhouse arguments=(--bin greenhouse --features own-vectors) flags=$TERSE ;;
    greenhouse-mcp) file=greenhouse_mcp arguments=(--bin greenhouse_mcp --features mcp) ;;
    net-small) file=thermostat arguments=(--bin thermostat --features net) flags=$TERSE ;;
    net-p256) file=thermostat arguments=(--bin thermostat --features dhcp) ;;
    net-p384) file=thermostat arguments=(--bin thermostat --features dhcp,bespeak-embedded/tls-p384) ;;
    net-rsa) file=thermostat arguments=(--bin thermostat --features dhcp,bespeak-embedded/tls-rsa) ;;
    net-all) file=thermostat arguments=(--bin thermostat --features dhcp,bespeak-embedded/tls-p384,bespeak-embedded/tls-rsa) ;;
    depth | errors) file=examples/${1%-terse} arguments=(--example "${1%-terse}") ;;
    *) fail "The rows are: ${ROWS[*]}" ;;
    esac
    [[ $1 != *-terse ]] || flags=$TERSE
    cargo build --quiet --locked --release --target $TARGET "${arguments[@]}" \
        --config "target.$TARGET.rustflags=[$flags]"
    elf=$CARGO_TARGET_DIR/$1.elf
    cp "$CARGO_TARGET_DIR/$TARGET/release/$file" "$elf"
}
