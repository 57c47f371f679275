#!/usr/bin/env bats
# Jobs and leases from elsewhere. The clients see no probe unless they run at_rack.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # jq's variables; each test is a subshell; those that the helpers set
load helpers
load daemon

shape() {
	jq -c '[paths(scalars) | map(strings) | join(".")] | unique' "$1"
}

@test "info, measure and sample give what they give locally, with the same exit status" {
	rack "$CASES"
	measure=(measure -e "$CASES" --clock 16MHz -n 20 --mask-irq fixed)
	at_rack cyccnt "${measure[@]}" -o local.json >local.txt
	at_rack cyccnt info -e "$CASES" --clock 16MHz >local-info.txt
	run -2 at_rack cyccnt measure -e "$DEMO" crc32
	wrong_image=$output
	serve -e "$CASES" --allow-halt

	cyccnt --remote "$url" --board default "${measure[@]}" -o remote.json -o remote.cyc >remote.txt
	diff <(grep -v -e '^Measured' -e Slowest local.txt) <(grep -v -e '^Measured' -e Slowest remote.txt)
	assert_equal "$(shape remote.json)" "$(shape local.json)"
	assert_truth 0 '[.calls[] | select(.name == "fixed")] | length >= 40'
	assert_json remote.json '[.timings[0].calls[].cycles] | length == 20 and . - [$truth[0].calls[].cycles] == []' \
		--slurpfile truth truth.json
	diff remote.txt <(cyccnt report remote.cyc)

	export CYCCNT_REMOTE=$url
	# The figures of the link are measured each time.
	diff <(sed '/^Link/d; /faster clock/,$d' local-info.txt) <(cyccnt info --clock 16MHz | sed '/^Link/d; /faster clock/,$d')
	cyccnt sample -t 200ms --format json >sample.json
	assert_json sample.json '.samples > 100 and .disturbance.halts == 0 and .image.name == "cases.elf"'
	run -1 cyccnt measure -n 2 leaf --budget 'leaf:max<=1'
	run -2 cyccnt measure laef
	assert_contains "$output" leaf
	run -2 cyccnt measure -e "$DEMO" crc32
	assert_equal "$output" "$wrong_image"
	run -2 cyccnt info -e "$DEMO"
	run -4 cyccnt measure --timeout 100ms Reset_Handler
	run -2 cyccnt sample -o missing/out.json
	samples_on default
	stop
}

@test "irq --masked works from elsewhere" {
	rack "$FIRMWARE/critical.elf"
	serve -e "$FIRMWARE/critical.elf" --allow-halt
	cyccnt irq --remote "$url" --masked -n 2 -t 300ms flush_log repair --format json >remote.json
	assert_json remote.json '[.masked[] | [.name, .state, .count, .line > 0]] == [["flush_log", "ran", 2, true], ["repair", "never_ran", 0, true]]'
	stop
}

@test "--record shows parameters but no variable that the configuration lacks, and --stop-over is refused" {
	rack "$FIRMWARE/arguments.elf"
	serve -e "$FIRMWARE/arguments.elf" --allow-halt
	export CYCCNT_REMOTE=$url
	cyccnt measure --clock 16MHz -n 8 --record bias -o remote.json decode
	assert_json remote.json '.timings[0] | (.calls | map(.values.bias) | unique) == [-7] and .slowest.parameters[1].value == "MODE_FULL"'
	run -3 cyccnt measure --record turn decode
	assert_contains "$output" "watch = turn"
	run -3 cyccnt measure --record 'packet->id' decode
	run -2 cyccnt measure --stop-over 1000 decode
	assert_contains "$output" "cyccnt lend"
	stop
}

@test "a remote tree is the one locally" {
	rack "$FIRMWARE/callees.elf"
	tree=(tree -e "$FIRMWARE/callees.elf" --clock 16MHz -n 4 --depth 1 --format json decode)
	at_rack cyccnt "${tree[@]}" >local.json
	serve --allow-halt
	cyccnt --remote "$url" "${tree[@]}" >remote.json
	assert_equal "$(jq -c '.trees[0] | .typical, .slowest' remote.json)" "$(jq -c '.trees[0] | .typical, .slowest' local.json)"
	assert_json remote.json '.trees[0].difference.name == "rebuild_table"'
	stop
}

