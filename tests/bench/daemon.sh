#!/usr/bin/env bash
# cyccntd with a rack of 16 boards, with a week of history, and under ThreadSanitizer.
# The daemon's processor time includes that of the simulator's USB shim, which runs inside it.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"
BOARDS=16
RUN_SECONDS=10

# serve SIM_ARGUMENT...: sets simulator and daemon (pids), and url.
serve() {
	: >daemon.log
	# shellcheck disable=SC2016 # the inner shell's pid
	cyccnt-sim "$@" -- sh -c 'echo $$ >daemon.pid; exec cyccntd -c lab.conf' 2>>daemon.log &
	simulator=$!
	until url=$(grep -o 'http://[0-9.:]*' daemon.log); do
		kill -0 $simulator
		sleep 0.05
	done
	daemon=$(<daemon.pid)
}

stop() {
	[[ -z ${simulator:-} ]] || { kill "$simulator" && wait "$simulator"; } || true
	simulator=
}
trap 'ended=$?; stop; missed=$((missed || ended)); finish' EXIT

get() {
	curl -sSf --noproxy '*' "${@:2}" "$url$1"
}

# await FILTER: until it is true of the list of boards.
await() {
	until get /api/v1/boards | jq -e ".boards | $1" >/dev/null; do sleep 0.05; done
}

now() {
	date +%s.%N
}

samples() {
	get /api/v1/boards | jq '[.boards[].samples] | add'
}

cpu_seconds() {
	awk -v hz="$(getconf CLK_TCK)" '{ print ($14 + $15) / hz }' "/proc/$daemon/stat"
}

memory_mb() {
	awk -v key="$1:" '$1 == key { print $2 / 1024 }' "/proc/$daemon/status"
}

# slowest PATH...: the seconds that the slowest answer took.
slowest() {
	for path; do get "$path" -o answer -w '%{time_total}\n'; done | sort -g | tail -n 1
}

printf '[daemon]\nlisten = 127.0.0.1:0\ndata_dir = data\nretention = 36500d\n' | tee daemon.conf >lab.conf
images=()
for ((i = 1; i <= BOARDS; i++)); do
	printf '[board b%d]\nusb_path = 1-%d\nelf = %s\n' $i $i "$DEMO" >>lab.conf
	images+=("$DEMO")
done
# A slow clock leaves the host's cores to the daemon; a sample costs it the same.
serve --clock 500kHz "${images[@]}"
await 'all(.samples > 0)'
began=$(now) cpu_before=$(cpu_seconds) samples_before=$(samples)
sleep $RUN_SECONDS
early_mb=$(memory_mb RssAnon)
sleep $((9 * RUN_SECONDS))
seconds=$(calc "$(now) - $began")
target "daemon: samples a second on each of $BOARDS boards" "$(calc "($(samples) - $samples_before) / $seconds / $BOARDS")" /s '>=' 950
target 'daemon: their share of one core' "$(calc "100 * ($(cpu_seconds) - $cpu_before) / $seconds")" % '<=' 25
target 'daemon: peak memory' "$(memory_mb VmHWM)" MB '<=' 100
figure "daemon: own memory after $RUN_SECONDS s" "$early_mb" MB
target 'daemon: its growth over ten times the run' "$(calc "$(memory_mb RssAnon) - $early_mb")" MB '<=' 2

cyccnt sample --remote "$url" --board b1 -t 5s >/dev/null &
job=$!
await '.[0].state == "busy"'
mapfile -t scrapes < <(yes /metrics | head -n 50)
target 'daemon: the slowest of 50 /metrics while a job runs' "$(calc "1000 * $(slowest "${scrapes[@]}")")" ms '<=' 50
wait $job
stop

# All but the last hour is fed by the minute, which is what the first thinning would make of it.
big_image board.elf 5
printf '%s\n' daemon 'timing|f' 'step|60' 'random|10020|60000|600' 'step|1' 'random|3600|1000|10' |
	"$BUILD/tests/recordings/fake-run" data/week.cyc board.elf
target 'daemon: a week of one board' "$(calc "$(cat data/week.cyc* | wc -c) / 1e6")" MB '<=' 500
printf '[board week]\nusb_path = 9-9\n[board live]\nusb_path = 1-1\n' | cat daemon.conf - >lab.conf
end=$(($(date -d "$(cyccnt report data/week.cyc --format json | jq -r .started)" +%s) + 604800))
serve "$DEMO"
ranges=()
for hours in 168,0 168,84 25,23 4,0 1,0; do
	for format in json html; do
		ranges+=("/api/v1/boards/week/result?since=$((end - 3600 * ${hours%,*}))&until=$((end - 3600 * ${hours#*,}))&format=$format")
	done
done
get "${ranges[0]}" | jq -e '.samples == 604800000' >/dev/null
target 'daemon: the slowest of ten ranges of that week' "$(slowest "${ranges[@]}")" s '<=' 2
stop

cat >replug.sh <<'EOF'
cyccntd -c lab.conf 2>replug.log &
cyccnt-sim --control 'wait pcsr_reads +100'
cyccnt-sim --control unplug
sleep 6
cyccnt-sim --control plug
/usr/bin/time -f %e -o back.txt cyccnt-sim --control 'wait pcsr_reads +100'
kill $! && wait
EOF
printf '[board live]\nelf = %s\n' "$DEMO" | cat daemon.conf - >lab.conf
cyccnt-sim "$DEMO" -- sh replug.sh
target 'daemon: from plugging in to sampling, after a long absence' "$(<back.txt)" s '<=' 5

# The system tests again, with only the daemon replaced.
mkdir thread mixed races
if ! (cd thread && "$TOP/configure" --enable-sanitizers=thread && make -j "$(nproc)" cyccntd) >thread.log 2>&1; then
	tail thread.log
	exit 1
fi
ln -s "$BUILD"/* mixed
ln -sf "$PWD/thread/cyccntd" mixed
# The reports are in the tests' logs: with a log_path, the daemon does not see the virtual probes.
TMPDIR=$PWD/races TSAN_OPTIONS="suppressions='$TOP/tests/bench/threads.supp'" CYC_BUILD=mixed timeout 400 \
	bats --tap --no-tempdir-cleanup "$TOP"/tests/system/daemon*.bats </dev/null >thread.tap || grep -v '^ok' thread.tap
grep -rah --include '*.log' 'SUMMARY: ThreadSanitizer' races | tee reports.txt || true
target 'daemon: system tests that pass under ThreadSanitizer' "$(grep -c '^ok' thread.tap || true)" tests '>=' \
	"$(cat "$TOP"/tests/system/daemon*.bats | grep -c '^@test')"
target 'daemon: its reports' "$(wc -l <reports.txt)" reports '<=' 0
