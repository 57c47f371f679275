# Shared by the tests of gdb-scripts/ascend-twin.gdb. TWIN_GDB names another gdb to test with.
load helpers

SCRIPT=$TOP/gdb-scripts/ascend-twin.gdb
GDB=${TWIN_GDB:-gdb}

# Each test has its own copy of the stand-in, so that its processes can be told from any other's.
setup() {
	enter_sandbox
	cp "$BUILD"/tests/twin/{standin,standin-renamed,libcpudebug.so,librenamed.so} .
	program=$PWD/standin
	# Reading the C library's debug information, where it is installed, would take a third of most tests' time.
	gdb_options=(-iex "set debug-file-directory $PWD" "${FILE_OPTIONS[@]}")
}

teardown() {
	local pid
	[[ ! -S tmux ]] || tmux -S tmux kill-server 2>/dev/null || true
	for pid in $(leftovers); do
		kill -KILL "$pid" 2>/dev/null || true
		rm -f /tmp/tmpfile_*_"$pid"
	done
}

# The pids of this test's stand-ins, apart from dead ones that wait to be reaped.
leftovers() {
	ps -eww -o pid=,stat=,args= | awk -v start="$BATS_TEST_TMPDIR/" '
		{ pid = $1; dead = $2 ~ /Z/; sub(/^ *[^ ]+ +[^ ]+ +/, "") }
		!dead && index($0, start) == 1 && /\/standin/ { print pid }'
}

none_left() {
	[[ -z $(leftovers) ]]
}

# line MARK: the number of the stand-in's source line with that @mark.
line() {
	at "$1" | cut -d: -f2
}

# at MARK: that line as the twin commands show it.
at() {
	(cd "$TOP/tests/twin" && grep -n "// @$1\$" standin.cpp habits.hpp | cut -d: -f1,2)
}

# debug 'ARGUMENTS' COMMAND...: one batch run of gdb; sets status and output. `reply N` is what command N said.
debug() {
	local arguments command commands=() number=0
	read -ra arguments <<<"$1"
	for command in "${@:2}"; do
		commands+=(-ex "echo @@$((++number))\\n" -ex "$command")
	done
	# bats' own time-out does not reach gdb, and would wait for its output.
	# Its status is that of the last command, which may be one that must be refused.
	STATUS=${STATUS:-0|1} run_checked timeout --foreground -s KILL "$BATS_TEST_TIMEOUT" "$GDB" -q -nx -batch "${gdb_options[@]}" -x "$SCRIPT" \
		"${commands[@]}" --args "$program" "${arguments[@]}" </dev/null 3>&-
}

# shellcheck disable=SC2154 # bats sets output
reply() {
	awk -v wanted="@@$1" '/^@@[0-9]+$/ { inside = $0 == wanted; next } inside' <<<"$output"
}

# says N PART...
says() {
	local part
	for part in "${@:2}"; do
		assert_contains "$(reply "$1")" "$part"
	done
}

# columns N FIELD...: those fields of twin-cores' rows, joined by colons.
columns() {
	reply "$1" | cut -c 3- | awk -v fields="${*:2}" 'NR > 1 {
		count = split(fields, field)
		for (i = 1; i <= count; i++) printf "%s%s", (i > 1 ? ":" : NR > 2 ? " " : ""), $field[i]
	}'
}

# numbers N: the elements that twin-tensor showed.
numbers() {
	reply "$1" | sed -n 's/^ *\[[0-9]*\]//p' | xargs
}

# The stand-in's own lines, without pids, and sorted, since free cores print in any order.
program_lines() {
	grep -E '^(core [0-9]+ of|result|\[SUCCESS|from the shell)' | sed 's/pid [0-9]*//' | sort
}

# assert_same_output 'ARGUMENTS': the last gdb run printed what the program prints without gdb.
assert_same_output() {
	local arguments expected
	read -ra arguments <<<"$1"
	expected=$(timeout -s KILL "$BATS_TEST_TIMEOUT" "$program" "${arguments[@]}" | program_lines)
	assert_contains "$expected" result
	assert_equal "$(program_lines <<<"$output")" "$expected"
}
