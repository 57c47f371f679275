#!/usr/bin/env bats
# The daemon alone with its boards.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run and the helpers set
load helpers
load daemon

RESULT=/api/v1/boards/default/result

two_boards() {
	configure <<-EOF
		[board a]
		probe = cmsis-dap:SIM0001
		elf = $DEMO
		[board b]
		probe = cmsis-dap:SIM0002
		elf = $DEMO
	EOF
}

assert_in_true_bounds() {
	assert_json result.json '[$truth[0].calls[].cycles] as $true | .samples > 0 and
		all(.timings[] | select(.name == $name).calls[]; . as $c | any($true[]; . >= $c.low and . <= $c.high))' \
		--slurpfile truth truth.json --arg name "$1"
}

# bats test_tags=realtime
@test "the history has the true shares, in every kind of format, and nothing was halted or written" {
	rack "$DEMO"
	serve -e "$DEMO" --rate 4000
	wait_until holds "$RESULT" '.samples > 8000'
	sim 0 truth | jq '(.boards[0]? // .).sampled | (.functions[] | select(.name == "crc32").cycles) / .cycles' >share.txt
	assert_json answer.json '.functions[] | select(.name == "crc32") | (.share - $true | fabs) < 2 * .error' \
		--argjson true "$(cat share.txt)"
	assert_contains "$(get "$RESULT?since=5m&until=&format=text")" crc32
	assert_contains "$(get "$RESULT?since=$(date -u -d '-1 min' +%FT%TZ)&format=csv&by=line")" crc32.c
	get "$RESULT?since=$(($(date +%s) - 60))&format=cyc" -o range.cyc
	assert_contains "$(cyccnt report range.cyc)" crc32
	assert_equal "$(code "$RESULT?since=2h&until=1h")" 404
	stop
	assert_contains "$(cyccnt report data/default.cyc)" crc32
	assert_truth 0 '.debugger | .halts == 0 and .memory_writes == 0 and .cyccnt_writes == 0'
}

@test "each back end is sampled" {
	rack "$DEMO" --probe cmsis-dap-v1 "$DEMO" --probe jlink "$DEMO"
	printf 'source [find interface/cmsis-dap.cfg]\nadapter serial SIM0001\nsource [find target/stm32f4x.cfg]\n' >board.cfg
	configure <<-EOF
		[board openocd]
		openocd_config = board.cfg
		elf = $DEMO
		[board hid]
		usb_path = 1-2
		elf = $DEMO
		[board jlink]
		probe = jlink
		usb_path = 1-3
		elf = $DEMO
	EOF
	start cyccntd -c lab.conf
	for board in openocd hid jlink; do
		wait_until holds "/api/v1/boards/$board/result" 'any(.functions[]; .name == "crc32")'
	done
	stop
}

@test "a board that is unplugged, unpowered, hung or reset is logged once, and never disturbs another" {
	rack "$DEMO" "$DEMO"
	two_boards
	start cyccntd -c lab.conf
	samples_on a
	outages=0
	for trouble in unplug,plug 'power off,power on' 'set wait 100,set wait 0'; do
		sim 0 "${trouble%,*}"
		wait_until board_is a '.state == "down" and .error != ""'
		assert_equal "$(metric 'cyccnt_board_up{board="a"}')" 0
		samples_on b
		sim 0 "${trouble#*,}"
		samples_on a
		assert_equal "$(times_logged 'a: down')" $((++outages))
	done
	resets=$(metric 'cyccnt_resets_total{board="a"}')
	sim 0 reset
	wait_until board_is a ".resets == $resets + 1 and .outages == 3 and .image.name == \"demo.elf\""
	samples_on a
	board_is b '.outages == 0 and .resets == 0 and (has("last_error") | not)'
	stop
}

@test "field 19: the daemon waits for its own probe, and takes no other" {
	rack "$DEMO" "$DEMO"
	sim 1 unplug
	serve -e "$DEMO"
	samples_on default
	sim 0 unplug
	sim 1 plug
	wait_until board_is default '.state == "down" and (.error | contains("that probe is not attached"))'
	run -3 cyccnt info --remote "$url"
	assert_contains "$output" "not attached"
	sim 0 plug
	samples_on default
	board_is default '.probe == "cmsis-dap:SIM0001" and .outages == 1'
	assert_equal "$(times_logged 'default: down')" 1
	assert_truth 1 '.debugger.pcsr_reads == 0'
}

