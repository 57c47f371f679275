# SPDX-License-Identifier: GPL-2.0-or-later
# ---- Answers from text

# _cyc_number QUESTION BYTES ARGUMENT: QUESTION is a command that takes a shift and ARGUMENT. Sets $_cyc_n.
# Ctrl-C also ends the shell, which then has no exit status. gdb takes its own interrupt at the next `while`.
define _cyc_number
  set $_cyc_n = 0LL
  set $_cyc_shift = 0
  while $_cyc_shift < 8 * $arg1
    if $_cyc_shift == 0
      $arg0 0 $arg2
    end
    if $_cyc_shift == 8
      $arg0 8 $arg2
    end
    if $_cyc_shift == 16
      $arg0 16 $arg2
    end
    if $_cyc_shift == 24
      $arg0 24 $arg2
    end
    if !$_isvoid($_shell_exitcode)
      set $_cyc_n = $_cyc_n | (long long) $_shell_exitcode << $_cyc_shift
      set $_cyc_shift = $_cyc_shift + 8
    end
  end
end

define _cyc_ask_time
  pipe echo | exit $(($(date +%s) >> $arg0 & 255))
end

define _cyc_ask_seconds
  eval "pipe echo | s=$(($(date +%%s) - %d & 65535)); exit $((s > 255 ? 255 : s))", $_cyc_wall_clock
end

define _cyc_ask_enabled_breakpoint
  pipe info breakpoints | exit $(($(awk '/^[0-9]+ .* (keep|del|dis) +y/ && !n {n = $1} END {print n + 0}') >> $arg0 & 255))
end

define _cyc_ask_frame
  pipe info frame | exit $(($(sed -n 's/^Stack level.*frame at \(0x[0-9a-f]*\).*/\1/p') + 0 >> $arg0 & 255))
end

# The name as it was typed, then each place that has it. The name itself never reaches a shell.
define _cyc_list_places
  echo $arg0\n
  with print asm-demangle on -- with print symbol-filename off -- with width 0 -- info line $arg0
end

# A place is "0xADDRESS <SYMBOL>" for a function's entry, and has +OFFSET or another SYMBOL where it was inlined.
# Shifts up to 24 give the entry's address; 32 gives the number of entries, plus 128 if there are other places.
define _cyc_ask_entry
  pipe _cyc_list_places $arg1 | exit $((($(awk ' \
    NR == 1 {name = $0; gsub(/\047/, "", name); sub(/[(<].*/, "", name); sub(/.*:/, "", name); next} \
    match($0, /address 0x[0-9a-f]+ </) { \
      at = substr($0, RSTART + 8, RLENGTH - 10); symbol = substr($0, RSTART + RLENGTH); \
      sub(/>( and ends .*| but contains .*)?$/, "", symbol); \
      i = index("::" symbol "(", "::" name "(") + index("::" symbol, "::" name ".") + \
          index("::" symbol, "::" name "<") + index("::" symbol, "::" name "::h"); \
      if (symbol ~ /[+][0-9]+$/ || !i) others = 128; \
      else if (!seen[at]++) {entries++; entry = at} \
    } \
    END {print (entries > 1 ? 2 : entries) + others " << 32 | " (entry ? entry : 0)}')) >> $arg0 & 255))
end

# Likewise for a line: its address, or the number of its addresses.
define _cyc_ask_line
  pipe with width 0 -- info line $arg1 | exit $((($(awk ' \
    !/contains no code/ && match($0, /address 0x[0-9a-f]+/) { \
      if (!seen[at = substr($0, RSTART + 8, RLENGTH - 8)]++) places++ \
    } \
    END {print (places > 1 ? 2 : places + 0) " << 32 | " (at ? at : 0)}')) >> $arg0 & 255))
end

# 1 for a number, 2 for *EXPRESSION, 3 for SysTick, else 0.
define _cyc_ask_form
  pipe echo $arg0 | awk '{exit /^(0x[0-9a-fA-F]+|-?[0-9]+)$/ || /^[$]/ ? 1 : /^[*]/ ? 2 : /^SysTick$/ ? 3 : 0}'
end

# 0 at a function's start, 1 inside one, 2 where there is no symbol.
define _cyc_ask_symbol
  pipe info symbol $arg0 | awk 'NR == 1 {answer = /^No symbol/ ? 2 : / [+] [0-9]+ in section/} END {exit answer}'
end

# Bit 0: the entry is a branch target. Bit 1: it writes a stack pointer. Above: its instructions, up to 63.
define _cyc_ask_shape
  pipe with trust-readonly-sections on -- disassemble $_cyc_from | awk -F '\t' ' \
    function number(text) {sub(/^[^x]*x0*/, "", text); sub(/ .*/, "", text); return "x" text} \
    NF > 1 && !count++ {entry = number($1)} \
    $2 ~ /^b/ && $2 !~ /^blx?$/ && $3 ~ /^0x/ && number($3) == entry {loops = 1} \
    $2 ~ /^msr/ && $3 ~ /^[MPmp][Ss][Pp],/ {switches = 2} \
    END {exit loops + switches + 4 * (count > 63 ? 63 : count)}'
end

define _cyc_name_both_ends
  info symbol $_cyc_from
  info symbol $_cyc_to
end

define _cyc_ask_same_function
  pipe _cyc_name_both_ends | awk '{sub(/( [+] [0-9]+)? in section.*/, ""); n += !seen[$0]++} END {exit n == 1}'
end

