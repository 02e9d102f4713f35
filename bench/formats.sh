# The reader's table. It times a whole program, on one core of the host, with the file cached.

# format_row NAME 'GEN-TRACE ARGUMENTS' [ARGUMENT]...: the arguments make the file, and read it.
format_row() {
    local file=$SCRATCH/keys seconds arguments
    read -ra arguments <<<"$2"
    gen-trace "${arguments[@]}" -o "$file"
    seconds=$(wall_seconds gen-trace --threads 1 --to raw "${@:3}" "$file")
    row "$1" "$(figure "$(wc -c <"$file") / $seconds / 1e6")"
    rm "$file"
}

table_reading() {
    local n type format
    n=$(sized $((1 << 23)) $((1 << 21)))
    heading "Reading files" "Megabytes a second, on one core."
    columns file "read"
    for type in u32 u64 f32 f64; do
        format_row "text, $type" "-n $n --type $type --to text" --type $type
    done
    for format in trace sosd npy; do
        format_row "$format, u64" "-n $((8 * n)) --to $format"
    done
    record "gen-trace --threads 1 --to raw [--type TYPE] FILE >/dev/null"
}
