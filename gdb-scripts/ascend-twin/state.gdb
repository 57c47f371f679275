# SPDX-License-Identifier: GPL-2.0-or-later
# Settings, constants, and the table of cores.

# Seconds that a core may compute without passing a barrier before the prompt comes back.
init-if-undefined $twin_patience = 10
# 1: a core enters the kernel when it is first needed. 0: at once. -1: whichever suits the debug information.
init-if-undefined $twin_lazy = -1

init-if-undefined $twin_cores = 0
init-if-undefined $twin_live = 0
init-if-undefined $twin_core = -1

# A core's states. READY still sits at its fork; BUSY was interrupted while it computed; FREE runs outside gdb.
set $_twin_FREE = 0
set $_twin_EXITED = 1
set $_twin_CRASHED = 2
set $_twin_READY = 3
set $_twin_HELD = 4
set $_twin_BUSY = 5
set $_twin_WAITING = 6

# The runtime's types of core. A coupled core has 0.
set $_twin_CUBE = 1
set $_twin_VECTOR = 2

# More cores than any launch has.
set $_twin_MAX_CORES = 256
# Up to this many, forking with the libraries in place is quicker than _twin-fork-many.
set $_twin_FEW_CORES = 12

set $_twin_NEXT = 1
set $_twin_STEP = 2
set $_twin_UNTIL = 3
set $_twin_CONTINUE = 4

# The ways to move a core once.
set $_twin_BY_RUNNING = 0
set $_twin_BY_FINISH = 1
set $_twin_BY_NEXT = 2
set $_twin_BY_STEP = 3

# An odd number with mixed bits, for hashes.
set $_twin_MIX = 0x9e3779b97f4a7c15ULL

# Linux gives these the same numbers on x86-64 and aarch64.
set $_twin_SIGINT = 2
set $_twin_SIGTRAP = 5
set $_twin_SIGTSTP = 20
set $_twin_SIGURG = 23

init-if-undefined $_twin_installed = 0
init-if-undefined $_twin_host = 0
init-if-undefined $_twin_newest = 0
init-if-undefined $_twin_host_pid = 0
init-if-undefined $_twin_serial = 0
init-if-undefined $_twin_alarm = 0
init-if-undefined $_twin_trap = 0
init-if-undefined $_twin_watch = 0
init-if-undefined $_twin_watchpoint = 0
init-if-undefined $_twin_own = 0
init-if-undefined $_twin_under_all = 0
init-if-undefined $_twin_guarded = 0
init-if-undefined $_twin_heavy = 0
init-if-undefined $_twin_mark = 0
init-if-undefined $_twin_event = -1

if $_twin_usable
  set $_twin_STACK_PROGRAMS = "-f common.awk -f formats.awk -f names.awk -f waits.awk -f move.awk -f stack.awk"

  set $_twin_row = "0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL"
  eval "set $_twin_row = \"%s,%s,%s,%s\"", $_twin_row, $_twin_row, $_twin_row, $_twin_row
  eval "set $_twin_zeros = {%s,%s,%s,%s}", $_twin_row, $_twin_row, $_twin_row, $_twin_row

  # The table of cores, one array for each field. gdb searches its variables one by one, so there must be few of them.
  init-if-undefined $_twin_states = $_twin_zeros
  init-if-undefined $_twin_inferiors = $_twin_zeros
  init-if-undefined $_twin_pids = $_twin_zeros
  init-if-undefined $_twin_types = $_twin_zeros
  init-if-undefined $_twin_blocks = $_twin_zeros
  init-if-undefined $_twin_subs = $_twin_zeros
  init-if-undefined $_twin_indices = $_twin_zeros
  init-if-undefined $_twin_statuses = $_twin_zeros
  init-if-undefined $_twin_stacks = $_twin_zeros

  # $_twin_words_N is what _twin-join gives for N arguments.
  set $_twin_MAX_WORDS = 40
  set $_twin_words_1 = "$arg0"
  set $_twin_word = 1
  while $_twin_word < $_twin_MAX_WORDS
    eval "set $_twin_words_%d = \"%s $arg%d\"", $_twin_word + 1, $_twin_words_1, $_twin_word
    eval "set $_twin_words_1 = $_twin_words_%d", ++$_twin_word
  end
  set $_twin_words_1 = "$arg0"
end
