# SPDX-License-Identifier: GPL-2.0-or-later
# Where each core is, and who waits for whom.

# Prints the loaded core's state, a tab, and its place.
define _twin-print-place
  if $_twin_state == $_twin_FREE
    echo runs free\t
  end
  if $_twin_state == $_twin_EXITED
    set $_twin_status = $_twin_statuses[$twin_core]
    if $_twin_status < 0
      echo ended\t
    else
      printf "exited %d\t", $_twin_status
    end
  end
  if $_twin_state == $_twin_CRASHED
    eval "printf \"crashed %%s\\t%%s\", $_twin_crash_%d, $_twin_user_where", $twin_core
  end
  if $_twin_state == $_twin_READY
    if $_twin_entry
      printf "held\t%s", $_twin_entry_where
    else
      echo not started\t
    end
  end
  if $_twin_state == $_twin_HELD
    printf "held\t%s", $_twin_where
  end
  if $_twin_state == $_twin_BUSY
    printf "computing\t%s", $_twin_user_where
  end
  if $_twin_state == $_twin_WAITING
    printf "waiting\t%s", $_twin_user_where
  end
end

define _twin-list-places
  set $_twin_r = 0
  while $_twin_r < $twin_cores
    _twin-load $_twin_r++
    printf "@\t%d\t%s\t", $twin_core, $_twin_name
    _twin-print-place
    echo \n
  end
end

define _twin-list-failures
  set $_twin_r = 0
  while $_twin_r < $twin_cores
    _twin-load $_twin_r++
    set $_twin_status = $_twin_statuses[$twin_core]
    if $_twin_state == $_twin_CRASHED || $_twin_status > 0
      printf "@heading\tThe launch ended with failed cores, which the host does not notice:\n"
      printf "@\t%d\t%s\t", $twin_core, $_twin_name
      _twin-print-place
      echo \n
    end
  end
end

# The runtime is stripped, so the flag is what the caller's source line passed, worked out in the caller's frame.
define _twin-print-wait
  set $_twin_ok = 0
  if $_twin_has_flag
    _twin-select
    set $_twin_level = $_twin_wait + 1
    eval "with may-call-functions off -- _twin-try set $_twin_flag = (int) (%s)", $_twin_reason
  end
  if $_twin_ok
    printf "waiting on flag %d", $_twin_flag
  else
    if $_twin_has_flag
      printf "waiting on flag %s", $_twin_reason
    else
      printf "waiting %s", $_twin_reason
    end
  end
  printf "\t%s", $_twin_user_where
end

# _twin-list-side WAITING: the cores that wait (1), or those that do not (0).
define _twin-list-side
  set $_twin_r = 0
  while $_twin_r < $twin_cores
    _twin-load $_twin_r++
    if $arg0 == ($_twin_state == $_twin_WAITING)
      if $arg0
        printf "@heading\tWaiting:\n@\t%d\t%s\t", $twin_core, $_twin_name
        _twin-print-wait
        set $_twin_waiters++
      else
        if $_twin_waiters
          echo @heading\tNot arrived:\n
        else
          echo @heading\tNo core waits:\n
        end
        printf "@\t%d\t%s\t", $twin_core, $_twin_name
        _twin-print-place
      end
      echo \n
    end
  end
end

define _twin-list-sides
  set $_twin_waiters = 0
  _twin-list-side 1
  _twin-list-side 0
end

define _twin-explain
  eval "pipe _twin-list-sides | cd %s && exec awk -f group.awk", $_twin_dir
  if $_twin_waiters == $twin_cores
    echo No core is missing, so look for a flag that is never set, or for cores at different barriers.\n
  end
end

define _twin-list-table
  echo \tcore\tname\tblock\tGetBlockIdx()\tinferior\tpid\tstate\tsource line\tin messages\n
  set $_twin_r = 0
  while $_twin_r < $twin_cores
    _twin-load $_twin_r++
    set $_twin_block = $_twin_blocks[$twin_core], $_twin_index = $_twin_indices[$twin_core]
    printf "%c\t%d\t%s\t%d\t%d\t%d\t%d\t", $twin_core == $_twin_selected ? '*' : ' ', $twin_core, $_twin_name, \
      $_twin_block, $_twin_index, $_twin_inf ? $_twin_inf : -1, $_twin_pid ? $_twin_pid : -1
    _twin-print-place
    _twin-label
    printf "\t%s\n", $_twin_label
  end
  set $twin_core = $_twin_selected
end

define twin-cores
  _twin-need-gdb
  _twin-no-arguments twin-cores $argc
  _twin-begin-with-cores
  eval "pipe _twin-list-table | exec awk -f %s/table.awk", $_twin_dir
end
document twin-cores
List the cores: index, name, block, GetBlockIdx(), inferior, pid, state and source line.
Usage: twin-cores

A star marks the selected core. The states are held, waiting (for other cores),
computing (stopped in mid-line), crashed SIGNAL, exited STATUS, ended (status unknown),
not started, and runs free (outside gdb). The last column has the core's name in the
messages of Ascend C's checks.
end

define _twin-why
  _twin-begin-with-cores
  _twin-remember-place
  _twin-explain
  _twin-return-to-place
end

define twin-why
  _twin-need-gdb
  _twin-no-arguments twin-why $argc
  _twin-do _twin-why
end
document twin-why
Say which cores wait for what, and which have not arrived.
Usage: twin-why

It moves nothing, so it shows the present, not a verdict: twin-continue finds out whether
the waits end. SyncAll uses flags 11 to 14. The flag is read from the waiting call's source.
end