@test "without allow_halt a job says that it did not halt, and what must halt is refused" {
	rack --core m33 "$DEMO"
	serve -e "$DEMO"
	run -0 --separate-stderr cyccnt measure --remote "$url" -n 3 crc32 --format json
	assert_contains "$stderr" "a non-halting method was used"
	assert_json <(echo "$output") '.timings[0] | .count == 3 and .method == "poll"'
	for option in '--method halt' --mask-irq '--freeze timers' --reset --wait-reset; do
		# shellcheck disable=SC2086 # an option and its value
		run -3 cyccnt measure --remote "$url" $option crc32
		assert_contains "$output" allow_halt
	done
	run -3 cyccnt irq --remote "$url" --masked -e "$FIRMWARE/critical.elf" --force
	assert_contains "$output" allow_halt
	run -3 cyccnt irq --remote "$url" --trigger TIM2_IRQHandler
	assert_contains "$output" allow_halt
	assert_truth 0 '.debugger | .halts == 0 and .resets == 0 and .memory_writes == 0'
}

@test "irq runs remotely; a write to memory, a host file and a probe option are refused even with allow_halt" {
	rack --watch-irqs "$DEMO"
	serve -e "$DEMO" --allow-halt --swo 4M --clock 1MHz
	export CYCCNT_REMOTE=$url
	cyccnt irq -n 10 SysTick --format json >irq.json
	assert_json irq.json '.irqs[0] | .exception == 15 and .count >= 10 and (.period.mean - 16000 | fabs) < 800'
	assert_truth 0 '.debugger.halts == 0'
	assert_json irq.json 'all(.irqs[0].duration.calls[].cycles; IN($truth[0].exceptions[] | select(.number == 15).cycles))' \
		--slurpfile truth truth.json
	run -2 cyccnt irq --trigger-write 0x40013c10=1 6
	assert_contains "$output" "--trigger-write is refused"
	run -2 cyccnt sample -f board.cfg
	assert_contains "$output" "-f is refused"
	run -2 cyccnt sample -p jlink
	assert_contains "$output" "CYCCNT_REMOTE is set"
	assert_truth 0 '.debugger.memory_writes == 0'
	STATUS=4 run_checked cyccnt measure --method halt --reset -n 1 main --timeout 200ms
	samples_on default
	assert_truth 0 '.resets == 1'
	board_is default '.resets == 0'
}

@test "jobs queue in order, Ctrl-C keeps what was found, and a client that is killed ends its job" {
	rack "$CASES"
	serve -e "$CASES" --allow-halt
	background cyccnt sample --remote "$url" --format json >first.json
	first=$pid
	wait_until board_is default '.state == "busy"'
	background cyccnt measure --remote "$url" --timeout 0 Reset_Handler 2>second.log
	second=$pid
	wait_until grep -q "behind 1 other" second.log
	background cyccnt measure --remote "$url" -n 3 leaf --format json >third.json 2>third.log
	third=$pid
	wait_until grep -q "behind 2 others" third.log
	run -3 cyccnt info --remote "$url" --wait 100ms
	assert_contains "$output" "still busy"
	assert_equal "$(metric 'cyccnt_jobs_queued{board="default"}')" 2

	sim 0 wait pcsr_reads +1000
	kill -INT "$first"
	wait "$first"
	assert_json first.json '.samples >= 500'
	wait_until assert_truth 0 '.state.breakpoints > 0' 2>/dev/null
	kill -9 "$second"
	wait "$third"
	assert_json third.json '.timings[0].count == 3'
	samples_on default
	assert_truth 0 '.state | .breakpoints == 0 and (.halted | not)'
	stop
}

@test "a job keeps what it has when the probe is pulled, or the daemon stops" {
	rack "$DEMO"
	serve -e "$DEMO"
	for case in 'sim 0 unplug:3' 'stop:4'; do
		background cyccnt sample --remote "$url" -t 100s --format json >out.json 2>job.log
		wait_until board_is default '.state == "busy"'
		sim 0 wait pcsr_reads +5000
		${case%:*}
		status=0
		wait "$pid" || status=$?
		assert_equal $status "${case#*:}"
		assert_json out.json '.samples > 1000'
		[[ $case == stop:* ]] || { sim 0 plug && samples_on default; }
	done
	run -3 cyccnt boards --remote "$url"
	assert_contains "$output" "cannot reach a daemon"
}

