# SPDX-License-Identifier: GPL-2.0-or-later
# Which process is which core.

# Takes the addresses of the runtime's globals in the host, inside the C library. In a kernel, the user's own variable
# named block_idx or block_num would hide them.
define _twin-find-globals
  set $_twin_level = 0
  _twin-try set $_twin_count_at = (int *) &g_processNum, $_twin_blocks_at = (long long *) &block_num, \
    $_twin_type_at = (int *) &g_coreType, $_twin_block_at = (long long *) &block_idx, \
    $_twin_sub_at = (int *) &sub_block_idx, $_twin_ration_at = (int *) &g_taskRation
  set $_twin_has_globals = $_twin_ok
end

# Learns the shape of the launch from the selected process, a core that is past set_core_type.
define _twin-read-shape
  set $_twin_count = 0, $_twin_per_block = 0
  if $_twin_has_globals
    set $_twin_count = *$_twin_count_at, $_twin_type = *$_twin_type_at
    set $_twin_per_block = *$_twin_blocks_at > 0 ? $_twin_count / *$_twin_blocks_at : 0
  end
  set $_twin_known = $_twin_per_block > 0
  if !$_twin_known && !$_twin_warned
    echo The runtime's symbols are unknown, so cores are named by fork order, and their blocks are not shown.\n
    set $_twin_warned = 1
  end
  set $_twin_only_type = $_twin_known ? $_twin_type : 0
end

# Sets $_twin_name for core $twin_core.
define _twin-name
  if $_twin_types[$twin_core]
    eval "set $_twin_name = \"AI%c_%d\"", $_twin_types[$twin_core] == $_twin_CUBE ? 'C' : 'V', \
      $_twin_indices[$twin_core]
  else
    eval "set $_twin_name = \"CORE_%d\"", $twin_core
  end
end

# Sets $_twin_label to the name that core $twin_core has in Ascend C's own messages, or to "-".
define _twin-label
  set $_twin_label = "-"
  if $_twin_types[$twin_core]
    eval "set $_twin_label = \"[Block_%d][AI%c_%d]\"", $_twin_blocks[$twin_core], \
      $_twin_types[$twin_core] == $_twin_CUBE ? 'C' : 'V', $_twin_subs[$twin_core]
  end
  if !$_twin_types[$twin_core] && $_twin_known
    eval "set $_twin_label = \"[Core_%d]\"", $_twin_blocks[$twin_core]
  end
end

define _twin-store-identity
  set $_twin_types[$twin_core] = $_twin_type, $_twin_blocks[$twin_core] = $_twin_block
  set $_twin_indices[$twin_core] = $_twin_index, $_twin_subs[$twin_core] = $_twin_sub
  _twin-name
end

# Enters core $twin_core in the table, as FREE, with the identity that the fork order implies.
define _twin-enrol
  set $_twin_states[$twin_core] = $_twin_FREE, $_twin_statuses[$twin_core] = -1
  set $_twin_inferiors[$twin_core] = 0, $_twin_pids[$twin_core] = 0
  set $_twin_type = 0, $_twin_block = -1, $_twin_index = -1, $_twin_sub = 0
  if $_twin_known
    set $_twin_block = $twin_core / $_twin_per_block, $_twin_place = $twin_core % $_twin_per_block
    set $_twin_type = $_twin_per_block == 1 ? $_twin_only_type : $_twin_place ? $_twin_VECTOR : $_twin_CUBE
    set $_twin_sub = $_twin_place ? $_twin_place - 1 : 0
    set $_twin_index = $_twin_place ? $_twin_block * ($_twin_per_block - 1) + $_twin_sub : $_twin_block
  end
  _twin-store-identity
end

# _twin-hold INFERIOR: core $twin_core is that inferior.
define _twin-hold
  set $_twin_states[$twin_core] = $_twin_READY, $_twin_inferiors[$twin_core] = $arg0
  set $_twin_pids[$twin_core] = $_twin_pid_of[($arg0) % $_twin_MAX_CORES]
end

define _twin-read-identity
  set $_twin_type = *$_twin_type_at, $_twin_block = *$_twin_block_at, $_twin_sub = *$_twin_sub_at
  set $_twin_index = $_twin_type == $_twin_VECTOR ? $_twin_block * *$_twin_ration_at + $_twin_sub : $_twin_block
end

# The selected core's own word replaces what its place implied. Before the kernel, its globals hold plausible zeros.
define _twin-identify
  if $_twin_known && $_twin_in_kernel
    _twin-read-identity
    _twin-store-identity
  end
end

# Sets $_twin_found to the index of the core with the index or name $_twin_asked, or says so and sets -1.
define _twin-find
  set $_twin_asker = $twin_core
  _twin-parse find _twin-list-names
  set $twin_core = $_twin_asker
  if $_twin_found < 0
    printf "There is no core %s: this launch has cores 0 to %d, from %s to %s.\n", $_twin_asked, $twin_cores - 1, \
      $_twin_first_name, $_twin_name
  end
end

define _twin-list-names
  printf "%s\n", $_twin_asked
  set $twin_core = 0
  while $twin_core < $twin_cores
    _twin-name
    _twin-label
    printf "%s\t%s\n", $_twin_name, $_twin_label
    set $twin_core++
  end
end

define _twin-switch
  _twin-begin-with-cores
  _twin-find
  if $_twin_found < 0
    _twin-fail
  end
  _twin-load $_twin_found
  if $_twin_state <= $_twin_EXITED
    set $_twin_text = $_twin_state == $_twin_FREE ? "runs free" : "has ended"
    printf "%s cannot be selected: it %s.\n", $_twin_name, $_twin_text
    set $twin_core = $_twin_selected
    _twin-fail
  end
  set $_twin_selected = $_twin_found, $_twin_cursor = $_twin_found
  _twin-arm-alarm
  _twin-show-selected
  _twin-disarm-alarm
end

define twin-core
  _twin-need-gdb
  if $argc != 1
    echo Usage: twin-core CORE, where CORE is a fork index from 0 or a name such as AIV_1.\n
    _twin-fail
  end
  _twin-take-text $arg0
  set $_twin_asked = $_twin_text
  _twin-do _twin-switch
end
document twin-core
Select a core for print, backtrace, next and gdb's other commands.
Usage: twin-core CORE

CORE is a fork index from 0, or either name that twin-cores shows, such as AIV_3 or
[Block_1][AIV_1]. CORE_5, as in the runtime's exit lines, also means index 5.
In a core that waits, the frame of your own code is selected.
end
