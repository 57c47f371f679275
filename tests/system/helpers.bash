# Shared by the system tests. CYC_BUILD names the build folder; each test runs in a folder of its own.
bats_require_minimum_version 1.5.0

TOP=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
BUILD=$(cd "${CYC_BUILD:-$TOP/build/test}" && pwd)
export TOP BUILD
export DEMO=$BUILD/demo/demo.elf
export FIRMWARE=$BUILD/tests/firmware
export CYC_SHARED=${CYC_SHARED:-$TOP/../shared}
export PATH=$BUILD:$PATH
# A sanitizer's report must not pass for one of the product's own exit statuses.
export ASAN_OPTIONS=verify_asan_link_order=0:exitcode=99
export UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
export BATS_TEST_TIMEOUT=180

# A file that needs a setup() of its own calls this first.
enter_sandbox() {
	cd "$BATS_TEST_TMPDIR" || return
	export HOME=$BATS_TEST_TMPDIR
	unset XDG_STATE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME CYCCNT_REMOTE CYCCNT_TOKEN CYCCNT_PROBE CYCCNT_USB_PATH
}

setup() {
	enter_sandbox
}

fail() {
	printf '%s\n' "$@" >&2
	return 1
}

# assert_contains TEXT PART
assert_contains() {
	[[ $1 == *"$2"* ]] || fail "expected to find: $2" "in: $1"
}

# assert_lacks TEXT PART
assert_lacks() {
	[[ $1 != *"$2"* ]] || fail "expected not to find: $2" "in: $1"
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
	[[ $1 == "$2" ]] || fail "expected: $2" "  actual: $1"
}

# assert_json FILE FILTER [JQ_OPTION...]: the filter yields true.
assert_json() {
	jq -e "${@:3}" "$2" "$1" >/dev/null || fail "not true of $1: $2" "$(jq -c . "$1" | cut -c 1-3000)"
}

# wait_until COMMAND...: polls for an event; the test's time-out is the only limit.
wait_until() {
	until "$@"; do
		sleep 0.02
	done
}
