#!/usr/bin/env bash
# Usage: tests/run.sh BUILD_DIR
# Runs the unit and system tests, the linters, `make distcheck` and the packages' tests, and ends with one line of totals.
set -uo pipefail

CYC_BUILD=$(cd "$1" && pwd)
cd "$(dirname "$0")/.." || exit
export CYC_BUILD CYC_SHARED=${CYC_SHARED:-$PWD/../shared}
FILE_SECONDS=600
logs=$CYC_BUILD/logs
rm -rf "$logs"
mkdir -p "$logs"

# check NAME COMMAND...: one TAP result for a whole command, with its output if it fails.
check() {
	if "${@:2}" >"$logs/$1.log" 2>&1; then
		echo "ok - $1"
	else
		echo "not ok - $1"
		tail -n 100 "$logs/$1.log" | sed 's/^/# /'
	fi
}

# Automake refuses to install to a path with a space, so distcheck runs from the tarball, in a plain one.
distcheck() {
	local scratch status=0
	scratch=$(mktemp -d)
	tar -xf "$CYC_BUILD"/package/cyccnt-*.tar.gz -C "$scratch" --strip-components 1 &&
		(cd "$scratch" && ./configure && make distcheck DISTCHECK_CONFIGURE_FLAGS='CFLAGS=-O0 CXXFLAGS=-O0') || status=1
	chmod -R u+w "$scratch"
	rm -rf "$scratch"
	return $status
}

unit_tests() {
	(cd "$CYC_BUILD" && CK_TAP_LOG_FILE_NAME=- CK_VERBOSITY=silent tests/unit/run) ||
		echo "not ok - the unit test runner"
}

# bats_tests FILE...
bats_tests() {
	local file
	# bats cannot end a test whose children hang, so each file has a limit of its own.
	for file in "$@"; do
		timeout --kill-after 10 "$FILE_SECONDS" bats --tap --timing --print-output-on-failure "$file" </dev/null 2>&1 |
			tee "$logs/$(basename "$file" .bats).tap"
		((PIPESTATUS[0] == 0)) || echo "not ok - the $file runner" | tee -a "$logs/$(basename "$file" .bats).tap"
	done
}

# The system tests keep real time, so the rest runs beside them on idle processor time only.
(
	chrt --idle --pid 0 "$BASHPID" 2>/dev/null || renice 19 "$BASHPID" >/dev/null
	CYC_JOBS=1 check lint tests/lint.sh "$CYC_BUILD" >"$logs/lint.tap" &
	check packaging tests/release/package.sh "$CYC_BUILD" >"$logs/packaging.tap"
	check distcheck distcheck >"$logs/distcheck.tap"
	wait
) &
unit_tests 2>&1 | tee "$logs/unit.tap"
for file in tests/system/*.bats; do
	[[ $file =~ /(twin|twin_faults|exact|fuzz)\.bats$ ]] || bats_tests "$file"
done
# These keep no real time, so they can share the machine.
bats_tests tests/system/{exact,fuzz}.bats >/dev/null &
bats_tests tests/system/twin{,_faults}.bats
wait
cat "$logs"/{exact,fuzz}.tap "$logs/lint.tap" "$logs/packaging.tap" "$logs/distcheck.tap"
bats_tests tests/release/*.bats

# A runner's own failure counts only when no test of its explains it.
awk 'FNR == 1 { explained = 0 }
	/^not ok - the .* runner$/ { failed += !explained; next }
	/^not ok/ { failed++; explained = 1; next }
	/^ok.* # (skip|SKIP)/ { skipped++; next }
	/^ok/ { passed++ }
	END {
		if (skipped) print skipped " tests were skipped; each says why above."
		printf "%d passed, %d failed\n", passed, failed
		exit failed || !passed
	}' "$logs"/*.tap
