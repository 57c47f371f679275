#!/usr/bin/env bats
# The daemon's `watch` key, and `cyccnt watch --remote`.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run sets
load helpers
load daemon

ELF=$FIRMWARE/variables.elf

@test "daemon: watched variables are gauges, and a client can watch those and no others" {
	rack "$ELF"
	serve -e "$ELF" --watch 'motor.torque, list->value, motor.trim' --watch 'second.next->value'
	wait_until board_is default '.variables | length == 4'
	assert_equal "$(metric 'cyccnt_variable{board="default",variable="motor.torque"}')" 1.5
	assert_equal "$(metric 'cyccnt_variable{board="default",variable="motor.trim"}')" -7
	assert_equal "$(metric 'cyccnt_variable{board="default",variable="list->value"}')" 11
	assert_empty "$(metric 'cyccnt_variable{board="default",variable="second.next->value"}')"
	assert_equal "$(metric 'cyccnt_variable_failing{board="default",variable="second.next->value"}')" 1

	cyccnt watch --remote "$url" -t 300ms --rate 200 --format json -o log.csv motor.trim >result.json
	assert_json result.json '.variables[0] | .last == -7 and .count == $rows - 1 and .count < 100' --argjson rows "$(wc -l <log.csv)"
	run -3 cyccnt watch --remote "$url" -t 100ms motor.speed
	assert_contains "$output" "add 'watch = motor.speed'"
	# Another image could put that name at any address.
	run -3 cyccnt watch --remote "$url" -e "$FIRMWARE/variables-dwarf2.elf" -t 100ms motor.trim
	assert_contains "$output" "only with the image that the daemon's configuration names"
}
