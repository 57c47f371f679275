#!/usr/bin/env bats
# Random WAIT, FAULT, garbled answers, resets, unplugs and signals, at every job on every back end: no crash,
# hang, leak or wrong figure, and the target is left as it was found.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run sets
load helpers
load sim
load nohalt
load soak

# The short run has the first ten jobs on each of WAYS, each later one on one, and four on an ST-Link.
SEEDS=$(seeds {1..49} 50 56 62 66 73 75 81 86 90 98 100 105 109 113 114)

WAYS=(cmsis-dap small-packets cmsis-dap-v1 jlink openocd)
JOBS=(halt handler masked ram sample stacks tasks poll trace irq region top irq-halt trigger info recording selftest
	kernel waits talks systick)
EVENTS=(none reset unplug signal kill wipe)

plan_job() {
	case $job in
	halt) pick name leaf recurse qsort loop_head shared_work called_from_ram ;;
	handler) name=SysTick_Handler ;;
	masked) name=recurse arguments=(--mask-irq) ;;
	ram) name=ram_func board+=(--watch ram_func) ;;
	sample) arguments=(sample -t 300ms) ;;
	stacks) arguments=(sample -t 300ms --stacks) ;;
	tasks) elf=$FIRMWARE/rtos.elf arguments=(sample -t 300ms --tasks) ;;
	poll) elf=$FIRMWARE/nohalt.elf name=work arguments=(--no-halt --timeout 1s -n 10) board+=(--watch work) ;;
	trace) elf=$FIRMWARE/nohalt.elf name=work arguments=(--method trace --swo 8M) board+=(--core m33 --watch work) ;;
	irq) elf=$FIRMWARE/interrupts.elf arguments=(irq --clock 16MHz --swo 8M -t 300ms) board+=(--watch-irqs) ;;
	region) name=$(address_of "$elf" region_from)..$(address_of "$elf" region_to) && board+=(--region "$name") ;;
	top) arguments=(top -t 300ms) ;;
	irq-halt) elf=$FIRMWARE/interrupts.elf arguments=(irq --clock 16MHz --timeout 1s -n 10 SysTick 28) ;;
	trigger) elf=$FIRMWARE/interrupts-quiet.elf arguments=(irq --clock 16MHz --timeout 1s --trigger -n 20 EXTI0_IRQHandler) ;;
	info) arguments=(info --clock 16MHz) packets=$((packets / 6)) ;;
	recording) name=recurse arguments=(-o run.cyc) ;;
	selftest) elf=$FIRMWARE/straight.elf arguments=(selftest) packets=$((packets * 8)) board+=(--clock 2MHz) ;;
	kernel) elf=$FIRMWARE/rtos.elf name=copy_small alive=crunch ;;
	waits) elf=$FIRMWARE/needs.elf alive=sleeps && pick name yields raises sleeps lengthy ;;
	talks) elf=$FIRMWARE/needs-talks.elf name=plain alive=talks ;;
	systick) elf=$FIRMWARE/needs-m0tick.elf alive=sleeps board+=(--core m0plus) && pick name plain yields ;;
	esac
	# These stop some time after calibrating, and a function that cyccnt does not time shows that they still run.
	[[ -z $alive ]] || board+=(--watch "$alive") arguments=(-n 8) packets=$((packets + 150))
	[[ -z $name ]] || arguments=(measure --clock 16MHz --timeout 3s -n 30 "${arguments[@]}" "$name")
}

