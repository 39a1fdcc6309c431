# Installs the pinned peers under $peers, and puts them on PATH. Source it.

NODE_PEERS=(
    @modelcontextprotocol/conformance@0.2.0-alpha.12
    @modelcontextprotocol/server-everything@2026.8.31
    @modelcontextprotocol/server-filesystem@2026.8.31
)
PYTHON_PEERS=(mcp==2.4.1 mcp-server-git==2026.10.19 mcp-server-time==2026.10.19)

mkdir -p "${BESPEAK_TOOLS:-$HOME/.cache/bespeak}/mcp"
peers=$(cd "${BESPEAK_TOOLS:-$HOME/.cache/bespeak}/mcp" && pwd)
PATH=$peers/node/bin:$peers/npm/node_modules/.bin:$PATH

# The conformance suite needs Node 22.
if ! node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)' 2>/dev/null; then
    command -v micromamba >/dev/null || fail "Put Node 22 or later on PATH, or micromamba to install it with."
    micromamba create --quiet --yes --prefix "$peers/node" --channel conda-forge nodejs=22 >&2
    hash -r
fi

if [ "$(cat "$peers/pins" 2>/dev/null)" != "${NODE_PEERS[*]} ${PYTHON_PEERS[*]}" ]; then
    echo "installing the MCP peers in $peers" >&2
    npm install --silent --prefix "$peers/npm" --ignore-scripts --no-audit --no-fund --save-exact "${NODE_PEERS[@]}"
    python3 -m venv "$peers/python"
    "$peers/python/bin/pip" install --quiet --disable-pip-version-check "${PYTHON_PEERS[@]}"
    echo "${NODE_PEERS[*]} ${PYTHON_PEERS[*]}" >"$peers/pins"
fi
PATH=$PATH:$peers/python/bin
