# Each program's --help, man page and completion name the same options, and the values that the
# completion offers are ones that the program takes.
. "${SOURCE_DIR:-.}/tests/harness.bash"
. "$SOURCE_DIR/completion/gpucore.bash"

# offered PROGRAM WORD...: the completions of the last word.
offered() {
    COMP_WORDS=("$@")
    COMP_CWORD=$(($# - 1))
    _gpucore "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    [ ${#COMPREPLY[@]} = 0 ] || printf '%s\n' "${COMPREPLY[@]}"
}

# The options that head an item of a man page, in mdoc or man macros.
documented() {
    sed 's/\\f[BIRP]//g; s/\\-/-/g' "$SOURCE_DIR/man/$1.1" |
        awk '/^\.It / || tagged { print } { tagged = /^\.T[PQ]/ }' | sed 's/Fl  */-/g' |
        grep -oE -- '(^|[ "])--?[a-z][a-z0-9-]*' | tr -d ' "' | sort -u
}

for program in gen-trace sl-bench cdf-place pq-bench bench-plot; do
    $program --help | grep -oE '^  (-[a-z],|   ) --[a-z0-9-]+' | grep -oE -- '-[a-z0-9-]+' | sort >helped
    grep -qx -- --help helped || fail "$program --help lists no options"
    documented $program | diff helped - || fail "$program: --help (<) and the man page (>) differ"
    offered $program -- | sort | diff <(grep -- ^-- helped) - ||
        fail "$program: --help (<) and the completion (>) differ"
    while read -r option; do
        for value in $(offered $program "$option" ''); do
            $program "$option" "$value" --version >/dev/null || fail "$program $option $value"
            grep -qw -- "$value" "$SOURCE_DIR/man/$program.1" || fail "$program.1 lacks $value"
        done
    done <helped
done

expect_equal "$(offered gen-trace --dist l)" lognormal
expect_equal "$(offered gen-trace --type = f | xargs)" "f32 f64"
expect_equal "$(offered sl-bench --engine tuned,lo)" tuned,lockfree
expect_equal "$(offered sl-bench some)" ""
