#!/usr/bin/env bash
# How soon an ELF with 20,000 functions is ready.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# 100 renamed copies of one object with 200 functions, each with inlined code.
{
	echo 'static volatile unsigned sink;'
	echo 'static inline unsigned mix(unsigned n) { unsigned sum = 0; while (n--) sum += sink * n; return sum; }'
	for i in {1..200}; do
		printf 'unsigned step_%d(unsigned n)\n{\n\tsink = mix(n + %d);\n\treturn mix(sink);\n}\n' "$i" "$i"
	done
} >unit.c
arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -O2 -g -c unit.c
for i in {1..100}; do
	arm-none-eabi-objcopy --prefix-symbols="unit${i}_" unit.o "copy$i.o"
done
arm-none-eabi-ld -Ttext=0x08000000 -Tbss=0x20000000 -e unit1_step_1 -o big.elf copy*.o

read -r functions open resolve flow sources < <("$BUILD/tests/bench/parts" image big.elf unit50_step_100)
((functions == 20000))
figure 'image: open an ELF with 20,000 functions' "$(calc "1000 * $open")" ms
target 'image: open it, find a name and analyse the function' "$(calc "1000 * ($open + $resolve + $flow)")" ms '<=' 1000
figure 'image: lines and inlining of 200,000 addresses' "$(calc "1000 * $sources")" ms
