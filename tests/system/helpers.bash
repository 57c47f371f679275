# Shared by the system tests. CYC_BUILD names the build folder; each test runs in a folder of its own.
bats_require_minimum_version 1.8.0
# A failure inside a pipeline or a $(...) fails the test too. So end no pipeline with `head` or `grep -q`, which leave
# early and break the pipe: `sed -n 1p` and `grep PATTERN >/dev/null` read to the end.
set -o pipefail
shopt -s inherit_errexit

TOP=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
BUILD=$(cd "${CYC_BUILD:-$TOP/build/test}" && pwd)
export TOP BUILD
export DEMO=$BUILD/demo/demo.elf
export FIRMWARE=$BUILD/tests/firmware
export CYC_SHARED=${CYC_SHARED:-$TOP/../shared}
export PATH=$BUILD:$TOP/build/tools/jq/bin:$PATH
# A sanitizer's report must not pass for one of the product's own exit statuses.
export ASAN_OPTIONS=verify_asan_link_order=0:exitcode=99
# The report goes to the test's folder. A path with a slash crashes ASan when umockdev is preloaded.
ASAN_OPTIONS+=:log_path=sanitizer-report
export UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
export BATS_TEST_TIMEOUT=180
STRICT_JQ=$(<"$TOP/tests/system/strict.jq")

# A file that needs a setup() of its own calls this first.
enter_sandbox() {
	cd "$BATS_TEST_TMPDIR" || return
	export HOME=$BATS_TEST_TMPDIR
	unset XDG_STATE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME CYCCNT_REMOTE CYCCNT_TOKEN CYCCNT_PROBE CYCCNT_USB_PATH
}

setup() {
	enter_sandbox
}

# A report fails the test even if it is about a command whose status the test could not see.
# A file that needs a teardown() of its own calls this last.
assert_no_sanitizer_report() {
	! grep -rhE -A 40 --include='sanitizer-report.*' 'ERROR: (Address|Leak)Sanitizer' "$BATS_TEST_TMPDIR"
}

teardown() {
	assert_no_sanitizer_report
}

fail() {
	printf '%s\n' "$@" >&2
	return 1
}

# assert_contains TEXT PART
assert_contains() {
	[[ $2 ]] || fail "the part to look for is empty" || return
	[[ $1 == *"$2"* ]] || fail "expected to find: $2" "in: $1"
}

# assert_lacks TEXT PART
assert_lacks() {
	[[ $1 != *"$2"* ]] || fail "expected not to find: $2" "in: $1"
}

# assert_equal ACTUAL EXPECTED: two commands that both failed and printed nothing are not equal.
assert_equal() {
	[[ $2 ]] || fail "the expected text is empty; if that is meant, use assert_empty" "  actual: $1" || return
	[[ $1 == "$2" ]] || fail "expected: $2" "  actual: $1"
}

assert_empty() {
	[[ -z $1 ]] || fail "expected nothing, but got: $1"
}

# assert_status STATUS: of the last `run`. '0|4' allows either.
# shellcheck disable=SC2154 # set by run
assert_status() {
	[[ $status =~ ^($1)$ ]] || fail "expected status $1, not $status" "stdout: ${output:0:4000}" "stderr: ${stderr:-}"
}

# run_checked [--separate-stderr] COMMAND...: `run`, for use in helpers. The status must be 0, unless the test says
# otherwise, as in `STATUS=4 measure_on ...` or `STATUS='0|4' measure_on ...`.
run_checked() {
	run "$@"
	assert_status "${STATUS:-0}" || fail "(to expect another status, put STATUS=N before the helper)"
}

# json_holds FILE FILTER [JQ_OPTION...]: the filter yields true, and nothing else; see strict.jq. Use it, not `jq -e`,
# which passes an empty file and looks at the last value only.
json_holds() {
	[[ $(jq -cn "${@:3}" "$STRICT_JQ [inputs | ($2"$'\n'")] | unique" "$1") == '[true]' ]]
}

# assert_json FILE FILTER [JQ_OPTION...]
assert_json() {
	json_holds "$@" || fail "not true of $1: $2" "$(jq -c . "$1" | cut -c 1-3000)"
}

# wait_until COMMAND...: polls for an event; the test's time-out is the only limit.
wait_until() {
	until "$@"; do
		sleep 0.02
	done
}