@test "reflashed firmware is never charged to the old names, and a range is split by image" {
	rack "$DEMO"
	cp "$DEMO" firmware.elf
	serve -e firmware.elf --rate 20000
	wait_until holds "$RESULT" '.samples > 0'
	sim 0 load "$CASES"
	wait_until board_is default '(.image_error // "" | contains("is not the firmware")) and .image == null'
	assert_equal "$(metric 'cyccnt_image_mismatch{board="default"}')" 1
	wait_until holds "$RESULT?image=none" '.samples > 0 and all(.functions[]; .name | test("^(0x|\\[)"))'

	assert_equal "$(code /api/v1/boards/default/elf -T "$CASES")" 204
	wait_until holds "$RESULT" ".image.hash == \"$(hash_of "$CASES")\" and (.notes | length) == 2"
	# Every sampled address must be an instruction that the old firmware really has.
	get "$RESULT?image=$(hash_of "$DEMO")&format=cyc" -o old.cyc
	arm-none-eabi-objdump -d "$DEMO" | awk -F: '/^ *[0-9a-f]+:\t/ { print $1 }' |
		while read -r address; do echo $((0x$address)); done | jq -s . >starts.json
	cyccnt report old.cyc --by instruction --format json >old.json
	assert_json old.json '[.instructions[].address] | length > 20 and (. - $starts[0]) == []' --slurpfile starts starts.json

	# The configured file serves too, as soon as it is replaced.
	sim 0 load "$FIRMWARE/cases-Os.elf"
	cp "$FIRMWARE/cases-Os.elf" firmware.elf
	wait_until holds /api/v1/boards/default/images ".images | length == 4 and .[0].hash == \"$(hash_of firmware.elf)\""
	stop
}

@test "timed functions take turns without a halt, inside their true bounds" {
	rack --watch crc32 "$DEMO"
	serve -e "$DEMO" --measure crc32,control_step --budget 'crc32:max<=100'
	wait_until board_is default 'all(.timings[]; .count > 0 and .method == "poll") and .timings[0].over_budget > 0'
	wait_until holds "$RESULT" '[.timings[] | select(.count > 0).name] == ["crc32", "control_step"] or
		[.timings[] | select(.count > 0).name] == ["control_step", "crc32"]'
	get "$RESULT?calls=yes" >result.json
	assert_json result.json '(.timings | length) == 2'
	stop
	assert_truth 0 '.debugger.halts == 0 and .state.watchpoints == 0'
	assert_in_true_bounds crc32
}

@test "with SWO, functions are timed by trace while the sampler runs" {
	rack --core m33 --clock 16MHz --watch crc32 "$DEMO"
	serve -e "$DEMO" --swo 1M --measure crc32
	wait_until holds "$RESULT?calls=yes" '.samples > 0 and .timings[0].method == "trace" and .timings[0].count > 20'
	mv answer.json result.json
	stop
	assert_truth 0 '.debugger.halts == 0 and .state.watchpoints == 0'
	assert_json result.json 'all(.timings[0].calls[].low; IN($truth[0].calls[].last_instruction))' --slurpfile truth truth.json
	assert_in_true_bounds crc32
}

@test "the irq key gives the worst run, the jitter and missed periods, with budgets" {
	local elf=$FIRMWARE/control-late.elf
	rack --clock 2MHz --watch-irqs "$elf"
	serve -e "$elf" --swo 2M --clock 2MHz --irq 28,main --budget '28:max<=500' --budget '28:period.max<=2000'
	wait_until board_is default '.timings | .[0].missed_periods > 2 and .[0].over_budget > 0 and .[1].error and .[2].over_budget > 0'
	wait_until holds "$RESULT" '.irqs[0].method == "trace" and all(.budgets[]; .verdict == "over")'
	get /metrics >metrics.txt
	stop
	assert_truth 0 '.debugger.halts == 0'
	assert_contains "$(<metrics.txt)" "cyccnt_irq_worst_cycles{board=\"default\",function=\"28\"} $(jq '[.boards[0].exceptions[].cycles] | max' truth.json)"
	assert_contains "$(<metrics.txt)" 'cyccnt_irq_jitter_cycles{board="default",function="28"}'
}

@test "a turn waits for its last call, so that a long one counts against the budget" {
	rack "$FIRMWARE/stall.elf"
	serve -e "$FIRMWARE/stall.elf" --clock 1MHz --allow-halt --method halt --budget 'step:max<=100ms'
	wait_until board_is default '.timings[0].count > 0'
	sim 0 raise 6
	wait_until board_is default '.timings[0] | .over_budget > 0 and .dropped == 0'
	stop
}

@test "without SWO, the irq key samples" {
	rack --clock 4MHz "$FIRMWARE/control.elf"
	serve -e "$FIRMWARE/control.elf" --clock 4MHz --irq TIM2_IRQHandler
	wait_until holds "$RESULT" '.irqs[0] | .method == "sample" and .count_low > 0 and (.period.mean - 1600 | fabs) < 80'
	stop
	assert_truth 0 '.debugger.halts == 0'
}

@test "a function that needs halting is timed only with allow_halt, and then exactly" {
	rack --watchpoints 0 "$CASES"
	configure <<<$'[board default]\nelf = '"$CASES"$'\nmeasure = leaf, no_such_function'
	start cyccntd -c lab.conf
	wait_until board_is default 'all(.timings[]; .error) and .samples > 0'
	assert_truth 0 '.debugger.halts == 0'
	echo 'allow_halt = yes' >>lab.conf
	kill -HUP "$daemon"
	wait_until holds "$RESULT?calls=yes" 'any(.timings[]?; .name == "leaf" and .method == "halt" and .count >= 10)'
	mv answer.json result.json
	stop
	assert_truth 0 '.state | (.halted | not) and .breakpoints == 0'
	assert_json result.json '[.timings[].calls[].cycles] - [$truth[0].calls[].cycles] == []' --slurpfile truth truth.json
}

