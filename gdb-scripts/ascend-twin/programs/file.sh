#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Usage: sh file.sh save|open, with a file's name as input. Says why it fails.
#   save   copies the dumped tensor to the file
#   open   links the file as "golden", and gives its size
here=${0%/*}
refuse() {
    printf '%s\n' "$1"
    exit 1
}

IFS= read -r file
case $file in
\"*\" | \'*\') file=${file#?} file=${file%?} ;;
esac
case $file in
\~/*) path=$HOME/${file#??} ;;
/*) path=$file ;;
*) path=$PWD/$file ;;
esac

if [ "$1" = save ]; then
    problem=$(cat "$here/data" 2>&1 >"$path") || refuse "Cannot write $file: ${problem##*: }."
    exit
fi
[ -e "$path" ] || refuse "There is no file $path."
{ [ -f "$path" ] && [ -r "$path" ]; } || refuse "$file is not a file that can be read."
[ -s "$path" ] || refuse "$file is empty."
case $(od -An -N6 -tx1 <"$path" | tr -d ' '):$file in
934e554d5059:* | 504b0304*:*.npz | 504b0304*:*.pt | 504b0304*:*.pth | *:*.txt | *:*.csv)
    refuse "$file holds more than raw elements. Write it with NumPy's tofile(), or with twin-save."
    ;;
esac
ln -sf "$path" "$here/golden"
echo "set \$_twin_file_bytes = $(wc -c <"$path")" >"$here/reply"
