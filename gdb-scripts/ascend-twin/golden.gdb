# SPDX-License-Identifier: GPL-2.0-or-later
# Comparing a tensor with a file of raw elements, and saving one.

# _twin-use-file save|open: file.sh does that to $_twin_file, or says why it cannot.
define _twin-use-file
  eval "pipe printf \"%%s\\n\", $_twin_file | exec sh %s/file.sh $arg0 >%s/shown", $_twin_dir, $_twin_dir
  if $_shell_exitcode
    _twin-show-file
    _twin-fail
  end
end

# Golden data is mostly that of a whole allocation, and a core's GlobalTensor a part of it. The allocation ends with its
# mapping, and the runtime fills the start of the first page with 0xff. If the file fits that, sets $_twin_skip.
define _twin-place-in-allocation
  set $_twin_start = $_twin_map_end - $_twin_file_bytes
  if $_twin_allocated && $_twin_start >= $_twin_map_start && $_twin_start <= $_twin_data
    set $_twin_ok = $_twin_start == $_twin_map_start
    if !$_twin_ok && $_twin_start - $_twin_map_start < 65536
      set $_twin_ok = *(unsigned char *) $_twin_map_start == 0xff && *(unsigned char *) ($_twin_start - 1) == 0xff
    end
    if $_twin_ok
      set $_twin_skip = (long) ($_twin_data - $_twin_start) * 8 / $_twin_bits
    end
  end
end

# Compares the located tensor with the opened file from its element $_twin_skip, which is -1 if the user gave none.
define _twin-compare
  if $_twin_file_bytes * 8 % $_twin_bits
    printf "%s has %ld bytes, which is not a whole number of %s elements.\n", $_twin_file, $_twin_file_bytes, $_twin_format
    _twin-fail
  end
  set $_twin_in_file = $_twin_file_bytes * 8 / $_twin_bits
  if $_twin_skip < 0
    set $_twin_skip = 0
    if $_twin_in_file > $_twin_length
      _twin-place-in-allocation
    end
  end
  if $_twin_skip >= $_twin_in_file || $_twin_skip * $_twin_bits % 8
    printf "FIRST must be below %ld, the number of %s elements in %s, and at the start of a byte.\n", $_twin_in_file, \
      $_twin_format, $_twin_file
    _twin-fail
  end
  set $_twin_elements = $_twin_in_file - $_twin_skip
  if $_twin_length >= 0 && $_twin_length < $_twin_elements
    set $_twin_elements = $_twin_length
  end
  _twin-dump
  if $_twin_elements < $_twin_in_file
    printf "Comparing with elements %ld to %ld of the %ld in %s.\n", $_twin_skip, $_twin_skip + $_twin_elements - 1, \
      $_twin_in_file, $_twin_file
  end
  if $_twin_elements < $_twin_length
    printf "%s ends early, so the last %ld of the tensor's %ld elements are not compared.\n", $_twin_file, \
      $_twin_length - $_twin_elements, $_twin_length
  end
  eval "pipe printf \"%%s\\n\", $_twin_tolerance | cd %s && exec sh compare.sh %s %s %ld %ld >shown", $_twin_dir, \
    $_twin_format, $_twin_od_type, $_twin_elements, $_twin_skip * $_twin_bits / 8
  set $_twin_ok = !$_shell_exitcode
  _twin-show-file
  if !$_twin_ok
    _twin-fail
  end
  eval "source %s/reply", $_twin_dir
end

define twin-compare
  _twin-need-gdb
  set $_twin_ok = $argc >= 2 && $argc <= 4, $_twin_text = "0", $twin_mismatches = -1
  if $argc >= 3
    _twin-take-text $arg2
    pipe printf "%s\n", $_twin_text | exec grep -Eqx '([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?%?'
    set $_twin_ok &= !$_shell_exitcode
  end
  if !$_twin_ok
    echo Usage: twin-compare EXPR FILE [TOLERANCE [FIRST]], with no spaces in EXPR, and a TOLERANCE such as 0.001 or 1%.\n
    _twin-fail
  end
  set $_twin_tolerance = $_twin_text, $_twin_skip = -1
  _twin-need-tensor $arg0
  if $argc == 4
    set $_twin_skip = (long) ($arg3)
    if $_twin_skip < 0
      echo FIRST cannot be negative.\n
      _twin-fail
    end
  end
  _twin-take-text $arg1
  set $_twin_file = $_twin_text
  _twin-use-file open
  eval "source %s/reply", $_twin_dir
  _twin-compare
end
document twin-compare
Compare a tensor with golden data: the first mismatch, the largest error, and the count of NaN.
Usage: twin-compare EXPR FILE [TOLERANCE [FIRST]]

EXPR is as for twin-tensor. FILE holds raw elements of the same type, as NumPy's tofile() writes
them; quote a name that has spaces. Elements match if they differ by no more than TOLERANCE (0),
or by no more than that share of the golden value if it ends in %. Two NaNs match.

FIRST is the index in FILE of the tensor's first element, and may be an expression such as
progress*128. Without it, a part of global memory is compared with its own part of a file that
is as long as the whole allocation. $twin_mismatches becomes the number of mismatches.
end

define twin-save
  _twin-need-gdb
  dont-repeat
  if $argc != 2
    echo Usage: twin-save EXPR FILE, with no spaces in EXPR.\n
    _twin-fail
  end
  _twin-need-tensor $arg0
  if $_twin_length < 0
    printf "The length of %s is unknown. Give one, in the form *POINTER@COUNT.\n", $_twin_expression
    _twin-fail
  end
  set $_twin_elements = $_twin_length
  _twin-dump
  _twin-take-text $arg1
  set $_twin_file = $_twin_text
  _twin-use-file save
  printf "Saved %ld %s elements (%ld bytes) to %s.\n", $_twin_length, $_twin_format, $_twin_bytes, $_twin_file
end
document twin-save
Write all elements of a tensor to a file, as raw bytes.
Usage: twin-save EXPR FILE

EXPR is as for twin-tensor. NumPy's fromfile() and twin-compare read the file. An existing
FILE is replaced; quote a name that has spaces.
end
