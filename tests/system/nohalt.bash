# Judging the methods that never halt. Load it after sim.
# shellcheck disable=SC2016 # jq's variables

# The core never stopped, and the trace units are off again.
assert_never_halted() {
	assert_untouched
	assert_truth '.debugger.halts == 0 and $result.disturbance.halts == 0
		and .state.itm_tcr == 0 and .state.dwt_ctrl % 268435456 <= 1'
}

# assert_watched NAME COUNT MATCH: NAME has COUNT calls, and in their order each fits (the jq filter MATCH, of
# $call and $true) a later one of its true calls. It needs the board's --watch NAME.
assert_watched() {
	assert_calls "$1" "$2" "$(jq -c --arg name "$1" '[.boards[0].calls[] | select(.name == $name)]
		| sort_by(.start + .cycles) | map({cycles, last_instruction})' truth.json)" 1000000 "$3"
}

assert_polled() {
	assert_watched "$1" "$2" '$call.low <= $true.cycles and $true.cycles <= $call.high'
}

assert_traced() {
	assert_watched "$1" "$2" '$call.low == $true.last_instruction and $call.low < $true.cycles and $true.cycles <= $call.high'
}

# calls_of NAME: how many the result has.
calls_of() {
	jq --arg name "$1" '.timings[] | select(.name == $name) | .count' result.json
}

# assert_exceptions: every duration, own time and period in the result is one that the exception really had.
assert_exceptions() {
	assert_json result.json 'def known: map({key: tostring, value: true}) | from_entries;
		[.irqs[] | .exception as $number | [$truth[0].boards[0].exceptions[] | select(.number == $number)] as $runs
		| {duration: ($runs | map(.cycles) | known), own: ($runs | map(.own_cycles) | known),
		   period: ([range(1; $runs | length) | $runs[.].start - $runs[. - 1].start] | known)} as $true
		| ("duration", "own", "period") as $series | .[$series].calls[]?
		| .low == .high and $true[$series][.cycles | tostring]] | all' --slurpfile truth truth.json
}
