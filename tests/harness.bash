# Sourced by every shell test: a scratch folder to run in, and assertions. The programs are on
# PATH. GPUCORE_TEST_DEVICE names the device for the programs that take one (default: auto), and
# GPUCORE_DATA the folder of real files (default: ../shared/data beside the source tree).
set -euo pipefail

SOURCE_DIR=${SOURCE_DIR:-$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)}
export DEVICE=${GPUCORE_TEST_DEVICE:-auto}
export DATA=${GPUCORE_DATA:-$SOURCE_DIR/../shared/data}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
exec </dev/null
# Open MPI may then run as root, and with more ranks than cores.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 \
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_mpi_yield_when_idle=1

fail() {
    echo "FAIL: $*" >&2
    exit 1
}

skip() {
    echo "SKIP: $*" >&2
    exit 77
}

need_real_files() {
    [ -d "$DATA" ] || skip "no real files in $DATA"
}

# The value that configure gave to a variable.
configured() {
    sed -n "s/^$1 = *//p" "$BUILD_DIR/Makefile"
}

is_sanitized() {
    [[ -f ${BUILD_DIR:-}/Makefile && $(configured CFLAGS) == *-fsanitize=* ]]
}

# expect_equal GOT WANTED
expect_equal() {
    [ "$1" = "$2" ] || fail "line ${BASH_LINENO[0]}: got '$1', wanted '$2'"
}

# expect_failure STATUS TEXT COMMAND...: the command ends with STATUS and its message holds TEXT.
expect_failure() {
    local wanted=$1 text=$2 status=0
    shift 2
    "$@" >failure.out 2>failure.err || status=$?
    [ "$status" = "$wanted" ] || fail "'$*' ended with $status, not $wanted: $(cat failure.err)"
    grep -qF -- "$text" failure.err || fail "'$*' did not say '$text': $(cat failure.err)"
}

# cells PATTERN COLUMN...: the distinct lines of those columns, over the rows of the file
# report.csv whose name matches.
cells() {
    awk -F , -v pattern="$1" -v wanted="${*:2}" '
        NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; count = split(wanted, names, " ") }
        NR > 1 && $1 ~ pattern {
            line = ""
            for (i = 1; i <= count; i++)
                line = line (i > 1 ? " " : "") (names[i] in column ? $column[names[i]] : "?")
            if (!seen[line]++) print line
        }' report.csv | paste -sd ';'
}
