# shellcheck shell=bash
# Shared by the benchmarks of the twin commands.

# line MARK: the number of the stand-in's source line with that @mark.
line() {
	grep -hn "// @$1\$" "$TOP"/tests/twin/{standin.cpp,habits.hpp} | cut -d: -f1
}

# session PROGRAM 'ARGUMENTS' COMMAND...: prints the seconds that each command took.
session() {
	local command stamp='pipe echo | date +@%s.%N' commands=() arguments
	read -ra arguments <<<"$2"
	for command in "${@:3}"; do
		commands+=(-ex "$stamp" -ex "$command")
	done
	gdb -q -nx -batch -x "$TOP/gdb-scripts/ascend-twin.gdb" "${commands[@]}" -ex "$stamp" \
		--args "$BUILD/tests/twin/$1" "${arguments[@]}" </dev/null >session.log 2>&1
	awk -F @ '/^@[0-9]/ { if (last) printf "%.3f ", $2 - last; last = $2 } END { print "" }' session.log
}

# expect TEXT: a figure counts only if the session did its job.
expect() {
	grep -qF "$1" session.log || {
		cat session.log >&2
		exit 1
	}
}

# median FILE FIELD
median() {
	cut -d ' ' -f "$2" "$1" | sort -n | awk '{ value[NR] = $1 } END { print value[int((NR + 1) / 2)] }'
}
