#!/usr/bin/env bash
# Call trees through a CMSIS-DAP probe with 64-byte packets and a round trip of 1 ms.
source "$(dirname "$0")/lib.sh"

probe=(--packet-size 64 --latency 1ms)

# follow IMAGE CLOCK ARGUMENT...
follow() {
	timed cyccnt-sim --clock "$2" "${probe[@]}" --truth truth.json "${watch[@]}" "$FIRMWARE/$1.elf" -- \
		cyccnt tree -e "$FIRMWARE/$1.elf" --clock "$2" --format json "${@:3}" >result.json
}

watch=()
follow callees 16MHz -n 200 thirty
target "callees in the tree" "$(jq '.trees[0].slowest.children | length' result.json)" callees '>=' 30
target "200 trees of a call with 30 callees" "$wall" s '<=' 20

follow callees-million 16MHz -n 1 busy
target "a tree with a callee that runs a million times" "$wall" s '<=' 20

watch=(--watch small_step)
follow shares 16MHz --no-halt -t 4s --speed 4MHz TIM2_IRQHandler
true_mean=$(jq '[.boards[0].calls[].own_cycles] | add / length' truth.json)
found=$(jq '.trees[0].mean.children[] | select(.name == "small_step").cycles' result.json)
target "--no-halt for 4 s: error of a function with 3% of the time" "$(calc "100 * sqrt(($found / $true_mean - 1) ^ 2)")" % '<=' 5