@test "a job that is the first to find a board back shows it as busy" {
	rack "$DEMO"
	sim 0 unplug
	serve -e "$DEMO"
	wait_until board_is default '.state == "down"'
	# The lease keeps the daemon from trying the probe before the job does.
	background cyccnt lend --remote "$url" -- sh -c 'touch held; exec sleep 100'
	holder=$pid
	wait_until test -e held
	sim 0 plug
	background cyccnt sample --remote "$url" >/dev/null 2>job.log
	wait_until board_is default '.queued == 1'
	kill "$holder"
	sim 0 wait pcsr_reads +100
	board_is default '.state == "busy"'
}

@test "lend frees one probe for a command that flashes and measures, and takes the new image" {
	rack "$DEMO" "$DEMO"
	configure <<-EOF
		[board a]
		probe = cmsis-dap:SIM0001
		elf = $DEMO
		[board b]
		usb_path = 1-2
		elf = $DEMO
	EOF
	start cyccntd -c lab.conf
	samples_on b
	run -2 cyccnt info --remote "$url"
	assert_contains "$output" "--board: a, b"
	cat >job.sh <<-'EOF'
		set -e
		echo "$CYCCNT_PROBE_SERIAL" >serial.txt
		cyccnt-sim --board 1 --control "load $2"
		cp "$2" new.elf
		cyccnt measure -e new.elf -n 3 leaf --format json >here.json
		cyccnt sample --remote "$1" --board b -e new.elf -t 100ms --format json >there.json
		curl -s --noproxy '*' "$1/metrics" >metrics.txt
		exit 7
	EOF
	run -7 at_rack env CYCCNT_REMOTE="$url" cyccnt lend --board b -e new.elf -- sh job.sh "$url" "$CASES"
	assert_equal "$(cat serial.txt)" SIM0002
	assert_json here.json '.probe == "cmsis-dap:SIM0002" and .timings[0].method == "halt" and .timings[0].count == 3'
	assert_json there.json '.samples > 0'
	grep -qx 'cyccnt_board_up{board="b"} 1' metrics.txt
	grep -qx 'cyccnt_board_lent{board="b"} 1' metrics.txt
	samples_on b
	board_is b ".image.hash == \"$(hash_of "$CASES")\" and .resets == 0 and .outages == 0 and .last_error == null"
	run -0 cyccnt boards --remote "$url"
	[[ ${lines[1]} =~ ^a\ +sampling\ +cmsis-dap:SIM0001\ +no\ +demo.elf ]]
	stop
	start cyccntd -c lab.conf
	wait_until board_is b ".image.hash == \"$(hash_of "$CASES")\""
}

@test "leases queue, pass on signals and statuses, and end when the client is killed" {
	rack "$DEMO"
	serve -e "$DEMO"
	export CYCCNT_REMOTE=$url
	run -127 cyccnt lend -- no-such-flasher
	run -2 cyccnt lend true
	run -2 cyccnt lend -e missing.elf -- true
	assert_contains "$output" "did not get the image"
	for signal in TERM KILL; do
		rm -f child.pid
		background cyccnt lend --remote "$url" -- sh -c 'echo $$ >child.pid; exec sleep 100'
		holder=$pid
		wait_until test -s child.pid
		started+=("$(cat child.pid)")
		run -3 cyccnt lend --wait 0 -- touch too-early
		assert_contains "$output" "still lent"
		background cyccnt lend --remote "$url" --wait 5m -- touch "after-$signal" 2>waiter.log
		wait_until board_is default '.state == "lent" and .queued == 1'
		[[ ! -e after-$signal && ! -e too-early ]]
		kill -$signal "$holder"
		status=0
		wait "$holder" || status=$?
		assert_equal $status $((128 + $(kill -l $signal)))
		wait "$pid"
		[[ -e after-$signal ]]
	done
	background cyccnt lend --remote "$url" -- sh -c 'touch held; exec sleep 100' 2>holder.log
	wait_until test -e held
	wait_until board_is default '.state == "lent"'
	assert_equal "$(code /api/v1/boards/default/lease -X DELETE)" 204
	wait_until grep -q "the lease is over" holder.log
	samples_on default
	stop
}
