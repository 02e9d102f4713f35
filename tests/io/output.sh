# An output file appears whole or not at all.
. "${SOURCE_DIR:-.}/tests/harness.bash"

keys=(gen-trace -n 3 --dist "sequential:1,1" --to text)
mkdir out
echo older >out/keys
expect_untouched() { expect_equal "$(ls -A out) $(cat out/keys)" "keys older"; }

expect_failure 1 "'x' is not a number" gen-trace --type u64 -o out/keys - < <(seq 200000 && echo x)
expect_untouched
expect_failure 1 "cut short" gen-trace -o out/new - < <(gen-trace | head -c 2000000)
expect_untouched
expect_failure 1 "holds only keys" gen-trace --to npy -o out/keys <(gen-trace -n 9 --workload a)
expect_untouched
expect_failure 1 "would be read as u32" gen-trace -n 9 --to sosd -o out/keys_uint32
expect_untouched
expect_failure 1 "out/keys: cannot write" bash -c 'ulimit -f 100 && gen-trace -o out/keys'
expect_untouched
expect_failure 1 "/dev/full: cannot write: No space left" "${keys[@]}" -o /dev/full
expect_failure 1 "absent/keys: cannot create: No such file" "${keys[@]}" -o absent/keys
expect_failure 1 "out: cannot create: Is a directory" "${keys[@]}" -o out

# The writer is stopped while it waits for the rest of its input.
mkfifo fifo
for signal in INT TERM HUP PIPE; do
    env --default-signal gen-trace --type u64 -o out/keys fifo &
    writer=$!
    exec 3>fifo
    seq 500000 >&3
    [ -n "$(find out -name '.*' -size +1)" ] || fail "nothing is being written"
    kill -s $signal $writer
    status=0
    wait $writer || status=$?
    exec 3>&-
    expect_equal "$(kill -l $status)" $signal
    expect_untouched
done

"${keys[@]}" -o /dev/null
[ -c /dev/null ] || fail "/dev/null was replaced"
"${keys[@]}" -o fifo &
expect_equal "$(xargs <fifo)" "1 2 3"
wait $!
[ -p fifo ] || fail "the FIFO was replaced"
echo 0 >log
# As /dev/stdout is. As root, a fault would replace the system's own.
ln -s /proc/self/fd/1 stdout
"${keys[@]}" -o stdout >>log
[ -L stdout ] || fail "the link to a descriptor was replaced"
expect_equal "$(xargs <log)" "0 1 2 3"

chmod 640 out/keys
ln -s keys out/link
ln -s ../fresh out/dangling
"${keys[@]}" -o out/link
(umask 027 && "${keys[@]}" -o out/dangling)
expect_equal "$(readlink out/link out/dangling | xargs)" "keys ../fresh"
expect_equal "$(cat out/keys fresh | xargs) $(stat -c %a out/keys fresh | xargs)" "1 2 3 1 2 3 640 640"

gen-trace --order reverse --to text -o fresh fresh
expect_equal "$(xargs <fresh)" "3 2 1"

# A name that suggests another format than the default draws a remark.
gen-trace -n 1 -o one.npy 2>remark
grep -q 'one.npy: wrote a trace, the default; --to npy' remark || fail "no remark: $(cat remark)"
expect_equal "$(gen-trace -n 1 -o one.npy --to npy 2>&1; gen-trace -n 1 -o one.trace 2>&1)" ""
