#!/usr/bin/env bats
# A daemon meets link faults, resets, unplugs, reloads, jobs, leases and dying clients in random order: no crash,
# hang, leak or wrong figure, and the target is left as it was found.
# shellcheck disable=SC2016,SC2034,SC2154 # jq's and eval's variables; those of the helpers
load helpers
load daemon
load soak

ACTS=(reset wipe unplug reload job job dead_job lease dead_lease query)

settings() {
	pick rate 200 1000 5000
	configure <<-END
		[board b]
		elf = $CASES
		clock = 1MHz
		rate = $rate
		measure = leaf
		method = halt
		allow_halt = yes
	END
}

# client COMMAND...: it may fail for the trouble on the link, and in no other way.
client() {
	local status=0
	at_rack timeout -s ABRT 100 "$@" 2>>client.log || status=$?
	[[ $status == [034] ]] || fail "status $status of $*"
}

act_reset() {
	sim 0 reset
}

act_wipe() {
	sim 0 wipe
}

# Until the daemon is back, nothing else befalls the board: it could not tell what it had left there.
act_unplug() {
	sim 0 unplug
	wait_until board_is b '.state == "down"'
	sim 0 plug
	wait_until board_is b '.state == "sampling"'
}

act_reload() {
	local before
	before=$(times_logged reloaded)
	settings
	kill -HUP "$daemon"
	wait_until eval '(($(times_logged reloaded) > before)) || ! kill -0 "$daemon"'
}

act_job() {
	pick name leaf recurse qsort
	client cyccnt measure --remote "$url" --timeout 1s -n 5 "$name" --format json >>results.json
}

# The client dies once its job has the core, unless the link has ended the job by then.
act_dead_job() {
	background cyccnt measure --remote "$url" --timeout 0 -n 1000000 recurse >/dev/null 2>>client.log
	wait_until eval 'board_is b ".state == \"busy\"" || ! kill -0 "$pid" 2>/dev/null'
	kill -KILL "$pid" 2>/dev/null || true
	wait "$pid" || true
}

act_lease() {
	client cyccnt lend --remote "$url" -- cyccnt measure -e "$CASES" --clock 1MHz --timeout 1s -n 5 leaf --format json >>results.json
}

act_dead_lease() {
	at_rack cyccnt lend --remote "$url" -- sh -c 'kill -KILL $PPID' 2>>client.log || assert_equal $? 137
}

act_query() {
	get /metrics >/dev/null
	[[ $(code '/api/v1/boards/b/result?format=html') =~ 200|404 ]]
}

judge() {
	local knob
	for knob in wait fault garble; do
		sim 0 set $knob 0
	done
	samples_on b
	cyccnt measure --remote "$url" -n 5 leaf --format json >last.json
	assert_json last.json '.timings[0].count == 5'
	stop
	cyccnt report data/b.cyc --format json >history.json || (($? == 4))
	assert_truth 0 '.debugger | .memory_writes == 0 and .cyccnt_writes == 0 and .counter_disables == 0'
	assert_json truth.json '.faults == 0 and (.state | (.halted or .masked or .debug_enabled | not)
		and .breakpoints == 0 and .watchpoints == 0 and .fp_ctrl % 2 == 0)'
	assert_json truth.json '.calls as $true | all($results[].timings[]?; .name as $name
		| [.calls[]? | .low, .high] - [$true[] | select(.name == $name) | .cycles] == [])' \
		--slurpfile results <(cat results.json last.json history.json)
	assert_json history.json '.samples <= $truth[0].debugger.pcsr_reads' --slurpfile truth truth.json
}

@test "soak of the daemon: seeds ${CYC_SOAK:-of the short run}" {
	for seed in $(seeds 1); do
		RANDOM=$seed
		rm -rf data env.txt ./*.log
		: >results.json
		pick probe cmsis-dap jlink stlink
		rack --seed "$seed" --probe "$probe" "$CASES"
		board=$pid
		settings
		start cyccntd -c lab.conf
		# Each act in turn, from a random start and in random steps, so that none is left out.
		pick stride 1 3 7 9
		for ((i = 0, at = RANDOM; i < ${#ACTS[@]}; i++, at += stride)); do
			pick trouble 'wait 0' 'wait 20' 'fault 0' 'fault 0.1' 'garble 0' 'garble 1'
			echo "seed $seed: $probe, $trouble, ${ACTS[at % ${#ACTS[@]}]}"
			sim 0 set "$trouble"
			"act_${ACTS[at % ${#ACTS[@]}]}"
		done
		judge
		kill "$board"
		wait "$board" || true
		started=() board_env=()
	done
}
