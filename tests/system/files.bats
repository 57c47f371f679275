#!/usr/bin/env bats
# A good file is never replaced by a worse one.
# shellcheck disable=SC2154 # those that run and the helpers set
load helpers
load daemon
load report

@test "a run that measured nothing leaves every old output alone" {
	fake_timing good.cyc
	cyccnt report good.cyc -o run.cyc -o run.json -o run.html
	sha256sum run.* >sums
	: >empty.json
	run -4 cyccnt-sim "$DEMO" -- cyccnt measure -e "$DEMO" Reset_Handler --timeout 100ms \
		-o run.cyc -o run.json -o run.html -o new.json -o empty.json
	assert_contains "$output" "nothing was measured, so run.cyc was not replaced"
	assert_json new.json '.timings[0].count == 0'
	assert_json empty.json '.timings[0].count == 0'
	printf '%s\n' 'timing|f' 'drop|6' | fake dropped.cyc
	run -4 cyccnt report dropped.cyc -o run.cyc -o run.json
	sha256sum --check sums
}

@test "an output keeps its mode, and a link to it stays a link" {
	umask 022
	fake_timing good.cyc
	cyccnt report good.cyc -o run.cyc -o run.json
	chmod 600 run.cyc
	chmod 640 run.json
	ln -s run.cyc link.cyc
	cyccnt report good.cyc --label second -o link.cyc -o run.json
	assert_equal "$(stat -c '%a %F' run.cyc run.json link.cyc | xargs)" "600 regular file 640 regular file 777 symbolic link"
	assert_contains "$(cyccnt report run.cyc)" second
}

@test "a second writer is refused while a recording grows, and a removed recording is written again" {
	fake_timing other.cyc
	rack "$DEMO"
	background cyccnt sample -e "$DEMO" --rate 1000 --label first -o run.cyc >/dev/null
	wait_until test -e run.cyc
	run -2 cyccnt report other.cyc -o run.cyc
	assert_contains "$output" "another command is recording to run.cyc"
	cyccnt report other.cyc -o run2.cyc
	rm run.cyc
	kill -INT "$pid"
	wait "$pid"
	cyccnt report run.cyc --format json >run.json
	assert_json run.json '.label == "first" and .samples > 0'
	cyccnt report other.cyc -o run.cyc
}

@test "of two writers that began together, neither loses its recording" {
	rack "$DEMO" "$DEMO"
	# It has checked its output, and then waits for a call that comes only with a reset.
	background cyccnt measure --usb-path 1-1 -e "$DEMO" --wait-reset -n 1 --label late -o run.cyc crc32 >late.log 2>&1
	late=$pid
	wait_until grep -qi reset late.log
	background cyccnt sample --usb-path 1-2 -e "$DEMO" --rate 1000 --label early -o run.cyc >/dev/null
	wait_until test -e run.cyc
	sim 0 reset
	status=0
	wait "$late" || status=$?
	assert_equal "$status" 2
	assert_contains "$(<late.log)" "saved as run-$late.cyc"
	kill -INT "$pid"
	wait "$pid"
	assert_equal "$(cyccnt report run.cyc | head -n 1) $(cyccnt report "run-$late.cyc" | head -n 1)" "early late"
}

@test "a write that fails or is killed leaves the old file, and no .part file for good" {
	fake_profile good.cyc
	echo old | tee run.html >run.cyc
	for name in run.html run.cyc; do
		run -2 env --ignore-signal=XFSZ prlimit --fsize=8192 cyccnt report good.cyc -o "$name"
		assert_equal "$(<"$name") $(echo ./*.part)" "old ./*.part"
		# The signal for a file that is too large kills it in the middle of the write.
		run -153 env --default-signal=XFSZ prlimit --core=0 --fsize=8192 cyccnt report good.cyc -o "$name"
		assert_equal "$(<"$name") $(compgen -G "$name.*.part" | wc -l)" "old 1"
		touch "$name.mine.part"
		cyccnt report good.cyc -o "$name"
		assert_equal "$(echo ./*.part)" "./$name.mine.part"
		rm "$name.mine.part"
	done
}
