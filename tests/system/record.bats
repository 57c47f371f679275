#!/usr/bin/env bats
# The slowest call's arguments and backtrace, --record and --stop-over.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run sets
load helpers
load sim

ARGUMENTS=$FIRMWARE/arguments.elf

@test "record: the slowest call has its arguments by name and type, and a function without any has none" {
	measure_on "$ARGUMENTS" -- --clock 16MHz -n 16 -o run.cyc decode no_parameters
	assert_json result.json '.timings[0].slowest | .parameters[:2] == [
		{name: "packet", type: "const struct frame *", value: $frame}, {name: "mode", type: "enum mode", value: "MODE_FULL"}]
		and .parameters[4] == {name: "bias", type: "int16_t"}
		and (.backtrace | map(.function))[:3] == ["receive", "recover", "main"]' --arg frame "$(address_of "$ARGUMENTS" frame)"
	run -0 cyccnt report run.cyc
	assert_contains "$output" "with enum mode mode = MODE_FULL"
	assert_contains "$output" "#2 recover (arguments.c:$(grep -n 'receive(MODE_FULL)' "$TOP/tests/firmware/arguments.c" | cut -d: -f1))"
	assert_contains "$output" "Slowest: from main"
	assert_lacks "$output" "r0-r3"
}

@test "record: parameters and variables are kept with each call, however they are passed" {
	local variant
	for variant in '' -O0 -hardfloat -hardO0; do
		measure_on "$FIRMWARE/arguments$variant.elf" -- --clock 16MHz -n 9 --record turn --record 'packet->length' \
			--record gain --record stamp --record bias --record 'nowhere->id' decode
		assert_exact decode 9
		assert_json result.json '.timings[0] | .max as $max | .calls | all(.values.turn as $turn
			| ($turn % 8 == 5) as $slow | (.cycles == $max) == $slow and .values == {turn: $turn, "packet->length": (0 - $turn % 8),
				gain: (if $slow then 1.5 else 0.25 end), stamp: -5000000000, bias: -7, "nowhere->id": null})'
		assert_untouched
	done
}

@test "record: a recording keeps the values, and its CSV has a row a call" {
	measure_on "$ARGUMENTS" -- --clock 16MHz -n 8 --record mode --record frame.length -o run.cyc decode
	assert_equal "$(cyccnt report run.cyc --format json | jq -c .timings)" "$(jq -c .timings result.json)"
	cyccnt report run.cyc --format csv >run.csv
	assert_equal "$(sed -n 1p run.csv)" seconds,name,cycles,low,high,interrupted,waited,caller,task,mode,frame.length
	assert_equal "$(sed 1d run.csv | cut -d, -f2,3,10,11)" \
		"$(jq -r '.timings[0].calls[] | "decode,\(.cycles),\(.values.mode),\(.values["frame.length"])"' result.json)"
}

@test "record: an inlined copy has its parameters and its backtrace" {
	measure_on "$FIRMWARE/inlined.elf" -- --clock 16MHz -n 12 --record level drive
	assert_json result.json '.timings[0] | (.calls | map(select(.caller == "left").values.level) | unique) == [10]
		and (.slowest.backtrace | map(.function))[:3] == ["drive", "right", "main"]'
}

@test "record: what cannot be read is refused" {
	STATUS=2 measure_on "$ARGUMENTS" -- --record 'packet->size' decode
	assert_contains "$stderr" "has no member 'size'"
	STATUS=2 measure_on "$ARGUMENTS" -- --record gain no_parameters
	assert_contains "$stderr" "local variable of decode"
	run -2 cyccnt measure -e "$ARGUMENTS" --no-halt --record turn decode
	assert_contains "$output" "--record needs to halt"
}

@test "stop-over: the core stays halted at the end of the first call over the limit" {
	local limit
	for limit in 1000 62.5us; do
		STATUS=1 measure_on "$ARGUMENTS" -- --clock 16MHz --stop-over "$limit" decode
		assert_json result.json '.timings[0] | .calls[-1].cycles > 1000 and (.calls[:-1] | map(.cycles > 1000) | any | not)
			and .slowest.backtrace[1].function == "recover" and .slowest.parameters[4].value == "-7"'
		assert_truth '.state | .halted and (.masked | not) and .breakpoints == 0 and .watchpoints == 0
			and .pc == $result.timings[0].slowest.return_address'
		assert_json result.json 'has("incomplete") | not'
	done
	measure_on "$ARGUMENTS" -- --clock 16MHz -n 9 --stop-over 5000 decode
	assert_untouched
}
