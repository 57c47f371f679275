#!/bin/bash
# A 10 kHz control loop on a Cortex-M4, timed without a halt: by its stack frames over SWO, and by sampling.
# shellcheck source=tests/bench/lib.sh
source "$(dirname "$0")/lib.sh"

elf=$FIRMWARE/control.elf

# traced BAUD [SIM_OPTION...]: the share of the calls that were timed, in percent.
traced() {
	cyccnt-sim "${@:2}" "$elf" -- cyccnt measure -e "$elf" --swo "$1" -n 10000 --format json control_step 2>/dev/null >trace.json
	jq '.timings[0] | 100 * .count / (.count + .dropped)' trace.json
}

target "frames, 8 Mbaud: calls timed" "$(traced 8M)" % '>=' 70
target "frames: widest bounds" "$(jq '[.timings[0].calls[] | .high - .low] | max' trace.json)" cycles '<=' 16
figure "frames, ST-Link V2, 2 Mbaud: calls timed" "$(traced 2M --probe stlink-v2 --latency 1ms)" %

cyccnt-sim --truth truth.json --watch TIM2_IRQHandler "$elf" -- cyccnt irq -e "$elf" --no-halt --speed 4MHz --format json 28 \
	2>/dev/null >sample.json
mean=$(jq '.boards[0].calls | map(.cycles) | add / length' truth.json)
target "sample, 4 MHz: error of the handler's mean" "$(jq "100 * (.irqs[0].duration.mean / $mean - 1 | fabs)" sample.json)" % '<=' 3
target "sample, 4 MHz: error of its period" "$(jq '100 * (.irqs[0].period.mean / 1600 - 1 | fabs)' sample.json)" % '<=' 1