plan() {
	RANDOM=$1
	board=(--seed "$1") arguments=() name='' alive='' elf=$FIRMWARE/cases.elf
	# Every job on each of WAYS, then every job on an ST-Link, and so on.
	local turn=$(($1 % ((${#WAYS[@]} + 1) * ${#JOBS[@]})))
	way=stlink job=${JOBS[turn % ${#JOBS[@]}]}
	((turn >= ${#WAYS[@]} * ${#JOBS[@]})) || way=${WAYS[turn % ${#WAYS[@]}]} job=${JOBS[turn / ${#WAYS[@]}]}
	# OpenOCD leaves halting debug on, and with it the firmware's next semihosting call would stop the core for good.
	[[ $job/$way != talks/openocd ]] || way=cmsis-dap
	CYC_WAY=$way
	pick event "${EVENTS[@]}"
	pick wait 0 5 25
	pick fault 0 0.02 0.2
	pick garble 0 0.5 3
	pick wipes none units all
	pick signal INT TERM HUP
	packets=$((20 + RANDOM % 250))
	board+=(--reset-wipes "$wipes")
	case $way in
	small-packets) board+=(--packet-size 64 --packet-count 2 --latency 250us) ;;
	cmsis-dap-v1) board+=(--probe cmsis-dap-v1 --packet-size 512) ;;
	stlink)
		pick model stlink stlink-v2 stlink-v3
		pick failure stops continues hides
		pick contrary on off
		board+=(--probe "$model" --list-failure "$failure" --stlink-contrary="$contrary")
		;;
	# OpenOCD 0.12 passes a short answer on as if it were data; see docs/probes.md.
	openocd) garble=0 ;;
	esac
	plan_job
}

# The board's command. After a fatal event, the next command has to clean up.
script='sim() { cyccnt-sim --control "$*"; }
	sim set wait "$wait"; sim set fault "$fault"; sim set garble "$garble"
	set -m; timeout --foreground --preserve-status -s ABRT 100 bash -c "echo \$\$ >pid; exec \"\$@\"" - "$@" & job=$!; set +m
	{
		sim wait packets "$packets"
		case $event in
		reset | wipe | unplug) sim "$event" ;;
		signal) kill -"$signal" "$(cat pid)" ;;
		kill) kill -KILL "$(cat pid)" ;;
		esac
	} >/dev/null 2>&1 &
	trouble=$!
	wait $job; status=$?
	pkill -P $trouble; kill $trouble 2>/dev/null; wait $trouble
	sim set wait 0; sim set fault 0; sim set garble 0; sim plug 2>/dev/null
	# The OpenOCD of a killed run dies a moment after it, and holds the probe until then.
	for _ in {1..50}; do [[ $CYC_WAY/$event == openocd/kill ]] && ! cyccnt info --clock 16MHz >&2 || break; done
	[[ $status == [04] && $event != unplug ]] || cyccnt info --clock 16MHz >&2 || exit 100
	[[ -z $alive ]] || timeout 20 cyccnt-sim --control "wait calls_returned +3" || exit 101
	exit $status'

judge() {
	# 137 is the kill. A signal can also come before the program has begun.
	case $status in
	# On a slow link poll cannot tell these calls apart, and says so.
	3 | 4) [[ $event != none || $fault$garble != 00 || $job/$stderr == poll/*"too short"* ]] || fail "status $status without a cause" "$stderr" ;;
	137) assert_equal "$event" kill ;;
	esac
	# A trigger writes to the NVIC, as it was asked to.
	if [[ $job == trigger ]]; then assert_left_as_found; else assert_untouched; fi
	[[ $alive || $job =~ halt|handler|masked|ram|stacks|region|trigger|recording|selftest ]] || assert_truth '.debugger.halts == 0'
	[[ $job != recording ]] || judge_recording
	# Only a run that failed, or that a signal met before it had begun, may have no result.
	[[ $status == 0 ]] || json_holds result.json 'type == "object"' 2>/dev/null || return 0
	judge_figures
}

# It tells what was printed. That of a killed run has true figures too, if it has begun.
judge_recording() {
	[[ -e run.cyc ]] || { [[ $status == 137 ]] || assert_json <(echo "${output:-0}") '[.timings?[].count] | add // 0 | . == 0'; return; }
	cyccnt report run.cyc --format json >recorded.json || (($? == 4))
	[[ $status == 137 ]] || assert_equal "$(jq -c .timings recorded.json)" "$(jq -c .timings result.json)"
	mv recorded.json result.json
}

judge_figures() {
	# Trouble may cost every call. Without any, a run that says that it is complete has some.
	if [[ $name || $job =~ irq|trigger ]] && json_holds result.json '[.timings[]?.count, .irqs[]?.count] | add // 0 | . == 0'; then
		[[ $status != 0 || $job == irq && $event$fault$garble != none00 ]] || fail "status 0 without a figure"
		return
	fi
	case $job in
	irq) assert_exceptions ;;
	irq-halt)
		assert_json result.json 'all(.irqs[]; .name as $name | [.duration.calls[]?.cycles]
			- [$truth[0].boards[0].calls[] | select(.name == $name) | .cycles] == [])' --slurpfile truth truth.json
		;;
	# From the model's 12 cycles up into the critical section of 500.
	trigger) assert_json result.json 'all(.irqs[].latency.calls[]?; .high >= 12 and .low < 600)' ;;
	poll) assert_polled work "$(calls_of work)" ;;
	trace) assert_traced work "$(calls_of work)" ;;
	sample | stacks | tasks | top)
		assert_truth '($result.samples // 0) <= .debugger.pcsr_reads and ($result.cycles // 0) <= .cycles + 3 * .debugger.halts'
		;;
	info) assert_json result.json '.core == "Cortex-M4" and .image.matches and .breakpoints == {total: 6, free: 6}' ;;
	# The simulated chip is as cyccnt assumes, so trouble on the link may cost checks, but must fail none.
	selftest)
		assert_json result.json 'all(.checks[]; .verdict != "fail") and (.checks.halt_overhead.seen.cycles | . == null or .min == 3 and .max == 3)'
		;;
	ram) assert_bounded "$name" "$(calls_of "$name")" 1000 ;;
	region) assert_exact "$name" "$(calls_of "$name")" 1000 region ;;
	*) assert_exact "$name" "$(calls_of "$name")" 1000 ;;
	esac
}

# soak PART: every third seed, so that each test stays far below its time limit.
soak() {
	for seed in $SEEDS; do
		((seed % 3 == $1)) || continue
		plan "$seed"
		rm -f run.cyc* pid
		echo "seed $seed: $way, ${arguments[*]}; wait $wait, fault $fault, garble $garble; $event at $packets"
		export CYC_WAY event wait fault garble signal packets alive
		STATUS='0|3|4|137' on_board "${board[@]}" "$elf" -- bash -c "$script" soak cyccnt "${arguments[@]}" -e "$elf" --format json
		judge
	done
}

@test "soak: seeds ${CYC_SOAK:-of the short run}, part 1" {
	soak 0
}

@test "soak: seeds ${CYC_SOAK:-of the short run}, part 2" {
	soak 1
}

@test "soak: seeds ${CYC_SOAK:-of the short run}, part 3" {
	soak 2
}
