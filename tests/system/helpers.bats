#!/usr/bin/env bats
# The helpers on which the other tests rest can fail.
# shellcheck disable=SC2016 # jq's and the inner shell's variables
load helpers
load sim

@test "helpers: assert_json passes only a filter that is true of something, and of all" {
	echo '{"a": [1, 2], "none": []}' >good.json
	assert_json good.json '.a[] > 0, all(.a[]; . <= 2), (any(.none[]; true) | not), .a[0] < .a[1], .a[1] >= 2'
	for filter in '.a[] == 2' '.none[] == 1' .a 'all(.none[]; true)' '.none | all' '.gone < 1' '.gone <= 1' '1 > .gone' \
		'1 >= .gone' 'true, error("late")' 'true and'; do
		run -1 assert_json good.json "$filter"
	done
	: >empty.json
	echo '{} text' >damaged.json
	for file in empty.json damaged.json missing.json; do
		run -1 assert_json $file true
	done
}

@test "helpers: nothing is no match, and a pipeline fails with any of its parts" {
	run -1 assert_equal "" ""
	run -1 assert_contains text ""
	run -1 eval 'false | true'
}

@test "helpers: a command on a board must end with the expected status, and after its event" {
	STATUS='3|4' on_board "$DEMO" -- sh -c 'exit 4'
	run -1 assert_truth '$result.halts == null'
	run -1 on_board "$DEMO" -- false
	run -1 on_board_in_time "$DEMO" -- false
	STATUS=120 on_board "$DEMO" -- "${DURING[@]}" 'sim wait halts 1' true
	STATUS=120 on_board "$DEMO" -- "${DURING[@]}" 'sim no-such-verb' sleep 100
}
