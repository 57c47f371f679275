#!/usr/bin/env bash
# The ITM and TPIU decoders against a fast SWO link: 48 Mbaud, at 10 bits a byte.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

link=4800000
timed "$BUILD/tests/bench/parts" trace >rates
read -r raw framed <rates
figure 'trace: raw ITM decoded' "$(calc "$raw / 1e6")" MB/s
target 'trace: raw ITM, against a 48 Mbaud link' "$(calc "$raw / $link")" times '>=' 5
target 'trace: TPIU frames, against a 48 Mbaud link' "$(calc "$framed / $link")" times '>=' 5
target 'trace: memory, decoding 120 MB' "$peak_mb" MB '<=' 20
