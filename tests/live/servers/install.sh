# Finds or installs llama.cpp and Ollama, and prepares their models. Sourced by `with`.

LLAMA_CPP='llama.cpp=9222=cpu*'
OLLAMA='ollama=0.24.0=cpu*'
HUB=${HF_ENDPOINT:-https://huggingface.co}
CHAT_MODEL=${LIVE_CHAT_MODEL:-HuggingFaceTB/SmolLM2-360M-Instruct}
EMBEDDING_MODEL=sentence-transformers/all-MiniLM-L6-v2

# find_or_install PROGRAM PACKAGE: prints the program's path.
find_or_install() {
    local program=$1 package=$2
    local prefix=$tools/${package%%=*}
    command -v "$program" && return
    if [ ! -x "$prefix/bin/$program" ]; then
        command -v micromamba >/dev/null ||
            fail "$program is not on PATH. Install llama.cpp and Ollama, or install micromamba" \
                "and this script will get both from conda-forge."
        say "installing $package in $prefix"
        micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$package" >&2 ||
            fail "micromamba could not install $package"
    fi
    echo "$prefix/bin/$program"
}

# download REPOSITORY FILE...: fills $work/REPOSITORY, or ends the run if the hub refuses.
download() {
    local repository=$1 file status
    shift
    say "downloading $repository"
    for file; do
        status=$(curl --silent --show-error --location --retry 3 --create-dirs \
            --output "$work/$repository/$file" --write-out '%{http_code}' \
            "$HUB/$repository/resolve/main/$file")
        case $status in
        200) ;;
        401 | 403 | 404)
            say "SKIPPED: the hub refused $repository ($status for $file)."
            say "SKIPPED: NOTHING was tested against llama-server or Ollama."
            exit 0
            ;;
        *) fail "the hub answered $status for $repository/$file" ;;
        esac
    done
}

# convert REPOSITORY FILE...: has Ollama turn safetensors into GGUF, and prints the file's path.
# It goes through the API, since `ollama create` leaves out files in folders.
convert() {
    local repository=$1 file digest listing=() name=converted-${1##*/}
    shift
    for file; do
        digest=sha256:$(sha256 "$work/$repository/$file")
        ollama_api "blobs/$digest" --upload-file "$work/$repository/$file" || return
        listing+=("\"$file\": \"$digest\"")
    done
    local IFS=,
    ollama_api create --data "{\"model\": \"$name\", \"files\": {${listing[*]}}, \"stream\": false}" ||
        return
    "$ollama" show --modelfile "$name" | awk '$1 == "FROM" { print substr($0, 6) }'
}

sha256() {
    if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$1" | cut -c1-64
}

ollama_api() {
    curl --silent --show-error --fail-with-body --noproxy '*' --request POST \
        "$OLLAMA_HOST/api/$1" "${@:2}" >>"$work/ollama-api.log"
}

# Leaves the two models in the files $smol and $minilm. Ollama must be running.
prepare_models() {
    local common=(config.json model.safetensors special_tokens_map.json tokenizer.json
        tokenizer_config.json)
    local files gguf quantize
    mkdir -p "$models"
    smol=$models/${CHAT_MODEL##*/}.gguf minilm=$models/minilm.gguf

    if [ ! -f "$smol" ]; then
        quantize=$(find_or_install llama-quantize "$LLAMA_CPP")
        files=("${common[@]}" generation_config.json)
        download "$CHAT_MODEL" "${files[@]}"
        gguf=$(convert "$CHAT_MODEL" "${files[@]}")
        # Ollama does not recognise this tokenizer, and llama.cpp would split numbers wrongly.
        "$quantize" --override-kv tokenizer.ggml.pre=str:smollm "$gguf" "$models/smol.part" Q8_0 \
            >"$work/quantize.log" 2>&1
        mv "$models/smol.part" "$smol"
    fi

    if [ ! -f "$minilm" ]; then
        files=("${common[@]}" 1_Pooling/config.json modules.json sentence_bert_config.json vocab.txt)
        download "$EMBEDDING_MODEL" "${files[@]}"
        gguf=$(convert "$EMBEDDING_MODEL" "${files[@]}")
        cp "$gguf" "$models/minilm.part"
        mv "$models/minilm.part" "$minilm"
    fi
}
