#!/usr/bin/env bats
load helpers
load report

@test "a recording gives the report of the live run, from one file, without the ELF" {
	cp "$DEMO" fw.elf
	cyccnt-sim fw.elf -- bash -c 'cyccnt measure -e fw.elf crc32 pid_step -n 20 -o calls.cyc -o calls.json &&
		cyccnt sample -e fw.elf -t 1.5s --by line -o samples.cyc -o samples.json'
	rm fw.elf
	assert_equal "$(echo ./*.cyc*)" "./calls.cyc ./samples.cyc"
	cyccnt report calls.cyc --format json | diff calls.json -
	cyccnt report samples.cyc --by line --format json | diff samples.json -
	cyccnt report calls.cyc -o copy.cyc
	cyccnt report copy.cyc --format json | diff calls.json -
}

# bats test_tags=realtime
@test "a recording can be read as it grows, and kill -9 loses at most 2 seconds" {
	cat >inside.sh <<-'END'
		cyccnt sample -e "$DEMO" --rate 2000 -o run.cyc &
		until [[ -e run.cyc ]]; do kill -0 $! || exit; sleep 0.02; done
		began=$EPOCHREALTIME
		until [[ $(cyccnt report run.cyc --format json | jq '.seconds > 2.5') == true ]]; do sleep 0.3; done
		ended=$EPOCHREALTIME
		kill -9 $!
		echo "$ended - $began" >sampled
		wait $! || true
	END
	cyccnt-sim "$DEMO" -- bash inside.sh
	run -4 cyccnt report run.cyc -o run.json
	assert_json run.json ".samples > 0 and .seconds >= $(<sampled) - 2 and any(.incomplete[]; test(\"never finished\"))"
}

@test "a run that finds nothing leaves the old recording" {
	echo old >run.cyc
	run -2 cyccnt-sim "$DEMO" -- cyccnt measure -e "$DEMO" no_such_function -o run.cyc
	assert_equal "$(<run.cyc)" old
}

@test "format version 1 is still read" {
	# The figures are those of version-1.txt, from which fake-run made it.
	cp "$TOP/tests/recordings/version-1.cyc" old.cyc
	cyccnt report old.cyc --format json >old.json
	assert_json old.json '[.timings[] | [.name, .count, .low, .high, .dropped]]
		== [["steady", 3, 1180, 1260, 1], ["varying", 1, 450, 600, 0]] and .clock_hz == 168000000
		and .irqs[0].period.max == 168000 and .disturbance.halts == 8 and .samples == 2000
		and [.functions[] | [.name, .samples]] == [["steady", 610], ["varying", 100], ["0x1fff0000", 90]]
		and .tasks[0].name == "idle" and .callers[0].caller == "main" and .notes == ["made by fake-run"]'
}

@test "foreign, damaged and newer files are refused by name" {
	fake_profile good.cyc
	refused() {
		run -2 cyccnt report "$1"
		assert_contains "$output" "$1$2"
	}
	refused missing.cyc ": No such file"
	: >empty.cyc
	refused empty.cyc " is not a cyccnt recording"
	cp "$DEMO" elf.cyc
	refused elf.cyc " is not a cyccnt recording"
	sqlite3 other.cyc 'CREATE TABLE t (x)'
	refused other.cyc " is not a cyccnt recording"
	head -c 20000 good.cyc >short.cyc
	refused short.cyc " is damaged"
	cp good.cyc newer.cyc && sqlite3 newer.cyc 'PRAGMA user_version = 2'
	refused newer.cyc " has format version 2"
	cp good.cyc slice.cyc && sqlite3 slice.cyc 'UPDATE slices SET data = substr(data, 2) WHERE rowid = 3'
	refused slice.cyc " is damaged"
	cp good.cyc image.cyc && sqlite3 image.cyc 'UPDATE images SET data = substr(data, 1, 5000)'
	refused image.cyc " is damaged"
}

@test "--from, --to and --last choose a range" {
	printf '%s\n' 'pc|1|0x10' slice 'pc|20|0x10' slice 'pc|300|0x10' slice | fake run.cyc
	samples() {
		cyccnt report run.cyc --format json "$@" | jq .samples
	}
	assert_equal "$(samples) $(samples --to 1s) $(samples --from 1s --to 2s) $(samples --last 1s)" "321 1 20 300"
	run -2 cyccnt report run.cyc --from 1h
	assert_contains "$output" "nothing in that range"
}