@test "SIGHUP adds and removes boards, leaves the others alone, and keeps all after a bad file" {
	rack "$DEMO" "$DEMO"
	two_boards
	start cyccntd -c lab.conf
	samples_on a
	echo 'raet = 500' >>lab.conf
	kill -HUP "$daemon"
	wait_until logged "the old configuration stays: lab.conf:10: unknown key 'raet'; did you mean 'rate'?"
	assert_equal "$(metric cyccnt_config_reload_failed)" 1
	samples_on b
	sed -i 's/raet/rate/; s/board b/board c/' lab.conf
	kill -HUP "$daemon"
	wait_until logged reloaded
	samples_on c
	holds /api/v1/boards '[.boards[] | [.name, .rate_hz, .outages]] == [["a", 1000, 0], ["c", 500, 0]]'
	assert_equal "$(metric cyccnt_config_reload_failed)" 0
	assert_equal "$(times_logged 'cyccntd: a: ')" 2
	stop
}

@test "what is older than the retention is dropped" {
	rack "$DEMO"
	serve -e "$DEMO" --retention 1s
	wait_until holds /api/v1/boards/default/images '.images | length > 0'
	wait_until holds /api/v1/boards/default/images ".images[0].since_ms > $(jq '.images[0].since_ms' answer.json)"
}

# bats test_tags=realtime
@test "after kill -9 at random moments, 20 times, the store opens and lacks 2 seconds at most" {
	rack "$DEMO" "$DEMO" "$DEMO" "$DEMO"
	# One at a time would take half a minute, so four boards are each killed five times.
	kill_often() {
		local round began_ms killed_ms
		mkdir "$1"
		cd "$1"
		RANDOM=$1
		serve -e "$DEMO" --usb-path "1-$1"
		for round in 1 2 3 4 5; do
			sim $(($1 - 1)) wait pcsr_reads +100
			began_ms=$(date +%s%3N)
			sim $(($1 - 1)) wait pcsr_reads +$((round % 2 * 2000 + RANDOM % 1000))
			killed_ms=$(date +%s%3N)
			kill -9 "$daemon"
			wait "$daemon" 2>/dev/null || true
			cyccnt report data/default.cyc >/dev/null || (($? == 4))
			serve -e "$DEMO" --usb-path "1-$1"
			holds "/api/v1/boards/default/images?until=${killed_ms%???}.${killed_ms: -3}" \
				"([.images[0].until_ms, $began_ms] | max) >= $killed_ms - 2000" ||
				fail "sampled from $began_ms to $killed_ms" "$(cat answer.json)"
		done
		stop
	}
	pids=()
	for board in 1 2 3 4; do
		(
			started=()
			trap 'kill "${started[@]}" 2>/dev/null || true' EXIT
			kill_often $board
		) 3>&- &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
}

@test "with no room to write, sampling and metrics go on, the state says why, and nothing is lost" {
	rack "$DEMO"
	serve -e "$DEMO"
	wait_until holds "$RESULT" '.samples > 0'
	prlimit --pid "$daemon" --fsize=4096:
	wait_until board_is default '.storage_error // "" | contains("default.cyc")'
	samples_on default
	assert_equal "$(metric 'cyccnt_storage_failing{board="default"}')" 1
	assert_contains "$(cyccnt boards --remote "$url")" "nothing is stored"
	taken=$(metric 'cyccnt_samples_total{board="default"}')
	prlimit --pid "$daemon" --fsize=unlimited:
	wait_until board_is default 'has("storage_error") | not'
	holds "$RESULT" ".samples >= $taken"
	assert_equal "$(times_logged 'nothing is being stored')" 1
	stop
}

@test "a disk that is full from the start is named, and used once it has room" {
	mkdir data
	unshare -rm mount -t tmpfs none data 2>/dev/null || skip "this user cannot mount a small disk"
	rack "$DEMO"
	start unshare -rm sh -c 'mount -t tmpfs -o size=2m none data && { cat /dev/zero >data/filler 2>/dev/null; exec "$@"; }' sh \
		cyccntd --listen 127.0.0.1:0 --data-dir data -e "$DEMO"
	wait_until board_is default '.storage_error // "" | test("the disk is full|No space")'
	samples_on default
	rm "/proc/$daemon/cwd/data/filler"
	wait_until holds "$RESULT" '.samples > 0 and .core != null'
	stop
}

@test "two daemons cannot share a folder or a port" {
	rack "$DEMO"
	serve -e "$DEMO"
	run -2 at_rack cyccntd --listen 127.0.0.1:0 --data-dir data -e "$DEMO"
	assert_contains "$output" "another cyccntd uses data"
	run -2 at_rack cyccntd --listen "${url#http://}" --data-dir other -e "$DEMO"
	assert_contains "$output" "Address already in use"
}
