#!/usr/bin/env bash
# How soon an ELF with 20,000 functions is ready.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

big_image big.elf 100

read -r functions open resolve flow sources < <("$BUILD/tests/bench/parts" image big.elf unit50_step_100)
((functions == 20000))
figure 'image: open an ELF with 20,000 functions' "$(calc "1000 * $open")" ms
target 'image: open it, find a name and analyse the function' "$(calc "1000 * ($open + $resolve + $flow)")" ms '<=' 1000
figure 'image: lines and inlining of 200,000 addresses' "$(calc "1000 * $sources")" ms
