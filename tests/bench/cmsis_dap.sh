#!/usr/bin/env bash
# Sampling and timing through CMSIS-DAP probes, beside OpenOCD on the same virtual probe.
source "$(dirname "$0")/lib.sh"
# shellcheck source=baselines.bash
source "$TOP/tests/bench/baselines.bash"

small=(--packet-size 64 --packet-count 4 --latency 1ms)
large=(--packet-size 512 --packet-count 4 --latency 125us)

theirs=$(openocd_profile_rate "${small[@]}")
ours=$(cyccnt_sample_rate "${small[@]}")
figure "64 B, 1 ms: OpenOCD profile" "$theirs" samples/s
figure "64 B, 1 ms: cyccnt sample" "$ours" samples/s
target "64 B, 1 ms: sample against profile" "$(calc "$ours / $theirs")" times '>=' 4.5

theirs=$(openocd_profile_rate "${large[@]}")
ours=$(cyccnt_sample_rate "${large[@]}")
figure "512 B, 125 us: OpenOCD profile" "$theirs" samples/s
figure "512 B, 125 us: cyccnt sample" "$ours" samples/s
target "512 B, 125 us: sample against the wire's limit" "$(calc "100 * $ours / (4e6 / 46)")" % '>=' 95

theirs=$(openocd_tcl_call_rate "${small[@]}")
ours=$(cyccnt_call_rate "${small[@]}")
figure "64 B, 1 ms: OpenOCD Tcl loop" "$theirs" calls/s
figure "64 B, 1 ms: cyccnt measure" "$ours" calls/s
target "64 B, 1 ms: measure against the Tcl loop" "$(calc "$ours / $theirs")" times '>=' 20
target "64 B, 1 ms: round trips a call, start-up included" \
	"$(jq '.boards[0].debugger.round_trips / 1000' truth.json)" trips '<=' 1.1

figure "512 B, 125 us: OpenOCD Tcl loop" "$(openocd_tcl_call_rate "${large[@]}")" calls/s
figure "512 B, 125 us: cyccnt measure" "$(cyccnt_call_rate "${large[@]}")" calls/s

# cost DURATION SIM_OPTION...: sets core_share (percent) and peak_mb of cyccnt alone.
cost() {
	in_time "${@:2}" -- /usr/bin/time -f '%e %U %S %M' -o time.txt cyccnt sample -e "$CASES" -t "$1"
	read -r core_share peak_mb < <(awk '{ print 100 * ($2 + $3) / $1, $4 / 1024 }' time.txt)
}

cost 2s "${small[@]}"
target "64 B, 1 ms: host processor while sampling" "$core_share" "% core" '<=' 25
cost 2s "${large[@]}"
short_mb=$peak_mb
cost 20s "${large[@]}"
target "512 B, 125 us: host processor while sampling" "$core_share" "% core" '<=' 25
target "memory while sampling for 20 s" "$peak_mb" MB '<=' 50
target "memory after 20 s against after 2 s" "$(calc "$peak_mb / $short_mb")" times '<=' 1.05
