#!/usr/bin/env bash
# Usage: tests/run.sh BUILD_DIR [quick]
# Runs the unit and system tests, the linters, `make distcheck` and the packages' tests. It ends with the names of the
# tests that failed, and one line of totals. With "quick" it runs only the unit tests and the files in QUICK.
#
# Most system tests wait for their board about half the time, so several files run at once. A test whose figures depend
# on the host's clock has the line "# bats test_tags=realtime" above it. Those run first, one at a time, while the
# linters and the packages' builds use the processor time that they leave.
set -uo pipefail

CYC_BUILD=$(cd "$1" && pwd)
cd "$(dirname "$0")/.." || exit
export CYC_BUILD CYC_SHARED=${CYC_SHARED:-$PWD/../shared} CYC_LOGS=$CYC_BUILD/logs
QUICK=(tests/system/{measure,promises,bad_input,report,recordings,ascend,decode,joined,helpers}.bats)
# These start first, so that none of them is left to run alone at the end.
SLOW=(tests/system/{soak,field_ways,field_cases,exact,daemon,twin,twin_faults,gdb,scripts_own,docs,selftest,trace}.bats)
LANES=$(($(nproc) * 2))
rm -rf "$CYC_LOGS"
mkdir -p "$CYC_LOGS"

# check NAME COMMAND...: one TAP result for a whole command, with its output if it fails.
check() {
	local began=$SECONDS
	if "${@:2}" >"$CYC_LOGS/$1.log" 2>&1; then
		echo "ok - $1 in $((SECONDS - began))s"
	else
		echo "not ok - $1"
		tail -n 100 "$CYC_LOGS/$1.log" | sed 's/^/# /'
	fi >"$CYC_LOGS/$1.tap"
}

# Automake refuses to install to a path with a space, so distcheck runs from the tarball, in a plain one.
distcheck() {
	local scratch status=0
	scratch=$(mktemp -d)
	tar -xf "$CYC_BUILD"/package/cyccnt-*.tar.gz -C "$scratch" --strip-components 1 &&
		(cd "$scratch" && ./configure && CK_TIMEOUT_MULTIPLIER=100 make -j "$(nproc)" distcheck \
			DISTCHECK_CONFIGURE_FLAGS='CFLAGS=-O0 CXXFLAGS=-O0') || status=1
	chmod -R u+w "$scratch"
	rm -rf "$scratch"
	return $status
}

unit_tests() {
	(cd "$CYC_BUILD" && CK_TAP_LOG_FILE_NAME=- CK_VERBOSITY=silent tests/unit/run) || echo "not ok - the unit test runner"
}

# bats_file TAGS FILE: shows the results when the file is done, so that those of two files do not mix.
bats_file() {
	local began=$SECONDS log
	log=$CYC_LOGS/$(basename "$2" .bats)
	[[ $1 != realtime ]] || log+=.realtime
	{
		# bats cannot end a test whose children hang, so each file has a limit of its own.
		timeout --kill-after 10 600 bats --tap --timing --print-output-on-failure --filter-tags "$1" "$2" </dev/null 2>&1 ||
			echo "not ok - the $2 runner"
		echo "# $2 took $((SECONDS - began))s"
	} >"$log.tap"
	flock "$CYC_LOGS" cat "$log.tap"
}
export -f bats_file

# bats_files LANES TAGS: the files are named on standard input.
bats_files() {
	awk '!seen[$0]++' | xargs -r -n 1 -P "$1" bash -c 'bats_file "$@"' - "$2"
}

# all_tests FILE...: the unit tests, and these system tests.
all_tests() {
	grep -l '^# bats .*tags=realtime' "$@" | bats_files 1 realtime
	unit_tests >"$CYC_LOGS/unit.tap" 2>&1 &
	printf '%s\n' "$@" | bats_files "$LANES" '!realtime'
	wait $!
	cat "$CYC_LOGS/unit.tap"
}

case ${2:-} in
quick)
	all_tests "${QUICK[@]}"
	;;
'')
	(
		chrt --idle --pid 0 "$BASHPID" 2>/dev/null || renice 19 "$BASHPID" >/dev/null
		check lint tests/lint.sh "$CYC_BUILD" &
		check packaging tests/release/package.sh "$CYC_BUILD"
		check distcheck distcheck
		wait
	) &
	all_tests "${SLOW[@]}" tests/system/*.bats
	wait
	cat "$CYC_LOGS"/{lint,packaging,distcheck}.tap
	printf '%s\n' tests/release/*.bats | bats_files "$LANES" '!realtime'
	;;
*)
	echo "Usage: tests/run.sh BUILD_DIR [quick]" >&2
	exit 2
	;;
esac

# A runner's own failure counts only when no test of its explains it.
awk 'FNR == 1 { explained = 0; file = FILENAME; gsub(/.*\/|\..*/, "", file) }
	/^not ok - the .* runner$/ && explained { next }
	/^not ok/ {
		explained = 1
		gsub(/^not ok( [0-9]+)?( -)? | in [0-9]+ms$/, "")
		names[++failed] = file ": " $0
		next
	}
	/^ok.* # (skip|SKIP)/ { skipped++; next }
	/^ok/ { passed++ }
	END {
		if (skipped) print skipped " tests were skipped; each says why above."
		if (failed) print "Failed:"
		for (i = 1; i <= failed; i++) print "  " names[i]
		printf "%d passed, %d failed\n", passed, failed
		exit failed || !passed
	}' "$CYC_LOGS"/*.tap
