#!/usr/bin/env bash
# Usage: demo/run.sh BUILD_DIR
# Plugs in a virtual board that runs the demo firmware, times some of its functions and profiles it.
set -euo pipefail

script=$(realpath "$0")
build=$(realpath "$1")
export PATH=$build:$PATH
cd "$build/demo"

if [[ ${2:-} != on-board ]]; then
	echo "A virtual Cortex-M4 board runs demo.elf, a motor controller with no measuring code in it."
	exec cyccnt-sim demo.elf -- bash "$script" "$build" on-board
fi

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

show cyccnt measure -e demo.elf --mask-irq crc32 TIM2_IRQHandler
show cyccnt sample -e demo.elf -t 2s --limit 8
printf '\nFor a shell with this board plugged in:\n  cd %q && PATH=%q:"$%s" cyccnt-sim demo.elf -- bash\n' "$PWD" "$build" PATH
